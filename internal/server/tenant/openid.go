package tenant

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/argseal/argseal/ciba/callback"
	"github.com/argseal/argseal/ciba/clientauth"
	"github.com/argseal/argseal/ciba/keycloak"
	"github.com/argseal/argseal/ciba/openid"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/internal/user/upstream"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/tokens/keyring"
	"github.com/argseal/argseal/tokens/mint"
)

// Provider is what an OpenID provider lends to a tenant that runs inside it.
type Provider struct {
	Clients clientauth.Provider
	Users   func(ctx context.Context, hint string) (*person.User, error)
	// Keys returns the keys that sign tokens. The ring still signs evidence.
	Keys func(ring *keyring.Ring) mint.Keys
	// Channels are the program's own, by name.
	Channels map[string]push.Channel
}

// Serves reports whether the tenant has a route for a request.
func (t *Tenant) Serves(r *http.Request) bool {
	_, pattern := t.mux.Handler(r)
	return pattern != "" && !strings.HasSuffix(" "+pattern, " /") && !strings.HasSuffix(pattern, " /{$}")
}

func (t *Tenant) prepareOpenID(faults *config.Faults) {
	var provided clientauth.Provider
	if provider := t.options.Provider; provider != nil {
		provided = provider.Clients
	}
	t.Clients = clientauth.NewClients(t.Config, t.Outbound.Client, provided, faults)
	t.parts.Client = t.Clients.Get
	for i, client := range t.Config.Clients {
		for key, target := range map[string]string{"notification_endpoint": client.NotificationEndpoint, "jwks_uri": client.JWKSURI} {
			if err := t.Outbound.Check(target); err != nil && target != "" {
				faults.Add(t.Config.Pos.At("clients").Index(i).At(key), "%v", err)
			}
		}
	}
}

func (t *Tenant) openOpenID() {
	if provider := t.options.Provider; provider != nil {
		t.Users.Provide(provider.Users)
	}
}

func (t *Tenant) mountOpenID(ctx context.Context) (err error) {
	cfg := t.Config
	var algorithms []jose.SignatureAlgorithm
	for _, client := range cfg.Clients {
		algorithms = append(algorithms, jose.SignatureAlgorithm(client.SigningAlg))
	}
	if t.Keys, err = keyring.Open(ctx, t.Records, t.Master, algorithms...); err != nil {
		return err
	}
	t.workers = append(t.workers, func(ctx context.Context) { t.Keys.Run(ctx, cfg.KeyRotation, t.Log) })

	t.Auth = clientauth.New(cfg, t.Clients, t.Service, t.Records, t.Master, time.Now, t.Log)
	t.Mint = &mint.Mint{Issuer: cfg.Issuer, Secrets: t.Secrets, Keys: t.Keys, Ring: t.Keys}
	if provider := t.options.Provider; provider != nil {
		t.Mint.Keys = provider.Keys(t.Keys)
	}
	t.Upstream = upstream.New(cfg, t.People, t.Master)
	notifier := &callback.Notifier{Service: t.Service, Secrets: t.Secrets, Records: t.Records, Master: t.Master, Mint: t.Mint, Client: t.Clients.Get, HTTP: t.Outbound.Client, Log: t.Log}
	notifier.Attach(t.Jobs)
	t.OpenID = &openid.Server{
		Config: cfg, Service: t.Service, Secrets: t.Secrets, Users: t.parts.Users, Auth: t.Auth, Mint: t.Mint, Notifier: notifier, Upstream: t.Upstream, Now: time.Now,
	}
	t.OpenID.Mount(t.mux, t.Log)
	t.keycloak = &keycloak.Channel{Config: cfg, Service: t.Service, Records: t.Records, Master: t.Master, Users: t.parts.Users, Auth: t.Auth, Realm: t.Upstream, Log: t.Log}
	t.keycloak.Mount(t.mux, t.Jobs)
	return nil
}
