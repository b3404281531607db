package policy

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// paths are the places under args that a rule names. To has(args.force), a lone
// key Force is absent, yet many JSON decoders give it to the tool as force.
type paths [][]string

func pathsOf(tree *ast.AST) (found paths) {
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if path, ok := pathOf(e); ok && len(path) > 0 && !slices.ContainsFunc(found, func(old []string) bool { return slices.Equal(old, path) }) {
			found = append(found, path)
		}
	}))
	return found
}

func pathOf(e ast.Expr) (path []string, underArgs bool) {
	switch e.Kind() {
	case ast.IdentKind:
		return nil, e.AsIdent() == "args"
	case ast.SelectKind:
		path, underArgs = pathOf(e.AsSelect().Operand())
		return append(path, e.AsSelect().FieldName()), underArgs
	case ast.CallKind:
		switch operands := e.AsCall().Args(); e.AsCall().FunctionName() {
		case operators.Index, operators.OptIndex, operators.OptSelect:
			return step(operands[0], operands[1])
		case operators.In:
			return step(operands[1], operands[0])
		}
	}
	return nil, false
}

func step(object, key ast.Expr) (path []string, underArgs bool) {
	name, isText := key.AsLiteral().(types.String)
	path, underArgs = pathOf(object)
	return append(path, string(name)), underArgs && isText
}

// misspelt returns an error if args lack one of the paths, but have it in other letter case.
func (p paths) misspelt(args map[string]any) error {
	for _, path := range p {
		object, name := args, path[len(path)-1]
		for _, key := range path[:len(path)-1] {
			object, _ = object[key].(map[string]any)
		}
		if _, present := object[name]; present {
			continue
		}
		for key := range object {
			if strings.EqualFold(key, name) {
				return fmt.Errorf("the argument %s differs from %s only in letter case", key, name)
			}
		}
	}
	return nil
}
