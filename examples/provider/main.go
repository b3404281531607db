// Command provider is an OpenID provider built on zitadel/oidc that gains CIBA
// by wrapping its handler. That library's sample storage stands in for yours;
// its user id2 is the one to ask.
//
//	export ISSUER=http://localhost:9998 AGENT_SECRET=… HOOK_URL=… HOOK_SECRET=whsec_…
//	go run . argseal.yaml
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"time"

	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/argseal/argseal/ciba"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: provider CONFIG")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := serve(ctx, os.Getenv("ISSUER"), os.Getenv("AGENT_SECRET"), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context, issuer, agentSecret, configFile string) error {
	address, err := url.Parse(issuer)
	if err != nil || address.Host == "" || agentSecret == "" {
		return errors.New("set ISSUER, such as http://localhost:9998, and AGENT_SECRET")
	}

	// The provider, as it was before.
	users := storage.NewUserStore(issuer)
	clients := map[string]*storage.Client{"agent": storage.WebClient("agent", agentSecret)}
	var settings op.Config
	rand.Read(settings.CryptoKey[:])
	provider, err := op.NewProvider(&settings, storage.NewStorageWithClients(users, clients), op.StaticIssuer(issuer), op.WithAllowInsecure())
	if err != nil {
		return err
	}

	// All that CIBA adds.
	server, err := ciba.Wrap(ctx, provider, ciba.Options{
		ConfigFile: configFile,
		User: func(_ context.Context, hint string) (*oidc.UserInfo, error) {
			user := cmp.Or(users.GetUserByID(hint), users.GetUserByUsername(hint))
			if user == nil {
				return nil, nil
			}
			return &oidc.UserInfo{Subject: user.ID, UserInfoProfile: oidc.UserInfoProfile{Name: user.FirstName + " " + user.LastName}}, nil
		},
	})
	if err != nil {
		return err
	}
	defer server.Close()

	web := &http.Server{Addr: address.Host, Handler: server, ReadHeaderTimeout: 10 * time.Second}
	web.RegisterOnShutdown(server.ReleasePolls)
	failed := make(chan error, 1)
	go func() { failed <- web.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return web.Shutdown(context.Background())
	}
}
