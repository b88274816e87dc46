package cluster

import (
	"os"
	"syscall"
)

// A group of its own keeps Ctrl-C from the child, so that we stop things in order, and gathers its plugins.
func tieToParent(attributes *syscall.SysProcAttr) {
	attributes.Pdeathsig, attributes.Setpgid = syscall.SIGKILL, true
}

func killDescendants(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // Usually there are none.
}
