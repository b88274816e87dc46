//go:build !linux

package cluster

import (
	"os"
	"syscall"
)

// Without a parent-death signal, children stay in our process group, where Ctrl-C reaches them.
func tieToParent(*syscall.SysProcAttr) {}

func killDescendants(*os.Process) {}
