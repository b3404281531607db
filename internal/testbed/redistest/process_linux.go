package redistest

import "syscall"

// endWithParent leaves no server behind when a test binary panics or times out.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
