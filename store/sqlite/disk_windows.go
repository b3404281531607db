package sqlite

import "golang.org/x/sys/windows"

// freeBytes returns how much more this user can write to the disk of dir.
func freeBytes(dir string) (int64, error) {
	var free uint64
	path, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &free, nil, nil)
	}
	return int64(free), err
}
