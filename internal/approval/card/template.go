package card

// Template is the operator's wording and layout for a tool's cards. The tags
// name its keys in the config file.
type Template struct {
	Title  string            `yaml:"title" doc:"The card's heading. {name} stands for an argument, and {@tool} for the tool's name."`
	Titles map[string]string `yaml:"titles" doc:"The title in other languages, by language tag."`
	Layout `yaml:",inline"`
}

// Layout says how a card shows the members of an object.
type Layout struct {
	Fields map[string]*FieldSpec `yaml:"fields" doc:"Labels and formats by key, in the order in which the card shows them. A key with no entry is shown too."`
	// FieldOrder has the keys of Fields in the order of the file.
	FieldOrder []string
}

// FieldSpec says how a card shows one value. For a list, it applies to each item.
type FieldSpec struct {
	Label        string            `yaml:"label" doc:"What the card calls it. The default is its key."`
	Labels       map[string]string `yaml:"labels" doc:"The label in other languages, by language tag."`
	Format       Format            `yaml:"format" doc:"text (the default), money, last4, time, code or diff."`
	Currency     string            `yaml:"currency" doc:"For money: the ISO 4217 code, where the call names none."`
	CurrencyFrom string            `yaml:"currency_from" doc:"For money: the key that holds the currency's code. The default is the nearest key such as currency."`
	Units        Units             `yaml:"units" doc:"For money: major (the default) or minor. For a time given as a number: seconds or milliseconds since 1970."`
	Language     string            `yaml:"language" doc:"For code and diff: the language to highlight, such as sql or bash."`
	Against      string            `yaml:"against" doc:"For diff: the key beside this one that holds the old text."`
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
	FormatCode  Format = "code"
	FormatDiff  Format = "diff"
	// FormatLines is what a card gives any other text with line breaks.
	FormatLines Format = "lines"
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
