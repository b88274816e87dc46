package loader

import "syscall"

// dieWithParent has the kernel end the process, even a frozen one, when the controller is killed.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
