package tenant_test

import (
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/server/tenant"
	"github.com/argseal/argseal/internal/user/directory"
)

func TestARemovedUsersInvitationDoesNotPassOn(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	cfg, err := config.Parse(filepath.Join(t.TempDir(), "argseal.yaml"), []byte("issuer: https://auth.example.com"))
	must(err)
	opened, err := tenant.Open(ctx, cfg, tenant.Options{})
	must(err)
	defer opened.Close()
	add := func() {
		_, err := opened.People.Edit(ctx, "u1", directory.Import, "command", func(*directory.Record, time.Time) (*directory.Record, error) {
			return &directory.Record{}, nil
		})
		must(err)
	}

	add()
	invitation, err := opened.Devices.Invite(ctx, "u1", "command")
	must(err)
	_, err = opened.Devices.Invitee(ctx, path.Base(invitation.URL))
	must(err)
	must(opened.People.Remove(ctx, "u1", "", "command"))
	add()
	if _, err := opened.Devices.Invitee(ctx, path.Base(invitation.URL)); !refusal.Is(err, refusal.NotFound) {
		t.Errorf("got %v, want the invitation refused", err)
	}
}
