package web

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/text/locale"
	"github.com/argseal/argseal/internal/user/devices"
	"github.com/argseal/argseal/internal/user/person"
)

// way is how this browser can approve a pending card, or why it cannot.
type way string

const (
	byLink    way = "link"
	bySession way = "session"
	byPasskey way = "passkey"
	// The wording of the rest is at pages.way.NAME.
	byApp       way = "app"
	byOthers    way = "others"
	byVoice     way = "voice"
	keyTooNew   way = "too_new"
	noKey       way = "no_key"
	weakKey     way = "weak_key"
	linkEnded   way = "link_ended"
	badLocation way = "address"
)

func (s *server) wayFor(ctx context.Context, o *opened) (way, error) {
	profile, err := records.Profile.Read(ctx, s.Records, o.Request.Approver())
	if err != nil {
		return "", err
	}
	linkWouldDo := o.wouldApprove(nil)
	switch {
	case o.Request.Needs.Tier < tier.Tap:
		return byVoice, nil
	case !o.MayApprove(o.Request.Approver()):
		return byOthers, nil
	case linkWouldDo && profile.TrustsLink(o.PromptedAt()):
		return byLink, nil
	case o.session != nil && o.wouldApprove(o.session):
		return bySession, nil
	}
	keys, passkeysWork := profile.Devices, s.Devices.PasskeysWork()
	tooNew := func(d person.Device) bool {
		return d.Enrolled.After(o.Request.Created) && (d.Verifies || o.Request.Needs.Tier < tier.Verify)
	}
	switch inHand := profile.Device(o.deviceInHand()); {
	case inHand != nil && tooNew(*inHand):
		return keyTooNew, nil
	case passkeysWork && len(devices.Able(keys, person.Passkey, o.Request)) > 0:
		return byPasskey, nil
	case len(devices.Able(keys, person.DeviceKey, o.Request)) > 0:
		return byApp, nil
	case linkWouldDo:
		return linkEnded, nil
	case !passkeysWork:
		return badLocation, nil
	case slices.ContainsFunc(keys, tooNew):
		return keyTooNew, nil
	case len(keys) > 0:
		return weakKey, nil
	}
	return noKey, nil
}

// deviceInHand returns the id of the key that this browser has just used or signed in with, or "".
func (o *opened) deviceInHand() string {
	if o.signer == "" && o.session != nil {
		return o.session.Device.ID
	}
	return o.signer
}

var problems = map[refusal.Code]string{
	refusal.NotPending:        "pages.problem.late",
	refusal.Conflict:          "pages.problem.late",
	refusal.CardMismatch:      "pages.problem.other_card",
	refusal.NeedsDevice:       "pages.problem.needs_key",
	refusal.NeedsVerification: "pages.problem.needs_check",
	refusal.DeviceRefused:     "pages.problem.check_failed",
	refusal.Forbidden:         "pages.problem.not_yours",
	refusal.InvalidRequest:    "pages.problem.unreadable",
	refusal.WrongCode:         "pages.problem.wrong_code",
}

// explain puts a refusal in the person's language. It is empty where the page's
// verdict or its way forward says it all.
func explain(words *locale.Catalog, code refusal.Code, o *opened, forward way) string {
	tries := approval.MaxFailedChecks - o.FailedChecks
	switch {
	case o.State != approval.Pending && code != refusal.NotPending && code != refusal.Conflict:
		return ""
	case forward == keyTooNew && code == refusal.DeviceRefused:
		return ""
	case code == refusal.WrongCode && o.code == "":
		return words.Text("pages.problem.short_code")
	case code == refusal.WrongCode:
		tries = approval.MaxWrongCodes - o.WrongCodes
	}
	return words.Text(cmp.Or(problems[code], "pages.refused.text"), "tries", strconv.Itoa(tries))
}
