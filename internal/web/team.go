package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/text/locale"
)

// teamView is what the card says of a request's approvers, in the reader's language.
type teamView struct {
	// User is on whose behalf the agent asks; empty for the user themselves.
	User string
	// Why has the reader's own places, Approved the voters' names, and Needed the empty places.
	Why, Approved, Needed []string
	// DeniedBy is set if someone else said no.
	DeniedBy string
}

// teamOf returns nil for an approval that the user alone is asked about.
func teamOf(a *approval.Approval, words *locale.Catalog) *teamView {
	team, reader := a.Team, a.Request.Approver()
	if team == nil {
		return nil
	}
	view := &teamView{}
	if reader != a.Request.User {
		view.User = team.UserName
	}
	for _, voter := range team.Voters() {
		view.Approved = append(view.Approved, voter.Name)
	}
	if a.Denial != nil && a.Denial.By != reader {
		view.DeniedBy = team.NameOf(a.Denial.By)
	}
	own, tally := team.Find(reader), team.Tally()
	for i, r := range team.Requirements {
		var who []string
		for step, people := range r.OpenTo() {
			who = append(who, describePeople(team, people, words))
			if own != nil && slices.Contains(own.Roles, people.Role()) {
				view.Why = append(view.Why, whyAsked(team, people, step > 0, words))
			}
		}
		if empty := tally.Empty(i); empty > 0 && a.State == approval.Pending {
			view.Needed = append(view.Needed, words.Text("pages.team.places", "count", strconv.Itoa(empty), "who", strings.Join(who, " / ")))
		}
	}
	return view
}

func describePeople(team *approval.Team, people approval.People, words *locale.Catalog) string {
	if people.Group != "" {
		return card.Visible(people.Group)
	}
	var names []string
	for _, p := range team.Approvers {
		if slices.Contains(p.Roles, people.Role()) {
			names = append(names, p.Name)
		}
	}
	return cmp.Or(strings.Join(names, " / "), words.Text("pages.team.nobody"))
}

func whyAsked(team *approval.Team, people approval.People, escalated bool, words *locale.Catalog) string {
	why := words.Text("pages.team.why.named")
	switch {
	case people.Self:
		why = words.Text("pages.team.why.self")
	case people.Manager:
		why = words.Text("pages.team.why.manager", "user", team.UserName)
	case people.Group != "":
		why = words.Text("pages.team.why.group", "group", card.Visible(people.Group))
	}
	if escalated {
		why += " " + words.Text("pages.team.why.escalated")
	}
	return why
}
