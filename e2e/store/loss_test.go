package store_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/redistest"
)

const likeAManagedRedis = "appendonly no\nrename-command CONFIG \"\""

func awaitReady(t *testing.T, bed *testbed.Bed) {
	t.Helper()
	testbed.Eventually(t, "service to resume", func() bool { return bed.Anyone().Get("/readyz").Status == 200 })
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// wantSpent tries a token from the first moment on, and so also during the recovery.
func wantSpent(t *testing.T, bed *testbed.Bed, token, args string) {
	t.Helper()
	var reply *testbed.Reply
	testbed.Eventually(t, "an answer to the second redemption", func() bool {
		if bed.Executor.Form("/oauth/introspect", url.Values{"token": {token}}).Field("active") == "true" {
			t.Fatal("the spent token is active again")
		}
		reply = bed.Redeem(token, args)
		return reply.Status != 503
	})
	reply.Want(409, "cancelled")
}

func TestALossyRedisIsRefusedEvenIfItHidesConfig(t *testing.T) {
	t.Parallel()
	config := fmt.Sprintf("redis: {url: %q}", redistest.Start(t, likeAManagedRedis).URL)
	bed := testbed.Start(t, testbed.Options{Store: testbed.Redis, Config: config, Stopped: true})
	wantText(t, bed.Run("doctor").String(), "exit 1", "can lose acknowledged writes", "redis.allow_loss")
}

func TestASpentTokenStaysSpentWhenRedisForgets(t *testing.T) {
	for name, nodeRestarts := range map[string]bool{"under a running node": false, "while no node runs": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			redis := redistest.Start(t, likeAManagedRedis)
			bed := startNodes(t, 1, fmt.Sprintf("redis: {url: %q, allow_loss: true}", redis.URL))
			if report := bed.Run("doctor").String(); strings.Contains(report, "durable write") || !strings.Contains(report, "ends every open approval") {
				t.Errorf("doctor says:\n%s", report)
			}
			spent, denied := bed.Ask(askFor(1)).Approve(), bed.Ask(askFor(2))
			token := spent.Token()
			invitation := regexp.MustCompile(`http\S+`).FindString(bed.MustRun("users", "invite", "u1"))
			bed.Anyone().Get(invitation).Want(200, "")
			denied.Prompt()
			redis.Do("SAVE")
			bed.Redeem(token, refund(1)).Want(200, "")
			denied.Decide("deny").Want(200, "")

			if nodeRestarts {
				bed.Nodes[0].Kill()
			}
			redis.Kill()
			if redis.Start(); nodeRestarts {
				bed.Nodes[0].Start()
			}
			wantSpent(t, bed, token, refund(1))
			awaitReady(t, bed)
			wantText(t, denied.Status(), "cancelled")
			if bed.Anyone().Get(invitation).Status == 200 {
				t.Error("an invitation that may have been used still works")
			}
			bed.Redeem(bed.Ask(askFor(3)).Approve().Token(), refund(3)).Want(200, "")
			wantText(t, bed.MustRun("audit", "export"), `"store.recovered"`, "may have lost writes")
			bed.MustRun("audit", "verify")
		})
	}
}

func TestASpentTokenStaysSpentWhenAStaleReplicaIsPromoted(t *testing.T) {
	t.Parallel()
	watched := redistest.StartWatched(t, 1)
	bed := startNodes(t, 2, fmt.Sprintf("redis: {url: %q, sentinel_master: %s, allow_loss: true, replicas: 0}", watched.Sentinel.URL, redistest.SentinelMaster))
	token := bed.Ask(askFor(1)).Approve().Token()
	primary, replica := watched.Servers[0], watched.Servers[1]
	primary.AwaitReplicas(1)
	replica.Do("CONFIG SET masteruser nobody masterauth wrong")
	primary.Do("CLIENT KILL TYPE replica")
	bed.Redeem(token, refund(1)).Want(200, "")
	watched.CrashPrimary()
	wantSpent(t, bed, token, refund(1))
}

func TestARunningNodeNoticesThatADurableRedisGotOldFilesBack(t *testing.T) {
	t.Parallel()
	bed := startNodes(t, 1, "")
	token := bed.Ask(askFor(1)).Approve().Token()
	files, old := filepath.Join(bed.Redis.Client.ConfigGet(t.Context(), "dir").Val()["dir"], "appendonlydir"), filepath.Join(t.TempDir(), "old")
	if err := os.CopyFS(old, os.DirFS(files)); err != nil {
		t.Fatal(err)
	}
	bed.Redeem(token, refund(1)).Want(200, "")
	bed.Redis.Kill()
	if os.RemoveAll(files) != nil || os.Rename(old, files) != nil {
		t.Fatal("cannot put the old files back")
	}
	bed.Redis.Start()
	wantSpent(t, bed, token, refund(1))
}

func TestARedisThatComesBackEmptyIsAnOutageUntilItIsRestored(t *testing.T) {
	t.Parallel()
	bed := startNodes(t, 1, "")
	bed.MustRun("users", "disable", "u2")
	backup := filepath.Join(bed.Dir, "argseal.backup")
	bed.MustRun("backup", backup)
	bed.Redis.Do("FLUSHALL")

	for _, reply := range []*testbed.Reply{
		bed.Anyone().Get("/readyz"),
		bed.Agent.Form("/bc-authorize", testbed.Request(nil)),
		bed.Agent.Form("/bc-authorize", testbed.Request(testbed.Params{"login_hint": "u2"})),
	} {
		reply.Want(503, "temporarily_unavailable")
	}
	testbed.Eventually(t, "the log to say what to do", func() bool {
		if keys := bed.Anyone().Get("/.well-known/jwks.json"); keys.Status == 200 && keys.Field("keys.0.kid") == "" {
			t.Fatalf("the JWKS is %s", keys.Body)
		}
		return strings.Contains(bed.Nodes[0].Log(), "argseal restore")
	})

	bed.Nodes[0].Kill()
	bed.MustRun("restore", backup)
	bed.Nodes[0].Start()
	bed.Ask(nil).Approve().Token()
	bed.Agent.Form("/bc-authorize", testbed.Request(testbed.Params{"login_hint": "u2"})).Want(400, "unknown_user_id")
}

func TestARenamedIssuerDoesNotStartOnAnEmptyStore(t *testing.T) {
	t.Parallel()
	bed := startNodes(t, 1, "")
	flow := bed.Ask(nil)
	bed.Nodes[0].Kill()
	const renamed = "issuer: https://renamed.example.com\n"
	bed.Configure(renamed)
	refused := bed.Run("users", "list")
	namespace := regexp.MustCompile(`keep its data with redis.namespace: ("\w+")`).FindStringSubmatch(refused.String())
	if refused.Exit == 0 || namespace == nil {
		t.Fatal(refused)
	}
	bed.Configure(renamed + fmt.Sprintf("redis: {url: %q, namespace: %s}", bed.Redis.URL, namespace[1]))
	wantText(t, bed.MustRun("audit", "export"), flow.ID)

	// Another tenant, which has a key of its own, shares the Redis with no setting.
	testbed.Start(t, testbed.Options{Store: testbed.Redis, Config: fmt.Sprintf("redis: {url: %q}", bed.Redis.URL)}).Ask(nil)
}
