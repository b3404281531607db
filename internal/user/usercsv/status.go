package usercsv

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The kinds of column that say whether a user is disabled. The first three are fields of --column.
const (
	statusWord = "status"
	trueIsOn   = "active"
	trueIsOff  = "disabled"
	// stateWord is a status in some directories, and part of an address in others.
	stateWord = "state"
	// accountFlags is Active Directory's userAccountControl.
	accountFlags = "flags"
)

// statusColumn is a column that looks like a status. A file may have several,
// and a user is disabled if any of them says so.
type statusColumn struct {
	at   int
	kind string
	// doubtful is set if the header may be about something other than the
	// account. Such a column disables nobody, and stops the import where it would.
	doubtful bool
}

const (
	offStems = `block(?:ed)?|suspend(?:ed)?|suspension|disabled?|inactive|deactivat(?:ed|ion)|lock(?:ed)?(?:out)?|archived|delet(?:ed?|ion)|` +
		`terminat(?:ed|ion)|banned|revoked|deprovisioned|offboarded|gesperrt|deaktiviert|inaktiv|bloque|bloqueado|desactive|desactivado`
	onStems     = `active|activated|enabled?|allowed|aktiv|aktiviert|actif|activo|habilitado`
	statusStems = `status|statut|estado|etat`
	// fillers say that it is the account that is meant, or that the cell holds a date.
	fillers = `(?:account|konto|compte|cuenta|user|benutzer|member(?:ship)?|employee|employment|worker|lifecycle|signin|login|logon|` +
		`credentials?|access|is|ns|new|soft|flag|when|date|time|stamp|at|on|ts|utc)*`
)

var (
	statusKinds = []struct {
		kind         string
		whole, loose *regexp.Regexp
	}{
		{trueIsOff, aboutAccount(offStems), regexp.MustCompile(offStems)},
		{trueIsOn, aboutAccount(onStems), regexp.MustCompile(onStems)},
		{statusWord, aboutAccount(statusStems), regexp.MustCompile(statusStems)},
	}
	stateHeader = aboutAccount("state")
	// unrelated finds the headers of real exports that sound like a status and are none.
	unrelated = regexp.MustCompile(`mfa|2fa|2sv|twofactor|multifactor|authentication|^(?:has)?sso|sync|licen[cs]|billing|password|marital|presence|` +
		`^last|days|since|activedirectory|^(?:account|user)?(?:activated|enabled)(?:at|on|date)|(?:date|when)(?:activated|enabled)|statuschange|statustext|statusemoji`)
)

func aboutAccount(stems string) *regexp.Regexp {
	return regexp.MustCompile(`^` + fillers + `(?:` + stems + `)` + fillers + `$`)
}

// statusColumnOf reports whether a header that names no other field looks like a status.
func statusColumnOf(header string, at int) (statusColumn, bool) {
	readings := readingsOf(header)
	if unrelated.MatchString(readings[1]) {
		return statusColumn{}, false
	}
	for _, reading := range readings {
		switch {
		case reading == "useraccountcontrol":
			return statusColumn{at: at, kind: accountFlags}, true
		case stateHeader.MatchString(reading):
			return statusColumn{at: at, kind: stateWord}, true
		}
		for _, k := range statusKinds {
			if k.whole.MatchString(reading) {
				return statusColumn{at: at, kind: k.kind}, true
			}
		}
	}
	for _, k := range statusKinds {
		if k.loose.MatchString(readings[0]) {
			return statusColumn{at, k.kind, true}, true
		}
	}
	return statusColumn{}, false
}

var (
	yesWords = strings.Fields("true yes y 1 t x on wahr ja vrai oui verdadero si")
	noWords  = strings.Fields("false no n 0 f off falsch nein faux non falso")
	// Okta's users who are waiting for a password are still the company's people.
	// Slack gives a member's role as their status.
	enabledWords = strings.Fields("active activated enabled allowed aktiv actif activo " +
		"provisioned recovery passwordexpired lockedout passwordreset pendinguseraction " +
		"member fullmember admin owner primaryowner guest multichannelguest singlechannelguest restricted ultrarestricted " +
		"workspaceadmin workspaceowner workspaceprimaryowner primaryworkspaceowner orgadmin orgowner primaryorgowner orgprimaryowner")
	disabledWords = strings.Fields("inactive disabled suspended deprovisioned deactivated archived blocked banned locked deleted removed " +
		"terminated offboarded former retired expired onleave leave inaktiv gesperrt deaktiviert inactif desactive inactivo desactivado " +
		"staged pending invited invitedmember invitedguest bot ldapblocked")
)

// standing is what one cell says of its user.
type standing uint8

const (
	unstated standing = iota
	enabled
	disabled
)

func disabledIf(condition bool) standing {
	if condition {
		return disabled
	}
	return enabled
}

// read returns what a cell that is not empty says. header is the column's.
func (c statusColumn) read(header, text string, today time.Time) (standing, error) {
	says, err := c.meaning(text, today)
	if c.doubtful && (says == disabled || err != nil) {
		return unstated, fmt.Errorf("may mean that the user is disabled; if it does, add --column %q, and if not, rename the column", c.kind+"="+header)
	}
	if c.doubtful {
		return unstated, nil
	}
	return says, err
}

func (c statusColumn) meaning(text string, today time.Time) (standing, error) {
	switch word := fold(text); {
	case c.kind == accountFlags:
		const accountDisabled = 2
		flags, err := strconv.ParseUint(text, 0, 32)
		if err != nil {
			return unstated, errors.New("is not a number; export userAccountControl as Active Directory holds it")
		}
		return disabledIf(flags&accountDisabled != 0), nil
	case slices.Contains(enabledWords, word):
		return enabled, nil
	case slices.Contains(disabledWords, word):
		return disabled, nil
	case c.kind == stateWord:
		return unstated, nil
	case c.kind == statusWord:
		return unstated, errors.New(`is not known; write active or suspended, or for true and false say which way they read, with --column "active=HEADER" or "disabled=HEADER"`)
	case slices.Contains(yesWords, word):
		return disabledIf(c.kind == trueIsOff), nil
	case slices.Contains(noWords, word):
		return disabledIf(c.kind == trueIsOn), nil
	case c.kind == trueIsOff && year.MatchString(text):
		return dated(text, today), nil
	}
	return unstated, errors.New("is neither true nor false; write one of the two")
}

var year = regexp.MustCompile(`\d{4}|\d/\d+/\d`)

// dated reads the date on which an account ends. Any date ends it, except one
// that is plainly still to come.
func dated(text string, today time.Time) standing {
	if day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))]); err == nil && day.After(today) {
		return unstated
	}
	return disabled
}
