package sqlite

import (
	"errors"
	"fmt"
	"time"

	"modernc.org/libc"
	_ "modernc.org/sqlite" // Its init prepares the library for some platforms.
	lib "modernc.org/sqlite/lib"
)

// conn is one connection, for one goroutine at a time. It calls the library
// itself, since database/sql and the driver cost more than most of our queries.
type conn struct {
	tls        *libc.TLS
	db         uintptr
	statements map[string]uintptr
}

// failure is an error of the library.
type failure struct {
	code    int32
	message string
}

func (f *failure) Error() string { return "embedded store: " + f.message }

func isBusy(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.code&0xff == lib.SQLITE_BUSY
}

func openConn(path string) (*conn, error) {
	name, err := libc.CString(path)
	if err != nil {
		return nil, err
	}
	c := &conn{tls: libc.NewTLS(), statements: map[string]uintptr{}}
	c.db, err = c.create(func(out uintptr) int32 {
		return lib.Xsqlite3_open_v2(c.tls, name, out, lib.SQLITE_OPEN_READWRITE|lib.SQLITE_OPEN_NOMUTEX, 0)
	})
	libc.Xfree(c.tls, name)
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.waitForLocks(lockWait)
	return c, nil
}

func (c *conn) waitForLocks(limit time.Duration) {
	lib.Xsqlite3_busy_timeout(c.tls, c.db, int32(limit.Milliseconds()))
}

// create calls a function that hands back a pointer through a parameter.
func (c *conn) create(call func(out uintptr) int32) (uintptr, error) {
	const size = 8
	out := c.tls.Alloc(size)
	defer c.tls.Free(size)
	err := c.check(call(out))
	return libc.AtomicLoadPUintptr(out), err
}

func (c *conn) check(code int32) error {
	switch {
	case code == lib.SQLITE_OK:
		return nil
	case c.db == 0:
		return &failure{code, libc.GoString(lib.Xsqlite3_errstr(c.tls, code))}
	}
	return &failure{code, libc.GoString(lib.Xsqlite3_errmsg(c.tls, c.db))}
}

func (c *conn) close() error {
	for _, statement := range c.statements {
		lib.Xsqlite3_finalize(c.tls, statement)
	}
	defer c.tls.Close()
	return c.check(lib.Xsqlite3_close(c.tls, c.db))
}

// script runs any number of statements, once.
func (c *conn) script(sql string) error {
	text, err := libc.CString(sql)
	if err != nil {
		return err
	}
	defer libc.Xfree(c.tls, text)
	return c.check(lib.Xsqlite3_exec(c.tls, c.db, text, 0, 0, 0))
}

func (c *conn) prepare(sql string) (uintptr, error) {
	if statement, ok := c.statements[sql]; ok {
		return statement, nil
	}
	text, err := libc.CString(sql)
	if err != nil {
		return 0, err
	}
	defer libc.Xfree(c.tls, text)
	statement, err := c.create(func(out uintptr) int32 {
		return lib.Xsqlite3_prepare_v3(c.tls, c.db, text, -1, lib.SQLITE_PREPARE_PERSISTENT, out, 0)
	})
	if err == nil {
		c.statements[sql] = statement
	}
	return statement, err
}

// exec runs one statement. sql must be a constant: it is prepared once and kept.
func (c *conn) exec(sql string, args ...arg) error { return c.query(sql, nil, args...) }

// query is exec that passes each row to visit, which must not run the same sql.
func (c *conn) query(sql string, visit func(row), args ...arg) error {
	statement, err := c.prepare(sql)
	if err != nil {
		return err
	}
	size := 1
	for i := range args {
		size += len(args[i].text) + len(args[i].blob)
	}
	memory := c.tls.Alloc(size)
	defer c.tls.Free(size)
	defer lib.Xsqlite3_reset(c.tls, statement)
	if err := c.bind(statement, memory, args); err != nil {
		return err
	}
	for {
		switch code := lib.Xsqlite3_step(c.tls, statement); {
		case code == lib.SQLITE_DONE:
			return nil
		case code != lib.SQLITE_ROW:
			return c.check(code)
		case visit != nil:
			visit(row{c.tls, statement})
		}
	}
}

// bind sets every parameter, so none can point at the memory of an earlier run.
func (c *conn) bind(statement, memory uintptr, args []arg) error {
	if want := lib.Xsqlite3_bind_parameter_count(c.tls, statement); int(want) != len(args) {
		return fmt.Errorf("a statement with %d parameters was given %d", want, len(args))
	}
	for i := range args {
		var code int32
		var size int
		switch a, position := &args[i], int32(i+1); a.kind {
		case lib.SQLITE_INTEGER:
			code = lib.Xsqlite3_bind_int64(c.tls, statement, position, a.integer)
		case lib.SQLITE_TEXT:
			size = copy(libc.GoBytes(memory, len(a.text)), a.text)
			code = lib.Xsqlite3_bind_text(c.tls, statement, position, memory, int32(size), 0)
		default:
			size = copy(libc.GoBytes(memory, len(a.blob)), a.blob)
			code = lib.Xsqlite3_bind_blob(c.tls, statement, position, memory, int32(size), 0)
		}
		if err := c.check(code); err != nil {
			return err
		}
		memory += uintptr(size)
	}
	return nil
}

// number runs a query for one integer, which is zero if there is no row.
func (c *conn) number(sql string, args ...arg) (n int64, err error) {
	err = c.query(sql, func(r row) { n = r.integer(0) }, args...)
	return n, err
}

// changed returns how many rows the last statement wrote.
func (c *conn) changed() int { return int(lib.Xsqlite3_changes(c.tls, c.db)) }

// inTransaction is false also after an error that made the library roll back.
func (c *conn) inTransaction() bool { return lib.Xsqlite3_get_autocommit(c.tls, c.db) == 0 }

func (c *conn) lastRowID() int64 { return lib.Xsqlite3_last_insert_rowid(c.tls, c.db) }
