//go:build linux

package nodes

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"k8s.io/client-go/util/retry"
)

const cgroupRoot = "/sys/fs/cgroup"

// v2Controllers are those that a kubelet and runc cannot do without.
var v2Controllers = []string{"cpu", "memory", "pids"}

// cgroup is a control group, as its folder in each hierarchy. Version 2 has one hierarchy, whose name here is "".
type cgroup map[string]string

func (c cgroup) isV2() bool { return c[""] != "" }

func (c cgroup) version() string {
	if c.isV2() {
		return "v2"
	}
	return "v1"
}

// parentCgroup returns where this process can make a cgroup: its own, or in version 2, where a cgroup that has
// processes gives its children no controllers, the nearest above it that does.
func parentCgroup() (cgroup, error) {
	text, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	var mounted unix.Statfs_t
	if err := unix.Statfs(cgroupRoot, &mounted); err != nil {
		return nil, fmt.Errorf("real nodes need cgroups at %s: %w", cgroupRoot, err)
	}
	own := parseCgroups(string(text))
	if mounted.Type != unix.CGROUP2_SUPER_MAGIC {
		delete(own, "")
		return own, nil
	}
	dir, err := nearestDelegating(cgroupRoot, own[""])
	return cgroup{"": dir}, err
}

// parseCgroups reads lines such as "4:cpu,cpuacct:/some/path".
func parseCgroups(text string) cgroup {
	parsed := cgroup{}
	for line := range strings.Lines(text) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 {
			parsed[fields[1]] = filepath.Join(mountPoint(fields[1]), fields[2])
		}
	}
	return parsed
}

func mountPoint(hierarchy string) string {
	return filepath.Join(cgroupRoot, strings.TrimPrefix(hierarchy, "name="))
}

func nearestDelegating(root, dir string) (string, error) {
	for ; strings.HasPrefix(dir, root); dir = filepath.Dir(dir) {
		text, err := os.ReadFile(filepath.Join(dir, "cgroup.subtree_control"))
		if err != nil {
			return "", err
		}
		delegated := strings.Fields(string(text))
		if !slices.ContainsFunc(v2Controllers, func(needed string) bool { return !slices.Contains(delegated, needed) }) {
			return dir, nil
		}
	}
	return "", fmt.Errorf("real nodes need a cgroup above this process that has %s in its cgroup.subtree_control", strings.Join(v2Controllers, ", "))
}

func (c cgroup) child(name string) cgroup {
	child := cgroup{}
	for hierarchy, dir := range c {
		child[hierarchy] = filepath.Join(dir, name)
	}
	return child
}

func (c cgroup) create() error {
	for hierarchy, dir := range c {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if hierarchy != "cpuset" {
			continue
		}
		// A new cpuset has no processor and no memory, and so takes no process.
		for _, setting := range []string{"cpuset.cpus", "cpuset.mems"} {
			if err := copyFile(filepath.Join(filepath.Dir(dir), setting), filepath.Join(dir, setting)); err != nil {
				return err
			}
		}
	}
	return nil
}

// delegate gives the children of a version 2 cgroup its controllers. It must have no process of its own.
func (c cgroup) delegate() error {
	if !c.isV2() {
		return nil
	}
	text, err := os.ReadFile(filepath.Join(c[""], "cgroup.controllers"))
	if err != nil {
		return err
	}
	return write(filepath.Join(c[""], "cgroup.subtree_control"), "+"+strings.Join(strings.Fields(string(text)), " +"))
}

// prefer gives the cgroup four times the usual share of a busy processor, so that other work lengthens outages less.
func (c cgroup) prefer() error {
	for hierarchy, dir := range c {
		switch {
		case c.isV2():
			return write(filepath.Join(dir, "cpu.weight"), "400")
		case slices.Contains(strings.Split(hierarchy, ","), "cpu"):
			return write(filepath.Join(dir, "cpu.shares"), "4096")
		}
	}
	return nil
}

// join moves this process into the cgroup.
func (c cgroup) join() error {
	for _, dir := range c {
		if err := write(filepath.Join(dir, "cgroup.procs"), "0"); err != nil {
			return err
		}
	}
	return nil
}

// remove removes the cgroup and all below it. Its processes must have ended.
func (c cgroup) remove() error {
	var failures []error
	for _, top := range c {
		var dirs []string
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // It may never have been made.
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
		for _, dir := range slices.Backward(dirs) {
			// The kernel takes a moment to notice that a cgroup is empty.
			isBusy := func(err error) bool { return errors.Is(err, syscall.EBUSY) }
			failures = append(failures, retry.OnError(retry.DefaultBackoff, isBusy, func() error { return os.Remove(dir) }))
		}
	}
	return errors.Join(failures...)
}

// mount shows each hierarchy, from the root of this thread's cgroup namespace down, under a new root.
func (c cgroup) mount(root string) error {
	if c.isV2() {
		return mountNew("cgroup2", root+cgroupRoot, "")
	}
	failures := []error{mountNew("tmpfs", root+cgroupRoot, "")}
	for hierarchy := range c {
		options := hierarchy
		if strings.HasPrefix(hierarchy, "name=") {
			options = "none," + hierarchy
		}
		failures = append(failures, mountNew("cgroup", root+mountPoint(hierarchy), options))
	}
	return errors.Join(failures...)
}
