//go:build linux

package nodes

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// searchPath is that of nodes and containers. BusyBox stands in for the tools that no package brought.
const searchPath = "PATH=/usr/sbin:/usr/bin:/usr/busybox"

var linksIntoUsr = []string{"bin", "sbin", "lib", "lib64"}

// kubeletSettings are machine-wide, and a kubelet writes those that differ. It is shown plain files instead.
var kubeletSettings = map[string]string{
	"vm/overcommit_memory": "1", "vm/panic_on_oom": "0", "kernel/panic": "10", "kernel/panic_on_oops": "1",
	"kernel/keys/root_maxkeys": "1000000", "kernel/keys/root_maxbytes": "25000000",
}

// boot runs as the node's process 1, and returns only if it fails.
func (n *Node) boot() error {
	for _, step := range []func() error{n.enterCgroup, n.mountDisk, n.mountKernelFiles, n.enterDisk} {
		if err := step(); err != nil {
			return err
		}
	}
	var routes []string
	for index := range Count {
		if index != n.index {
			routes = append(routes, n.sandbox.node(index).route())
		}
	}
	return syscall.Exec("/bin/bash", append([]string{"bash", "-c", string(file("boot.sh")), "boot.sh"}, routes...), []string{
		searchPath, "NAME=" + n.Name(), "ADDRESS=" + n.Address(), "GATEWAY=" + BridgeAddress, "POD_RANGE=" + podRange,
	})
}

// enterCgroup makes the node's cgroup the root of all that it sees. The node's own programs go one level down,
// since in version 2 a cgroup has either processes or children with controllers.
func (n *Node) enterCgroup() error {
	top := n.sandbox.Cgroup.child(n.Name())
	programs := top.child("node")
	return errors.Join(top.create(), top.join(), unix.Unshare(unix.CLONE_NEWCGROUP), programs.create(), programs.join(), top.delegate())
}

func (n *Node) mountDisk() error {
	root, programs := n.disk(), n.sandbox.Programs
	return errors.Join(
		bind(root, root),
		bind(programs.Userland+"/usr", root+"/usr"), makeReadOnly(root+"/usr"),
		bind(programs.Kubernetes, root+"/opt/kubernetes"), makeReadOnly(root+"/opt/kubernetes"),
		mountNew("tmpfs", root+"/run", ""), mountNew("tmpfs", root+"/tmp", ""),
	)
}

// mountKernelFiles leaves writable only what belongs to the node's own network and cgroup.
func (n *Node) mountKernelFiles() error {
	root := n.disk()
	settings := root + "/proc/sys"
	failures := []error{
		bind("/dev", root+"/dev"), makeReadOnly(root + "/dev"),
		mountNew("sysfs", root+"/sys", ""), makeReadOnly(root + "/sys"), n.sandbox.Cgroup.mount(root),
		mountNew("proc", root+"/proc", ""),
		bind(settings+"/net", settings+"/net"), bind(settings, settings), makeReadOnly(settings),
	}
	for name, value := range kubeletSettings {
		standIn := filepath.Join(root, "run", strings.ReplaceAll(name, "/", "."))
		failures = append(failures, write(standIn, value+"\n"), bind(standIn, filepath.Join(settings, name)))
	}
	return errors.Join(failures...)
}

// enterDisk takes the machine's own files out of the node's sight.
func (n *Node) enterDisk() error {
	for _, step := range []func() error{
		func() error { return os.Chdir(n.disk()) },
		func() error { return unix.PivotRoot(".", ".") },
		func() error { return unix.Unmount(".", unix.MNT_DETACH) },
		func() error { return os.Chdir("/") },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return errors.Join(mount("", "/", "", unix.MS_REC|unix.MS_SHARED, ""), unix.Sethostname([]byte(n.Name())))
}
