package postgres

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/pgtest"
	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/storetest"
)

const user = "u1"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func open(t *testing.T, options Options) *db {
	t.Helper()
	opened, err := Open(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { _ = opened.Close() })
	return opened.(*db)
}

func put(t *testing.T, s store.Store, value string) error {
	return s.Update(t.Context(), store.ShardOf(user), func(tx store.Tx) error {
		tx.PutNote(user, "note", []byte(value), time.Time{})
		tx.Wake("approval")
		return nil
	})
}

func get(t *testing.T, s store.Store) (text string, err error) {
	err = s.View(t.Context(), store.ShardOf(user), func(r store.Reader) error {
		value, err := r.Note(user, "note")
		text = string(value)
		return err
	})
	return text, err
}

func wantNote(t *testing.T, s store.Store, want string) {
	t.Helper()
	if got, err := get(t, s); got != want || err != nil {
		t.Fatalf("the note is %q (%v), want %q", got, err, want)
	}
}

func TestADatabaseInAnyEncodingHoldsAnyText(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	for _, encoding := range []string{"SQL_ASCII", "LATIN1"} {
		server.Do("CREATE DATABASE " + encoding + " OWNER argseal TEMPLATE template0 ENCODING " + encoding)
		s := open(t, Options{URL: strings.TrimSuffix(server.URL, "argseal") + strings.ToLower(encoding), Issuer: "https://пример.example"})
		must(t, put(t, s, "Иван"))
		wantNote(t, s, "Иван")
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	for name, url := range map[string]string{"direct": server.URL, "PgBouncer": server.Pooler()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := func(t *testing.T, clock func() time.Time) func() (store.Store, error) {
				options := Options{URL: url, Schema: rand.Text(), Clock: clock}
				return func() (store.Store, error) { return Open(t.Context(), options) }
			}
			storetest.Run(t, backend)
			storetest.RunLog(t, backend)
		})
	}
}

func TestSettingsThatCanLoseACommitAreRefused(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	running := open(t, Options{URL: server.URL})
	for _, setting := range []string{"fsync", "synchronous_commit", "full_page_writes"} {
		server.Do("ALTER SYSTEM SET " + setting + " = off")
		server.Do("SELECT pg_reload_conf()")
		testbed.Eventually(t, "a running node to refuse", func() bool { return strings.Contains(fmt.Sprint(put(t, running, "a")), "turn "+setting+" on") })
		_, err := Open(t.Context(), Options{URL: server.URL})
		wantError(t, err, "turn "+setting+" on")
		server.Do("ALTER SYSTEM RESET ALL")
	}
}

func TestTheSchemaIsMadeOnceAndKeepsTenantsApart(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	var starting sync.WaitGroup
	for range 4 {
		starting.Go(func() {
			if s, err := Open(t.Context(), Options{URL: server.URL, Issuer: "https://a.example.com"}); err != nil || s.Close() != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	a, b := open(t, Options{URL: server.URL, Issuer: "https://a.example.com"}), open(t, Options{URL: server.URL, Issuer: "https://b.example.com"})
	must(t, put(t, a, "a"))
	wantNote(t, b, "")

	server.Do(a.schema.expand(`UPDATE {}.store SET version = version + 1`))
	_, err := Open(t.Context(), a.options)
	if !errors.Is(err, store.ErrNewerFormat) || !errors.Is(put(t, a, "x"), store.ErrNewerFormat) {
		t.Errorf("a newer format is not refused: %v", err)
	}
	server.Do(b.schema.expand(`DROP SCHEMA {} CASCADE`))
	if _, err := get(t, b); !errors.Is(err, store.ErrGone) {
		t.Errorf("with the schema gone: %v", err)
	}
	open(t, b.options)
	if err := put(t, b, "x"); !errors.Is(err, store.ErrGone) {
		t.Errorf("with another store in its place: %v", err)
	}

	server.Do(`CREATE USER guest; CREATE SCHEMA given AUTHORIZATION guest`)
	guest := strings.Replace(server.URL, "argseal@", "guest@", 1)
	_, err = Open(t.Context(), Options{URL: guest})
	wantError(t, err, "create the schema argseal_")
	must(t, put(t, open(t, Options{URL: guest, Schema: "given"}), "a"))
}

func TestACrashLosesNothingAndAPromotionIsNoticed(t *testing.T) {
	t.Parallel()
	primary := pgtest.Start(t)
	standby := primary.AddStandby()
	d := open(t, Options{URL: pgtest.URLOf(standby, primary)})
	if status, err := d.Status(t.Context()); err != nil || status.Risk == "" {
		t.Errorf("an asynchronous standby is not reported: %v", err)
	}
	must(t, put(t, d, "a"))
	primary.AwaitStandby()
	standby.Detach()
	must(t, put(t, d, "b"))
	primary.Crash()
	primary.Start()
	testbed.Eventually(t, "service to resume", func() bool { return d.Ping(t.Context()) == nil })
	wantNote(t, d, "b")

	primary.Crash()
	standby.Promote()
	testbed.Eventually(t, "changes to be held back", func() bool { return errors.Is(put(t, d, "x"), store.ErrRecovering) })
	if _, err := get(t, d); !errors.Is(err, store.ErrRecovering) {
		t.Fatalf("a read before the recovery: %v", err)
	}
	must(t, d.Recover(t.Context(), func(lost store.Store) error {
		wantNote(t, lost, "a")
		return put(t, lost, "repaired")
	}))
	wantNote(t, d, "repaired")
}

func TestTheDatabasesClockJudgesADeadline(t *testing.T) {
	t.Parallel()
	d := open(t, Options{URL: pgtest.Database(t)})
	runs := 0
	must(t, d.Update(t.Context(), store.ShardOf(user), func(tx store.Tx) error {
		if runs++; runs == 1 {
			// By the node's idea of the time, the deadline is still an hour away.
			tx.Before(tx.Now())
			d.clock.Set(tx.Now().Add(-time.Hour).UnixMicro())
		}
		tx.PutNote(user, "note", fmt.Append(nil, runs), time.Time{})
		return nil
	}))
	wantNote(t, d, "2")
}

func TestAnotherNodeIsWokenByANotification(t *testing.T) {
	t.Parallel()
	options := Options{URL: pgtest.Database(t)}
	writer, waiter := open(t, options), open(t, options)
	testbed.Eventually(t, "LISTEN", waiter.listening.Load)
	// With this many watchers, the fallback of reading again is minutes away.
	for i := range 50_000 {
		waiter.Watch(fmt.Sprint(i))
	}
	signal, stop := waiter.Watch("approval")
	defer stop()
	must(t, put(t, writer, "a"))
	select {
	case <-signal:
	case <-time.After(30 * time.Second):
		t.Fatal("no signal came")
	}
}

func TestSweepsFreeWhatIsOutlivedAndNothingElse(t *testing.T) {
	t.Parallel()
	var passed atomic.Int64
	began := time.Now()
	d := open(t, Options{URL: pgtest.Database(t), Clock: func() time.Time { return began.Add(time.Duration(passed.Load())) }})
	const each = sweepStep + 10
	must(t, d.Update(t.Context(), store.ShardOf(user), func(tx store.Tx) error {
		for i := range 3 * each {
			tx.PutNote(user, fmt.Sprint(i), nil, []time.Time{{}, began.Add(time.Minute), began.Add(time.Hour)}[i%3])
		}
		return nil
	}))
	passed.Store(int64(time.Minute))
	must(t, d.sweep(t.Context()))
	var left int
	must(t, d.read(t.Context(), func(b *batch) { b.row(`SELECT count(*) FROM {}.records`, nil, &left) }))
	if left != 2*each {
		t.Errorf("%d notes are left, want %d", left, 2*each)
	}
}
