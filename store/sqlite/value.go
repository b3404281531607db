package sqlite

import (
	"github.com/ncruces/go-sqlite3"

	"github.com/argseal/argseal/store/internal/backend"
)

// arg is the value of a statement's parameter.
type arg struct {
	kind    sqlite3.Datatype
	integer int64
	text    string
	blob    []byte
}

func integer[T ~int | ~int64 | ~uint8](n T) arg { return arg{kind: sqlite3.INTEGER, integer: int64(n)} }

func text(s string) arg { return arg{kind: sqlite3.TEXT, text: s} }

// blob is never NULL: nil is stored as empty.
func blob(b []byte) arg { return arg{kind: sqlite3.BLOB, blob: backend.NotNil(b)} }

func (a *arg) bind(statement *sqlite3.Stmt, position int) error {
	switch a.kind {
	case sqlite3.INTEGER:
		return statement.BindInt64(position, a.integer)
	case sqlite3.TEXT:
		return statement.BindText(position, a.text)
	default:
		return statement.BindBlob(position, a.blob)
	}
}

// row is the current row of a query. Its methods return copies.
type row struct{ statement *sqlite3.Stmt }

func (r row) integer(column int) int64 { return r.statement.ColumnInt64(column) }

func (r row) text(column int) string { return r.statement.ColumnText(column) }

// blob is never nil: NULL reads as empty.
func (r row) blob(column int) []byte { return r.statement.ColumnBlob(column, []byte{}) }
