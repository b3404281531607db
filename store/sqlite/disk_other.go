//go:build !linux

package sqlite

import "os"

// allocate takes blocks for a file.
func allocate(file *os.File, size int64) error {
	_, err := file.Write(make([]byte, size))
	return err
}
