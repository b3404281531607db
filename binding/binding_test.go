package binding_test

import (
	"strings"
	"testing"

	"github.com/argseal/argseal/binding"
)

func nested(levels int) string {
	return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels)
}

func TestCanonicalForm(t *testing.T) {
	for given, want := range map[string]string{
		" {\r\n\"b\": 1.0, \"a\": [10.50, 1e2, -0, 0e999999999999] }\n":            `{"a":[10.5,100,0,0],"b":1}`,
		`{"n":[9007199254740992,1e21,1e-7,0.1,5e-324,1E+23]}`:                      `{"n":[9007199254740992,1e+21,1e-7,0.1,5e-324,1e+23]}`,
		`{"s":"\u00e9\/\u000a\u001F<\u2028"}`:                                      "{\"s\":\"é/\\n\\u001f<\u2028\"}",
		`{"n":[9007199254740993,-99999999999999999999,1e19,9.007199254740993e15]}`: `{"n":[9007199254740993,-99999999999999999999,10000000000000000000,9007199254740993]}`,
		// Keys sort by UTF-16 code unit, which puts an emoji before U+FB33.
		`{"\ufb33":1,"\ud83d\ude00":2}`: "{\"😀\":2,\"\ufb33\":1}",
		`{"amount":1,"Amount":2}`:       `{"Amount":2,"amount":1}`,
		nested(64):                      nested(64),
	} {
		input := []byte(given)
		got, err := binding.Canonical(input)
		if err != nil || string(got) != want {
			t.Errorf("Canonical(%s) = %s, %v; want %s", given, got, err, want)
		}
		if string(input) != given {
			t.Errorf("Canonical changed its input to %s", input)
		}
	}
}

func TestHashIsSHA256OfTheCanonicalForm(t *testing.T) {
	const ofEmptyObject = "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"
	if got, err := binding.Hash([]byte(" { } ")); got != ofEmptyObject || err != nil {
		t.Errorf("Hash = %s, %v", got, err)
	}
}

func TestRefusalsNameTheCauseAndPath(t *testing.T) {
	for _, c := range []struct{ args, cause, path string }{
		{`{"a":{"b":1,"\u0062":2}}`, "repeated key", `"/a/b"`},
		{"{\"a\":[\"x\xff\"]}", "invalid UTF-8", `"/a/0"`},
		{"{\"a\":\"\xed\xa0\x80\"}", "invalid UTF-8", `"/a"`},
		{"{\"a\":{\"\xc3\":1}}", "invalid UTF-8", `"/a"`},
		{`{"a":"\ud800"}`, "lone surrogate", `"/a"`},
		{`{"a":"\udc00 and more"}`, "lone surrogate", `"/a"`},
		{`{"a":"\ud800\u0041"}`, "lone surrogate", `"/a"`},
		{`{"id":100000000000000000001}`, "would change", `"/id"`},
		{`{"id":9007199254740992.5}`, "would change", `"/id"`},
		{`{"a":[0,1e400]}`, "would change", `"/a/1"`},
		{`{"a":1e-400}`, "would change", `"/a"`},
		{`{"a":1e999999999}`, "would change", `"/a"`},
		{`{"a":1e-99999999999999999999999}`, "would change", `"/a"`},
		{`{"a":333333333.33333329}`, "would change", `"/a"`},
		{`{"a":0.` + strings.Repeat("3", 200_000) + `}`, "would change", `"/a"`},
		{`{"\u001b[2J":1e400}`, "would change", `"/\x1b[2J"`},
		{nested(65), "64 levels", `"/a/a`},
		{`{"a":"` + strings.Repeat("x", 256<<10) + `"}`, "256 KiB", ""},
		{`{"a":[` + strings.Repeat("1e20,", 20_000) + `1]}`, "256 KiB", ""},
		{`[1]`, "not a JSON object", ""},
		{`null`, "not a JSON object", ""},
		{" ", "empty", ""},
		{`{} {}`, "more text follows", ""},
		{`{"a":NaN}`, "not valid JSON", `"/a"`},
		{`{"a":1`, "not valid JSON", ""},
	} {
		_, err := binding.Hash([]byte(c.args))
		if err == nil || !strings.Contains(err.Error(), c.cause) || !strings.Contains(err.Error(), c.path) || len(err.Error()) > 500 {
			t.Errorf("Hash(%.60q): %.600v; want %q at %s", c.args, err, c.cause, c.path)
		}
	}
}

func TestAHeldCallKeepsItsOrderAndHashesWithoutIt(t *testing.T) {
	const sent, sorted = `{"sort": {"year": -1.0, "author": 1}, "a": "\u00e9"}`, `{"a":"é","sort":{"author":1,"year":-1}}`
	call, err := binding.Call{Tool: "find", Args: []byte(sent)}.Bind()
	if err != nil || string(call.Args) != `{"sort":{"year":-1,"author":1},"a":"é"}` || call.ArgsHash != binding.HashCanonical([]byte(sorted)) {
		t.Fatalf("%+v, %v", call, err)
	}
	first, _ := call.Arguments()
	if second, _ := call.Arguments(); first != second {
		t.Error("the arguments were decoded again")
	}
}

func TestToolNames(t *testing.T) {
	for name, want := range map[string]bool{
		"refund": true, "read:docs": true, "read mower status": true, "mcp__files__write": true, "查询订单": true,
		"": false, " a": false, "a  b": false, "a*": false, "a\nb": false, "a\u202eb": false, "a\u00a0b": false, "a\xff": false, strings.Repeat("a", 129): false,
	} {
		if binding.ValidTool(name) != want {
			t.Errorf("ValidTool(%q) is not %t", name, want)
		}
	}
}
