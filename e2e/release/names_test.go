package release

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

const module = "github.com/argseal/argseal/"

func TestPromisedGoNamesAreKept(t *testing.T) {
	t.Parallel()
	shown, declared := shownNames(t), regexp.MustCompile(`^(?:method \(.*?\)|\w+) (?:\w+\.)?(\w+)`)
	// What an earlier release's manual showed stays promised.
	promised := strings.Split(read(t, testdata(t, "promises", "go.txt")), "\n")
	var lines []string
	for _, pkg := range publicPackages(t) {
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, line := range declarations(object) {
					full := strings.TrimPrefix(pkg.Path(), module) + ": " + line
					if shown[declared.FindStringSubmatch(line)[1]] || slices.Contains(promised, full) {
						lines = append(lines, full)
					}
				}
			}
		}
	}
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "internal/") }); i >= 0 {
		t.Errorf("a promise names an internal type: %s", lines[i])
	}
	wantKept(t, "go.txt", lines)
}

// shownNames returns the words of the manual's code, and of the examples that it points to.
func shownNames(t *testing.T) map[string]bool {
	shown, word, code := map[string]bool{}, regexp.MustCompile(`\w+`), regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/guides/*.md", "examples/*/*.go", "client/example*_test.go"} {
		files, err := filepath.Glob(filepath.Join(testbed.Root(t), pattern))
		must(t, err)
		for _, file := range files {
			text := read(t, file)
			if strings.HasSuffix(file, ".md") {
				text = strings.Join(code.FindAllString(text, -1), " ")
			}
			for _, name := range word.FindAllString(text, -1) {
				shown[name] = true
			}
		}
	}
	return shown
}

// disclaims reports whether a package's opening comment says that it is not promised.
func disclaims(t *testing.T, path string) bool {
	files, err := filepath.Glob(filepath.Join(testbed.Root(t), strings.TrimPrefix(path, module), "*.go"))
	must(t, err)
	return slices.ContainsFunc(files, func(file string) bool {
		opening, _, _ := strings.Cut(read(t, file), "\npackage ")
		return strings.HasPrefix(opening, "// Package ") && strings.Contains(strings.ReplaceAll(opening, "\n// ", " "), "not promised")
	})
}

// publicPackages reads the compiler's own account of each package that outsiders can
// import, but for those that say they are not promised.
func publicPackages(t *testing.T) (packages []*types.Package) {
	list := func(args ...string) []string {
		cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
		cmd.Dir = testbed.Root(t)
		return strings.FieldsFunc(succeed(t, cmd), func(r rune) bool { return r == '\n' })
	}
	paths := slices.DeleteFunc(list("-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./..."), func(path string) bool {
		return strings.Contains(path+"/", "/internal/") || strings.Contains(path, "/cmd/") || disclaims(t, path)
	})
	files := list(append([]string{"-export", "-f", "{{.Export}}"}, paths...)...)
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[slices.Index(paths, path)])
	})
	for _, path := range paths {
		pkg, err := compiled.Import(path)
		must(t, err)
		packages = append(packages, pkg)
	}
	return packages
}

func declarations(object types.Object) []string {
	name, spell := object.Name(), speller(object.Pkg())
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", name, spell(object.Type()), object.Val().ExactString())}
	case *types.Func:
		return []string{"func " + name + strings.TrimPrefix(spell(object.Type()), "func")}
	case *types.TypeName:
		return typeDeclarations(object)
	}
	return []string{"var " + name + " " + spell(object.Type())}
}

// typeDeclarations gives each field and method a line, since more may be added.
// An interface is one line, since another method would break whoever implements it.
func typeDeclarations(object *types.TypeName) []string {
	name, spell := object.Name(), speller(object.Pkg())
	lines := []string{"type " + name + " " + spell(object.Type().Underlying())}
	if fields, ok := object.Type().Underlying().(*types.Struct); ok {
		lines[0] = "type " + name + " struct"
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Exported() {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("field %s.%s %s %s", name, field.Name(), spell(field.Type()), fields.Tag(i))))
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if f := method.Obj().(*types.Func); f.Exported() {
			lines = append(lines, fmt.Sprintf("method (%s) %s%s", spell(f.Signature().Recv().Type()), f.Name(), strings.TrimPrefix(spell(f.Type()), "func")))
		}
	}
	return lines
}

// speller writes types with whole import paths, since a new major version of a
// dependency is another type, and without the names of a function's own parameters.
func speller(from *types.Package) func(types.Type) string {
	qualify := func(pkg *types.Package) string {
		if pkg == from {
			return ""
		}
		return strings.TrimPrefix(pkg.Path(), module)
	}
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
		}
		return types.NewTuple(vars...)
	}
	return func(typ types.Type) string {
		if f, ok := typ.(*types.Signature); ok && f.TypeParams() == nil {
			typ = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
		}
		return types.TypeString(typ, qualify)
	}
}
