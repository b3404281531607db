package redis

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/redistest"
	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/storetest"
)

func TestASentinelFailoverKeepsWhatWasAcknowledged(t *testing.T) {
	t.Parallel()
	watched := redistest.StartWatched(t, 2)
	d := open(t, Options{URL: watched.Sentinel.URL, SentinelMaster: redistest.SentinelMaster})
	must(t, add(t, d, "a"))
	watched.CrashPrimary()
	awaitService(t, d)
	must(t, add(t, d, "b"))
	wantNote(t, d, "ab")
	equal(t, "events", eventTypes(t, d), "ab")
}

func TestHowReplicasAreCounted(t *testing.T) {
	t.Parallel()
	seen := func(history, source string, online int) info {
		return info(fmt.Sprintf("\nmaster_replid:%s\r\nmaster_replid2:%s\r\n%s", history, source, strings.Repeat(",state=online", online)))
	}
	for name, c := range map[string]struct {
		options Options
		seen    []info
		need    int
	}{
		"one drops out":            {seen: []info{seen("a", "0", 2), seen("a", "0", 1)}, need: 2},
		"the primary restarts":     {seen: []info{seen("a", "0", 2), seen("b", "0", 1)}, need: 2},
		"one is promoted":          {seen: []info{seen("a", "0", 2), seen("b", "a", 0), seen("b", "a", 0)}, need: 1},
		"the last is promoted":     {seen: []info{seen("a", "0", 1), seen("b", "a", 0)}, need: 1},
		"the setting is a floor":   {Options{Replicas: new(2)}, []info{seen("a", "0", 2), seen("b", "a", 1)}, 2},
		"the setting is too low":   {Options{Replicas: new(1)}, []info{seen("a", "0", 2)}, 2},
		"loss is allowed":          {Options{Replicas: new(1), AllowLoss: true}, []info{seen("a", "0", 2)}, 1},
		"Sentinel needs a replica": {Options{Replicas: new(0), SentinelMaster: "m"}, []info{seen("a", "0", 0)}, 1},
	} {
		var r replicas
		for _, about := range c.seen {
			r.observe(about, c.options)
		}
		equal(t, name, r.need, c.need)
	}
}

func TestEventsThatVanishBeforeTheyAreConfirmedAreNotGivenOut(t *testing.T) {
	t.Parallel()
	primary := redistest.Start(t)
	primary.AddReplica()
	proxy := primary.Proxy()
	d := open(t, Options{URL: proxy.URL})
	must(t, add(t, d, "a"))
	// This is how a failover between the read and the WAIT looks to the node.
	proxy.DropNext(":probe", func() { primary.Client.Del(t.Context(), d.key(store.ShardOf(user), outboxKey)) })
	equal(t, "events", eventTypes(t, d), "")
}

func TestScriptFlushAndRestartLoseNothing(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	d := open(t, Options{URL: server.URL})
	must(t, add(t, d, "a"))
	server.Do("SCRIPT FLUSH")
	must(t, add(t, d, "b"))
	_, err := d.Directory().Get(t.Context(), user)
	must(t, err)

	server.Kill()
	wantError(t, add(t, d, "x"), "write to Redis")
	_, err = readNote(t, d)
	equal(t, "a read fails", err != nil, true)
	server.Start()
	awaitService(t, d)
	must(t, add(t, d, "c"))
	wantNote(t, d, "abc")
}

func TestARefusedLoginIsAnOutageAndNotAMissingRecord(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "user argseal on >sample "+aclRules)
	d := open(t, Options{URL: "redis://argseal:sample@" + server.Address})
	must(t, add(t, d, "a"))
	server.Do("ACL SETUSER argseal off")
	server.Do("CLIENT KILL USER argseal")
	for range 3 {
		_, err := readNote(t, d)
		equal(t, "a read fails", err != nil, true)
	}
}

func TestASlotThatMovesKeepsItsRecords(t *testing.T) {
	t.Parallel()
	ctx, servers := t.Context(), redistest.StartCluster(t)
	d := open(t, Options{URL: servers[0].URL})
	must(t, add(t, d, "a"))
	slot := int(servers[0].Client.ClusterKeySlot(ctx, d.key(store.ShardOf(user), "")).Val())
	owner := 0
	for servers[owner].Client.ClusterCountKeysInSlot(ctx, slot).Val() == 0 {
		owner++
	}
	from, to := servers[owner], servers[(owner+1)%len(servers)]
	setSlot := func(on *redistest.Server, state string, other *redistest.Server) {
		on.Do(fmt.Sprint("CLUSTER SETSLOT ", slot, " ", state, " ", other.Client.ClusterMyID(ctx).Val()))
	}
	setSlot(to, "IMPORTING", from)
	setSlot(from, "MIGRATING", to)
	host, port, _ := strings.Cut(to.Address, ":")
	want := "a"
	for keys := []string{""}; len(keys) > 0; {
		if keys = from.Client.ClusterGetKeysInSlot(ctx, slot, 1).Val(); len(keys) > 0 {
			must(t, from.Client.Migrate(ctx, host, port, keys[0], 0, time.Minute).Err())
		}
		// Half way a change may fail, but never takes a moved key for a missing one.
		if add(t, d, "b") == nil {
			want += "b"
		}
		if got, err := readNote(t, d); err == nil {
			equal(t, "the note, half way", got, want)
		}
	}
	setSlot(to, "NODE", to)
	setSlot(from, "NODE", to)
	testbed.Eventually(t, "a change on the new primary", func() bool { return add(t, d, "c") == nil })
	wantNote(t, d, want+"c")
	equal(t, "events", eventTypes(t, d), want+"c")
}

func TestLongWorkFailsAcrossARestartThatLosesWrites(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "appendonly no")
	d := open(t, Options{URL: server.URL, AllowLoss: true})
	server.Do("SAVE")
	storetest.RunLoss(t, d, func() {
		server.Kill()
		server.Start()
		testbed.Eventually(t, "the loss to be noticed", func() bool { return errors.Is(d.Ping(t.Context()), store.ErrRecovering) })
	})
}

func TestACountThatTheReplicasLackIsNotGivenOut(t *testing.T) {
	t.Parallel()
	primary := redistest.Start(t)
	replica := primary.AddReplica()
	d := open(t, Options{URL: primary.URL})
	must(t, add(t, d, "a"))
	counts, err := d.Outbox().Counts(t.Context())
	must(t, err)
	equal(t, "the count", counts[store.ShardOf(user)], 1)

	// This is a primary that has been replaced, and has taken one more write.
	replica.Do("REPLICAOF NO ONE")
	primary.Client.HIncrBy(t.Context(), d.key(store.ShardOf(user), stateKey), eventsField, 1)
	_, err = d.Outbox().Counts(t.Context())
	wantError(t, err, "replicas")
}
