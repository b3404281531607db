package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/internal/masterkey"
)

// The servers that can be measured.
const (
	embedded   = "embedded"
	onRedis    = "redis"
	onPostgres = "postgres"
	peer       = "peer"
	keycloak   = "keycloak"
)

const (
	secret      = "sample-benchmark-secret-0123456789abcdef"
	sampleUsers = 1000
)

// The limits are off, since no person is asked a hundred times a minute.
const configText = `issuer: %s
listen: 127.0.0.1:%s
limits: {prompts_per_minute: 0, pending: 0}
max_expiry: 2h
clients:
  - {id: agent, name: Support line, secret: ` + secret + `, scopes: [openid, "payments:write"], tools: [refund], redeems: [refund]}
channels:
  webhook: {url: %q, secret: "whsec_%s", events: [approval.requested]}
tools:
  refund:
    tier: tap
    title: Refund {amount} on order {order}
    fields:
      amount: {label: Amount, format: money, currency_from: currency}
    raise:
      - {when: "args.amount > 500", tier: verify}
`

// target is a running server, with its store and the far end of its webhook.
type target struct {
	name, url  string
	configFile string
	pprofURL   string
	server     *process
	// store is the Redis or the Postgres, if there is one.
	store       *process
	redisClient *redis.Client
	command     func() *exec.Cmd
	*driver
}

// each starts the named servers one after another, and measures each alone.
func (b *bench) each(ctx context.Context, measure func(*target) error, names ...string) error {
	for _, name := range names {
		if b.only != "" && b.only != name {
			continue
		}
		t := &target{name: name}
		err := b.prepare(ctx, t)
		if err == nil {
			if _, err = t.boot(ctx); err == nil {
				err = measure(t)
			}
		}
		t.close()
		if err != nil && t.server != nil {
			return fmt.Errorf("%s: %w\n%.2000s", name, err, &t.server.log)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *bench) prepare(ctx context.Context, t *target) error {
	dir, err := os.MkdirTemp(b.dir, t.name)
	if err != nil {
		return err
	}
	var storeConfig string
	switch t.name {
	case peer, onRedis:
		storeConfig, err = t.startRedis(ctx, dir)
	case onPostgres:
		storeConfig, err = t.startPostgres(ctx)
	}
	if err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	t.url = "http://127.0.0.1:" + port
	if t.driver, err = newDriver(t.url, t.name != peer && t.name != keycloak); err != nil {
		return err
	}
	switch t.name {
	case peer:
		return t.preparePeer(ctx, port)
	case keycloak:
		t.prepareKeycloak(ctx, b.keycloak, port)
		return nil
	}
	text := fmt.Sprintf(configText, t.url, port, t.hookURL, masterkey.Generate())
	if storeConfig != "" {
		text += "master_key: " + masterkey.Generate() + "\n" + storeConfig
	}
	if b.profile != "" {
		if port, err = freePort(); err != nil {
			return err
		}
		text += fmt.Sprintf("metrics: {listen: \"127.0.0.1:%s\", profiling: true}\n", port)
		t.pprofURL = "http://127.0.0.1:" + port + "/debug/pprof/profile"
	}
	text += "users:\n"
	for i := range sampleUsers {
		text += fmt.Sprintf("  - {id: u%d, email: u%[1]d@example.com}\n", i)
	}
	t.configFile = filepath.Join(dir, "argseal.yaml")
	t.command = func() *exec.Cmd { return exec.CommandContext(ctx, b.binary, "serve", "--config", t.configFile) }
	return os.WriteFile(t.configFile, []byte(text), 0o600)
}

func (t *target) preparePeer(ctx context.Context, port string) error {
	if _, err := os.Stat("node_modules/oidc-provider"); err != nil {
		return errors.New("oidc-provider is not installed; run `npm ci`")
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	jwk, err := jose.JSONWebKey{Key: key, KeyID: "bench", Algorithm: "ES256", Use: "sig"}.MarshalJSON()
	t.command = func() *exec.Cmd {
		cmd := exec.CommandContext(ctx, "node", "bench/peer.mjs")
		cmd.Env = append(os.Environ(), "NODE_ENV=production", "PORT="+port, "REDIS_URL=redis://"+t.redisClient.Options().Addr,
			"HOOK_URL="+t.hookURL, "SECRET="+secret, "JWK="+string(jwk))
		return cmd
	}
	return err
}

// boot starts or restarts the server, and returns the time to its first answer.
func (t *target) boot(ctx context.Context) (took time.Duration, err error) {
	t.server.kill()
	began := time.Now()
	if t.server, err = launch(t.command()); err != nil {
		return 0, err
	}
	if t.name == keycloak {
		// Its script passes this signal on to Java, which would outlive a kill.
		t.server.signal = syscall.SIGTERM
	}
	err = await(ctx, "the server to start", func() bool {
		status, _, _ := t.send(ctx, http.MethodGet, t.url+t.routes.ready, "", "")
		return status == http.StatusOK
	})
	return time.Since(began), err
}

func (t *target) close() {
	t.server.kill()
	if t.redisClient != nil {
		_ = t.redisClient.Close()
	}
	t.store.kill()
	if t.driver != nil {
		t.driver.close()
	}
}

// usage is what a server and its store have used so far.
type usage struct {
	server, store time.Duration
	// trips counts Redis's reads from its sockets: a pipeline is one.
	trips int
}

func (t *target) usage(ctx context.Context) usage {
	u := usage{server: t.server.cpu(), store: t.store.cpu()}
	if t.redisClient != nil {
		u.trips = number(t.redisClient.Info(ctx, "stats").Val(), "total_reads_processed:")
	}
	return u
}

func await(ctx context.Context, what string, holds func() bool) error {
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting for %s", what)
		}
	}
	return nil
}
