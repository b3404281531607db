package gateway

import "syscall"

// hideFromChildren closes this process's entries in /proc, its first
// environment among them, to other processes of the same user.
func hideFromChildren() {
	// It is a second line of defence, so a sandbox that forbids it is no reason to stop.
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0)
}
