package core

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptrace"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestEveryAcknowledgedMoveSurvivesKill9(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		node := bed.Nodes[0]
		keys := bed.Anyone().Get("/.well-known/jwks.json").Want(200, "").Body
		bed.Hook.Status.Store(503)
		flow := bed.Ask(nil)
		node.Kill()
		bed.Hook.Status.Store(0)
		node.Start()
		flow.Approve()
		node.Restart()
		token := flow.Token()
		node.Restart()
		flow.Poll().Want(400, "invalid_grant")
		bed.Redeem(token, testbed.RefundArgs).Want(200, "")
		node.Restart()
		bed.Redeem(token, testbed.RefundArgs).Want(409, "already_redeemed")
		equal(t, "keys", bed.Anyone().Get("/.well-known/jwks.json").Body, keys)

		var moves []string
		for _, event := range bed.Events(flow.ID) {
			if move, is := strings.CutPrefix(testbed.Field(event, "type"), "approval."); is {
				moves = append(moves, move)
			}
		}
		equal(t, "events", strings.Join(moves, " "), "pending approved issued redeemed")
	})
}

func TestTheTimerEndsWhatRanOutWhileTheServerWasDown(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		flow := bed.Ask(testbed.Params{"requested_expiry": "3"})
		flow.Prompt()
		bed.Nodes[0].Restart()
		equal(t, "closed as", testbed.Field(bed.Hook.Await("approval.closed", flow.ID).Body, "data.status"), "expired")
	})
}

// hold starts a held poll, and returns once the server has read it.
func hold(ctx context.Context, t *testing.T, bed *testbed.Bed, flow *testbed.Flow) <-chan int {
	form := "grant_type=urn:openid:params:grant-type:ciba&auth_req_id=" + flow.AuthReqID
	reading, status := make(chan struct{}), make(chan int, 1)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got100Continue: func() { close(reading) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, bed.Issuer+"/oauth/token", strings.NewReader(form))
	if err != nil {
		t.Fatal(err)
	}
	request.SetBasicAuth(bed.Agent.ID, bed.Agent.Secret)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Prefer", "wait=25")
	request.Header.Set("Expect", "100-continue")
	go func() {
		defer close(status)
		if response, err := bed.HTTP.Do(request); err == nil {
			response.Body.Close()
			status <- response.StatusCode
		}
	}()
	<-reading
	return status
}

func TestAStoppingServerAnswersItsHeldPolls(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		flow := bed.Ask(nil)
		status := hold(t.Context(), t, bed, flow)
		equal(t, "exit status", bed.Nodes[0].Stop(), 0)
		equal(t, "the held poll's status", <-status, 400)
		bed.Nodes[0].Start()
		status = hold(t.Context(), t, bed, flow)
		flow.Approve()
		equal(t, "the next poll's status", <-status, 200)
	})
}

func TestADisconnectApprovesAndCancelsNothing(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		flow := bed.Ask(nil)
		ctx, hangUp := context.WithCancel(t.Context())
		status := hold(ctx, t, bed, flow)
		hangUp()
		<-status
		// A stop waits for the abandoned request to end.
		bed.Nodes[0].Stop()
		bed.Nodes[0].Start()
		equal(t, "state", flow.Status(), "pending")
		flow.Approve().Token()
	})
}

func TestACopyOfTheStoreIsNotEnough(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{})
	flow := bed.Ask(nil)
	link, token := path.Base(flow.Prompt().URL), flow.Approve().Token()
	bed.Nodes[0].Kill()

	stored := testbed.FilesIn(t, filepath.Join(bed.Dir, "data"))
	key, err := os.ReadFile(filepath.Join(bed.Dir, "argseal.key"))
	if err != nil || !bytes.Contains(stored, []byte(flow.ID)) {
		t.Fatalf("did not find the approval in the store: %v", err)
	}
	// The start of a link or an auth_req_id is the id, which is no secret.
	for _, secret := range []string{link[24:], flow.AuthReqID[24:], token[len(token)-40:], string(key[:40]), testbed.AgentSecret, "PRIVATE KEY", `"d":`} {
		if bytes.Contains(stored, []byte(secret)) {
			t.Errorf("the store holds %q", secret)
		}
	}

	for text, want := range map[string]string{strings.Repeat("A", 43) + "=": "not the one that this store was created with", "": "put this store's key"} {
		if file := bed.Write("argseal.key", text); text == "" {
			equal(t, "remove the key", os.Remove(file), nil)
		}
		if result := bed.Run("serve"); result.Exit != 1 || !strings.Contains(result.Stderr, want) {
			t.Errorf("serve with the key %q: %v", text, result)
		}
	}
}
