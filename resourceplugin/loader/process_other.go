//go:build !linux

package loader

import "syscall"

// dieWithParent has no help from the kernel here. The plugin watches its parent instead.
func dieWithParent() *syscall.SysProcAttr { return nil }
