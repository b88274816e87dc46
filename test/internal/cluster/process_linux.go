package cluster

import (
	"os"
	"syscall"
)

// A group of its own keeps Ctrl-C from the child, so that we stop things in order, and gathers its plugins.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

func killDescendants(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // Usually there are none.
}
