package sqlite

import (
	"os"

	"golang.org/x/sys/unix"
)

// allocate takes blocks for a file without writing them.
func allocate(file *os.File, size int64) error { return unix.Fallocate(int(file.Fd()), 0, 0, size) }
