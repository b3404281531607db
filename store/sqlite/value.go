package sqlite

import (
	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// arg is the value of a statement's parameter.
type arg struct {
	kind    int
	integer int64
	text    string
	blob    []byte
}

func integer[T ~int | ~int64 | ~uint8](n T) arg {
	return arg{kind: lib.SQLITE_INTEGER, integer: int64(n)}
}

func text(s string) arg { return arg{kind: lib.SQLITE_TEXT, text: s} }

// blob is never NULL: nil is stored as empty.
func blob(b []byte) arg { return arg{kind: lib.SQLITE_BLOB, blob: b} }

// row is the current row of a query. Its methods return copies.
type row struct {
	tls       *libc.TLS
	statement uintptr
}

func (r row) integer(column int32) int64 {
	return lib.Xsqlite3_column_int64(r.tls, r.statement, column)
}

func (r row) text(column int32) string { return string(r.borrow(column)) }

// blob is never nil: NULL reads as empty.
func (r row) blob(column int32) []byte { return append([]byte{}, r.borrow(column)...) }

func (r row) borrow(column int32) []byte {
	start := lib.Xsqlite3_column_blob(r.tls, r.statement, column)
	return libc.GoBytes(start, int(lib.Xsqlite3_column_bytes(r.tls, r.statement, column)))
}
