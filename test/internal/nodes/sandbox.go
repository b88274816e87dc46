//go:build linux

// Package nodes runs real Kubernetes nodes on one machine, each with a kubelet, containerd and kube-proxy.
//
// The test program runs three times over, in roles that an environment variable tells apart:
//
//   - Outside, it fetches the programs, makes a cgroup, waits for the sandbox and removes the cgroup.
//   - In the sandbox, it is process 1 of new process, network and mount namespaces, and runs the control plane and the
//     tests. No route leads out, and its files are in memory. When it ends, the kernel ends and frees everything else.
//   - As a node, it is process 1 of namespaces inside the sandbox. It makes a root file system and becomes files/boot.sh.
package nodes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

const (
	roleVariable = "REAL_NODES_ROLE"
	// cgroupPrefix is followed by the id of the process outside.
	cgroupPrefix = "rollouts-nodes-"
	// scratch is in memory, and is seen only from the sandbox.
	scratch = "/run"
)

// Sandbox is the place in which the tests and their nodes run.
type Sandbox struct {
	Programs Programs
	Cgroup   cgroup
}

// role tells a copy of this program where it is. Node is nil for the sandbox itself.
type role struct {
	Sandbox Sandbox
	Node    *int
}

// command runs this program again in the role, as process 1 of new namespaces.
func (r role) command(ctx context.Context) (*exec.Cmd, error) {
	self, selfErr := os.Executable()
	encoded, encodeErr := json.Marshal(r)
	command := exec.CommandContext(ctx, self, os.Args[1:]...)
	command.Env = append(os.Environ(), roleVariable+"="+string(encoded))
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
	}
	return command, errors.Join(selfErr, encodeErr)
}

// Enter must be the first call of TestMain. It returns only in the copy of the program that is in the sandbox.
func Enter() Sandbox {
	// Namespaces, and the signal for a parent's death, belong to a thread.
	runtime.LockOSThread()
	encoded, isInside := os.LookupEnv(roleVariable)
	if !isInside || os.Getpid() != 1 {
		exit(superviseSandbox())
	}
	var r role
	err := json.Unmarshal([]byte(encoded), &r)
	if err == nil {
		// Without this, a new mount would also appear outside.
		err = mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	}
	if err == nil && r.Node != nil {
		err = r.Sandbox.node(*r.Node).boot()
	} else if err == nil {
		err = r.Sandbox.furnish()
	}
	if err != nil {
		exit(err)
	}
	return r.Sandbox
}

func exit(err error) {
	if err == nil {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

func superviseSandbox() error {
	parent, err := parentCgroup()
	if err != nil {
		return err
	}
	// Nobody may be left to read the output, and a write to a closed pipe must not end the program before it has tidied.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)
	defer stop()
	if err := removeAbandonedCgroups(parent); err != nil {
		return err
	}
	sandbox := Sandbox{Cgroup: parent.child(cgroupPrefix + strconv.Itoa(os.Getpid()))}
	if err = sandbox.run(ctx); ctx.Err() != nil {
		err = errors.New("interrupted: the nodes have been stopped")
	}
	return errors.Join(err, sandbox.Cgroup.remove())
}

// run fetches the programs, makes the cgroup and waits for the sandbox to end.
func (s Sandbox) run(ctx context.Context) (err error) {
	if s.Programs, err = FindPrograms(ctx); err != nil {
		return err
	}
	if err := cluster.Prepare(ctx); err != nil {
		return err
	}
	if err := errors.Join(s.Cgroup.create(), s.Cgroup.delegate(), s.Cgroup.prefer()); err != nil {
		return fmt.Errorf("real nodes need to make cgroups: %w", err)
	}
	command, err := role{Sandbox: s}.command(ctx)
	if err != nil {
		return err
	}
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	command.Env = append(command.Env, cluster.PreparedVariable+"=1")
	if err := command.Start(); err != nil {
		return fmt.Errorf("real nodes need to make namespaces: %w", err)
	}
	return command.Wait()
}

// removeAbandonedCgroups tidies after a run that was killed outright. The kernel has freed all else that it had.
func removeAbandonedCgroups(parent cgroup) error {
	var failures []error
	for hierarchy, dir := range parent {
		found, _ := filepath.Glob(filepath.Join(dir, cgroupPrefix+"*")) // The pattern is well formed.
		for _, path := range found {
			pid, err := strconv.Atoi(strings.TrimPrefix(filepath.Base(path), cgroupPrefix))
			if err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
				failures = append(failures, cgroup{hierarchy: path}.remove())
			}
		}
	}
	return errors.Join(failures...)
}

// furnish gives the new namespaces their files and their network.
func (s Sandbox) furnish() error {
	tests := s.Cgroup.child("tests")
	if err := errors.Join(tests.create(), tests.join(), mountNew("proc", "/proc", ""), mountNew("tmpfs", scratch, "")); err != nil {
		return err
	}
	// A proxy that the environment names is out of reach, and the API server is not on loopback, which would be exempt.
	if err := errors.Join(os.Setenv("TMPDIR", scratch), os.Setenv("NO_PROXY", "*"), os.Setenv("no_proxy", "*")); err != nil {
		return err
	}
	return s.createNetwork(context.Background())
}
