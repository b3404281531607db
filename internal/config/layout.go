package config

import (
	"strings"

	"github.com/bojanz/currency"
	"golang.org/x/text/language"
)

// Layout says how a card shows the members of an object.
type Layout struct {
	Fields map[string]*Field `yaml:"fields" doc:"Labels and formats by key, in the order in which the card shows them. A key with no entry is shown too."`
	// FieldOrder has the keys of Fields in the order of the file.
	FieldOrder []string
}

// Field says how a card shows one value. For a list, it applies to each item.
type Field struct {
	Label        string            `yaml:"label" doc:"What the card calls it. The default is its key."`
	Labels       map[string]string `yaml:"labels" doc:"The label in other languages, by language tag."`
	Format       Format            `yaml:"format" doc:"text (the default), money, last4 or time."`
	Currency     string            `yaml:"currency" doc:"For money: the ISO 4217 code, where the call names none."`
	CurrencyFrom string            `yaml:"currency_from" doc:"For money: the key that holds the currency's code. With no currency set, the default is currency."`
	Units        Units             `yaml:"units" doc:"For money: major (the default) or minor. For a time given as a number: seconds or milliseconds since 1970."`
	Layout       `yaml:",inline"`
}

// Format is a way to show a value.
type Format string

// The formats.
const (
	FormatText  Format = "text"
	FormatMoney Format = "money"
	FormatLast4 Format = "last4"
	FormatTime  Format = "time"
)

// Units says what a number counts.
type Units string

// The units of money and of time.
const (
	MajorUnits   Units = "major"
	MinorUnits   Units = "minor"
	Seconds      Units = "seconds"
	Milliseconds Units = "milliseconds"
)

func (l *Layout) checkLayout(owner Pos, f *Faults) {
	at := owner.At("fields")
	for _, key := range at.Keys() {
		field, read := l.Fields[key]
		if !read {
			continue
		}
		if field == nil {
			// A bare key only sets the order.
			field = &Field{}
			l.Fields[key] = field
		}
		l.FieldOrder = append(l.FieldOrder, key)
		field.check(at.At(key), f)
	}
}

func (d *Field) check(at Pos, f *Faults) {
	if d.Format != "" {
		d.Format = OneOf(f, at.At("format"), d.Format, FormatText, FormatMoney, FormatLast4, FormatTime)
	}
	switch units := at.At("units"); {
	case d.Units == "":
	case d.Format == FormatMoney:
		d.Units = OneOf(f, units, d.Units, MajorUnits, MinorUnits)
	case d.Format == FormatTime:
		d.Units = OneOf(f, units, d.Units, Seconds, Milliseconds)
	default:
		f.Add(units, "applies to the formats money and time only; set format, or remove it")
	}
	d.Currency = strings.ToUpper(d.Currency)
	switch named := d.Currency != "" || d.CurrencyFrom != ""; {
	case d.Format != FormatMoney && named:
		f.Add(at.At("format"), "must be money for a field with a currency; write format: money")
	case d.Format == FormatMoney && !named:
		d.CurrencyFrom = "currency"
	case d.Currency != "" && !currency.IsValid(d.Currency):
		f.Add(at.At("currency"), "%q is not an ISO 4217 code; write one such as USD, or use currency_from to name an argument", d.Currency)
	}
	d.Labels = checkTranslations(at.At("labels"), d.Labels, f)
	d.checkLayout(at, f)
}

// checkTranslations returns texts with its language tags in their usual spelling.
func checkTranslations(at Pos, texts map[string]string, f *Faults) map[string]string {
	if texts == nil {
		return nil
	}
	byTag := map[string]string{}
	for name, text := range texts {
		tag, err := language.Parse(name)
		if err != nil {
			f.Add(at.At(name), "is not a language tag; write one such as es or pt-BR")
		}
		f.Require(at.At(name), text)
		byTag[tag.String()] = text
	}
	return byTag
}
