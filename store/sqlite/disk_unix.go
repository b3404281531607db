//go:build unix

package sqlite

import "golang.org/x/sys/unix"

// freeBytes returns how much more an ordinary user can write to the disk of dir.
func freeBytes(dir string) (int64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err //nolint:unconvert // The types differ between systems.
}
