package hook

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// proseKeys hold text that a tool writes or only shows, and so may mention any path.
var proseKeys = []string{"content", "contents", "old_string", "new_string", "new_source", "instruction", "description", "plan"}

// maxResolved bounds how many words of one call are followed through symbolic links.
const maxResolved = 2000

// names returns the first of some paths that the call's arguments name, or "".
// It reads words, and cannot know what a command will compute or search.
func (e *event) names(protected []string) string {
	if len(protected) == 0 {
		return ""
	}
	// With no home folder, no word can stand for it.
	home, _ := os.UserHomeDir()
	unquote := strings.NewReplacer(`\ `, " ", `"`, "", "'", "")
	expand := strings.NewReplacer("~/", home+"/", "$HOME/", home+"/", "${HOME}/", home+"/")
	var texts, paths []string
	for _, text := range e.texts() {
		text = expand.Replace(unquote.Replace(text))
		texts = append(texts, strings.ToLower(text))
		for _, word := range append([]string{text}, strings.FieldsFunc(text, partsWords)...) {
			if !filepath.IsAbs(word) {
				word = filepath.Join(e.Folder, word)
			}
			if paths = append(paths, filepath.Clean(word)); len(paths) < 2*maxResolved {
				paths = append(paths, resolved(word))
			}
		}
	}
	for _, path := range protected {
		for _, form := range []string{strings.ToLower(path), strings.ToLower(resolved(path))} {
			// A path with a space in it is no one word.
			spelt := func(text string) bool { return strings.Contains(form, " ") && strings.Contains(text, form) }
			// Letter case is ignored, as the usual file systems of macOS and Windows do.
			inside := func(named string) bool {
				return strings.HasPrefix(strings.ToLower(named)+string(filepath.Separator), form+string(filepath.Separator))
			}
			if slices.ContainsFunc(texts, spelt) || slices.ContainsFunc(paths, inside) {
				return path
			}
		}
	}
	return ""
}

func partsWords(r rune) bool { return strings.ContainsRune(" \t\r\n;|&<>()=,@`", r) }

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// texts returns the strings in the call's arguments that could name a file.
func (e *event) texts() (texts []string) {
	decoder := jsontext.NewDecoder(bytes.NewReader(e.Input), jsontext.AllowInvalidUTF8(true))
	for {
		container, count := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		switch isKey := container == '{' && count%2 == 0; {
		case err != nil:
			return texts
		case token.Kind() != '"':
		case !isKey:
			texts = append(texts, token.String())
		case slices.Contains(proseKeys, token.String()):
			_ = decoder.SkipValue()
		}
	}
}
