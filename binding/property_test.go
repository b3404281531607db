package binding_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/big"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/argseal/argseal/binding"
)

// The seed is fixed unless -rapid.seed names another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "8785"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A value is a number, string, bool, nil, []any or object.
type (
	number struct{ digits, exponent int }
	member struct {
		key   string
		value any
	}
	object []member
)

func drawObject(t *rapid.T, depth int) (o object) {
	for _, key := range rapid.SliceOfNDistinct(rapid.String(), 1, 4, rapid.ID).Draw(t, "keys") {
		o = append(o, member{key, drawValue(t, depth)})
	}
	return o
}

func drawValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 3+2*min(depth, 1)).Draw(t, "kind"); kind {
	case 0:
		return number{rapid.IntRange(-1e14, 1e14).Draw(t, "digits"), rapid.IntRange(-30, 30).Draw(t, "exponent")}
	case 1:
		return rapid.String().Draw(t, "text")
	case 2:
		return rapid.Bool().Draw(t, "bool")
	case 4:
		return []any{drawValue(t, depth-1), drawValue(t, depth-1)}
	case 5:
		return drawObject(t, depth-1)
	}
	return nil
}

// spell writes a value in one of its many spellings.
func spell(t *rapid.T, value any) string {
	space := rapid.SampledFrom([]string{"", " ", "\r\n", "\t"}).Draw(t, "space")
	var parts []string
	switch value := value.(type) {
	case object:
		for _, m := range rapid.Permutation(value).Draw(t, "order") {
			parts = append(parts, spell(t, m.key)+space+":"+spell(t, m.value))
		}
		return space + "{" + strings.Join(parts, ","+space) + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, spell(t, item))
		}
		return "[" + strings.Join(parts, space+",") + "]"
	case number:
		return rapid.SampledFrom([]string{
			fmt.Sprintf("%de%d", value.digits, value.exponent),
			fmt.Sprintf("%d.000E%+03d", value.digits, value.exponent),
			exact(fmt.Sprintf("%de%d", value.digits, value.exponent)).FloatString(30),
		}).Draw(t, "spelling")
	case string:
		if rapid.Bool().Draw(t, "escaped") {
			for _, unit := range utf16.Encode([]rune(value)) {
				parts = append(parts, fmt.Sprintf(`\u%04X`, unit))
			}
			return `"` + strings.Join(parts, "") + `"`
		}
	}
	text, _ := json.Marshal(value)
	return space + string(text)
}

// change returns a value that differs in one place.
func change(t *rapid.T, value any) any {
	switch value := value.(type) {
	case object:
		changed, i := append(object{}, value...), rapid.IntRange(0, len(value)-1).Draw(t, "member")
		changed[i].value = change(t, changed[i].value)
		return changed
	case []any:
		return []any{value[0], change(t, value[1])}
	case number:
		return rapid.SampledFrom([]any{number{value.digits + 1, value.exponent}, spell(t, value)}).Draw(t, "other")
	case string:
		return value + rapid.SampledFrom([]string{" ", "\u200b", "\u0301", "\x00"}).Draw(t, "suffix")
	case bool:
		return !value
	}
	return false
}

func hash(t *rapid.T, value any) string {
	text := spell(t, value)
	sum, err := binding.Hash([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return sum
}

func TestRespellingNeverChangesTheHash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := drawObject(t, 3)
		if first, second := hash(t, args), hash(t, args); first != second {
			t.Fatal("two spellings have different hashes")
		}
	})
}

func TestChangingAValueAlwaysChangesTheHash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := drawObject(t, 3)
		if hash(t, args) == hash(t, change(t, args)) {
			t.Fatal("two different calls have one hash")
		}
	})
}

// exact returns nil for a number too large to work out.
func exact(text string) *big.Rat {
	value, _ := new(big.Rat).SetString(text)
	return value
}

func TestANumberIsAcceptedExactlyWhenItsValueIsKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?(0|[1-9][0-9]{0,21})(\.[0-9]{1,18})?(e-?(3[0-2][0-9]|[0-9]))?`).Draw(t, "number")
		float, _ := exact(text).Float64()
		shortest := exact(fmt.Sprint(float))
		whole := exact(text).IsInt() && len(new(big.Int).Abs(exact(text).Num()).String()) <= 20
		kept := whole || shortest != nil && shortest.Cmp(exact(text)) == 0
		if _, err := binding.Canonical([]byte(`{"n":` + text + `}`)); kept != (err == nil) {
			t.Fatalf("%s is kept: %t, but the error is %v", text, kept, err)
		}
	})
}

// FuzzCanonical checks that what is accepted means the same afterwards, to another decoder.
func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{`{"b":[1.0,1e2,-0.10],"a":"\u00e9"}`, `{"a":1,"a":2}`, `{"a":"\ud800"}`, `{"n":9007199254740993}`, `{"n":1e999999999}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, args []byte) {
		canonical, err := binding.Canonical(args)
		if err != nil {
			return
		}
		if again, err := binding.Canonical(canonical); err != nil || !bytes.Equal(again, canonical) {
			t.Fatalf("%s became %s, then %s, %v", args, canonical, again, err)
		}
		if standard := jsontext.Value(bytes.Clone(args)); binding.FitsFloats(args) && (standard.Canonicalize() != nil || !bytes.Equal(standard, canonical)) {
			t.Fatalf("%s became %s, but RFC 8785 gives %s", args, canonical, standard)
		}
		var before, after any
		if json.Unmarshal(args, &before) != nil || json.Unmarshal(canonical, &after) != nil || !reflect.DeepEqual(before, after) {
			t.Fatalf("%s became %s", args, canonical)
		}
	})
}
