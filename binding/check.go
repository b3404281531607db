package binding

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// check returns the first reason to refuse args.
func check(args []byte) error {
	// The decoder reads a bytes.Buffer in place.
	d := jsontext.NewDecoder(bytes.NewBuffer(args))
	first, err := d.ReadToken()
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("the arguments are empty; give one JSON object, or {} for none")
	case err != nil:
		return explain(args, err)
	case first.Kind() != '{':
		return errors.New(`the arguments are not a JSON object; write them like {"name": value}`)
	}
	for d.StackDepth() > 0 {
		if err := checkNext(args, d); err != nil {
			return err
		}
	}
	if len(bytes.TrimLeft(args[d.InputOffset():], " \t\r\n")) > 0 {
		return fmt.Errorf("more text follows the arguments, after byte %d; give one JSON object only", d.InputOffset())
	}
	return nil
}

func checkNext(args []byte, d *jsontext.Decoder) error {
	if d.PeekKind() == '0' {
		number, err := d.ReadValue()
		if err != nil {
			return explain(args, err)
		}
		if !survives(number) {
			return fmt.Errorf("the number %s at %s would change in the canonical form, which holds 64-bit floats; send it as a string",
				clip(string(number)), path(d.StackPointer()))
		}
		return nil
	}
	if _, err := d.ReadToken(); err != nil {
		return explain(args, err)
	}
	if d.StackDepth() > maxDepth {
		return fmt.Errorf("the arguments nest deeper than %d levels at %s; flatten them", maxDepth, path(d.StackPointer()))
	}
	return nil
}

// explain puts a decoder's error in the words of the contract.
func explain(args []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	at := path(syntax.JSONPointer)
	char, size := utf8.DecodeRune(args[min(syntax.ByteOffset, int64(len(args))):])
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("the arguments have a repeated key at %s; keep one of the duplicates", at)
	case char == utf8.RuneError && size == 1:
		return fmt.Errorf("the arguments have invalid UTF-8 at %s (byte %d); encode them as UTF-8", at, syntax.ByteOffset)
	case strings.Contains(syntax.Err.Error(), "surrogate"):
		return fmt.Errorf("the arguments have a lone surrogate at %s (byte %d); send the whole character or leave it out", at, syntax.ByteOffset)
	}
	return fmt.Errorf("the arguments are not valid JSON at %s (byte %d): %w", at, syntax.ByteOffset, syntax.Err)
}

// path quotes a pointer, because its keys are the caller's text and errors reach terminals.
func path(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the top level"
	}
	return fmt.Sprintf("%q", clip(string(pointer)))
}

func clip(text string) string {
	const most = 200
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
