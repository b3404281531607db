package signin

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/argseal/argseal/internal/text/locale"
	"github.com/argseal/argseal/internal/user/devices"
	"github.com/argseal/argseal/internal/web/site"
)

// Visit is a request from someone who is signed in.
type Visit struct {
	*http.Request
	Session *devices.Session
	Words   *locale.Catalog
	// Fields is the form of a POST, whose csrf field has been checked.
	Fields url.Values
	// Notice is what the action that led here came to, if one did.
	Notice site.Notice

	gate *Gate
}

// Page returns a frame for the visit, with the sign-out button and the tokens for its forms.
func (v *Visit) Page(template, title string) site.Page {
	return site.Page{
		Template: template, Words: v.Words, Title: title, Notice: v.Notice, Manifest: v.gate.Manifest,
		SignOut: v.gate.home + "/sign-out", Tokens: v.gate.site.Tokens(v.Session.User.ID, v.Session.ID),
	}
}

func (v *Visit) invitationCookie() string { return string(v.gate.devices.Realm()) + "-invitation" }

// KeepInvitation lets this session see an invitation's URL again for ten minutes,
// as after a reload. The store holds only its hash.
func (v *Visit) KeepInvitation(w http.ResponseWriter, invitation devices.Invitation) {
	v.gate.site.Remember(w, v.invitationCookie(), v.Session.ID+" "+invitation.URL, recently)
}

// KeptInvitation returns the URL of the invitation that this session made last, or "".
func (v *Visit) KeptInvitation() string {
	if kept, own := strings.CutPrefix(v.gate.site.Recall(v.Request, v.invitationCookie()), v.Session.ID+" "); own {
		return kept
	}
	return ""
}
