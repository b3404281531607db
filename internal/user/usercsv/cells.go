package usercsv

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/argseal/argseal/internal/user/contact"
	"github.com/argseal/argseal/internal/user/directory"
)

// repair returns a cell as UTF-8 with no padding, and without the ="…" that
// keeps a spreadsheet from taking text for a number.
func repair(cell string) string {
	if !utf8.ValidString(cell) {
		// Every byte has a reading in this encoding.
		cell, _ = charmap.Windows1252.NewDecoder().String(cell)
	}
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) })
	if len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		return cell[2 : len(cell)-1]
	}
	return cell
}

// blanks are how databases and spreadsheets write "no value".
var blanks = []string{"NULL", "null", `\N`, "N/A", "n/a", "#N/A", "NA", "NaN", "nan", "None", "-", "–", "—"}

func (r *Reader) row(cells []string) (row directory.Row, problems []contact.Problem) {
	// A row that stops short does not have the fields beyond its end.
	cell := func(field string, has directory.Fields) string {
		column, there := r.header.columns[field]
		if !there || column >= len(cells) {
			return ""
		}
		row.Has |= has
		if slices.Contains(blanks, cells[column]) {
			return ""
		}
		return cells[column]
	}
	u := &row.User
	u.ID, u.Name = whole(cell("id", directory.HasID)), cell("name", directory.HasName)
	u.Name = cmp.Or(u.Name, cell("first_name", directory.HasName)+" "+cell("last_name", directory.HasName))
	u.Email = strings.TrimPrefix(cell("email", directory.HasEmail), "mailto:")
	// A spreadsheet marks a number as text with an apostrophe.
	u.Phone = whole(strings.TrimLeft(cell("phone", directory.HasPhone), "'="))
	u.Slack, u.Subject = cell("slack", directory.HasSlack), cell("subject", directory.HasSubject)
	u.Locale, u.TimeZone = cell("locale", directory.HasLocale), cell("time_zone", directory.HasTimeZone)
	u.FCMTokens, u.Channels = split(cell("fcm_tokens", directory.HasFCMTokens)), split(cell("channels", directory.HasChannels))
	u.Groups = split(cell("groups", directory.HasGroups))
	if !r.header.has("id") {
		u.ID = strings.ToLower(u.Email)
	}
	if err := contact.Mangled(u.ID); err != nil && strings.Contains(u.ID, "+") {
		problems = append(problems, contact.Problem{Field: "id", Value: u.ID, Err: err})
	}
	// An empty cell here says nothing, so that it enables nobody.
	for _, field := range []string{"disabled", "active", "status"} {
		if text := whole(cell(field, 0)); text != "" {
			disabled, err := readStanding(field, text)
			if err != nil {
				problems = append(problems, contact.Problem{Field: field, Value: text, Err: err})
			}
			row.Has |= directory.HasDisabled
			u.Disabled = u.Disabled || disabled
		}
	}
	if u.ID == "" && !r.header.has("id") {
		return row, append(problems, contact.Problem{Field: "email", Err: errors.New("is required in a file with no id column; give it a value")})
	}
	return row, append(problems, r.cleaner.Clean(u)...)
}

// whole drops the decimals of digits that a spreadsheet kept as a number.
func whole(cell string) string {
	if end := strings.IndexFunc(cell, func(r rune) bool { return r != '+' && (r < '0' || r > '9') }); end > 0 &&
		slices.Contains([]string{".0", ",0", ".00", ",00"}, cell[end:]) {
		return cell[:end]
	}
	return cell
}

func split(cell string) (items []string) {
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(",;|\n", r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

var (
	yesWords = strings.Fields("true yes y 1 t x on wahr ja vrai oui verdadero si")
	noWords  = strings.Fields("false no n 0 f off falsch nein faux non falso")
	// Okta's users who are waiting for a password are still the company's people.
	enabledWords  = strings.Fields("active enabled provisioned recovery passwordexpired lockedout passwordreset pendinguseraction")
	disabledWords = strings.Fields("inactive disabled suspended deprovisioned deactivated archived blocked deleted terminated staged")
)

func readStanding(field, text string) (disabled bool, err error) {
	switch word := fold(text); {
	case slices.Contains(enabledWords, word):
		return false, nil
	case slices.Contains(disabledWords, word):
		return true, nil
	case field == "status":
		return false, errors.New("is not known; write active or suspended, or ignore the column with --column status=")
	case slices.Contains(yesWords, word):
		return field == "disabled", nil
	case slices.Contains(noWords, word):
		return field == "active", nil
	}
	return false, errors.New("is neither true nor false; write one of the two")
}
