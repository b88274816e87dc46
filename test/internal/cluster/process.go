package cluster

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const stopTimeout = 20 * time.Second

// Process is a child that does not outlive this program.
type Process struct {
	command *exec.Cmd
	logFile string
	exited  chan struct{}
}

// StartProcess starts the command with its output appended to logFile.
func StartProcess(command *exec.Cmd, logFile string) (*Process, error) {
	log, err := os.OpenFile(logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, cmp.Or(command.SysProcAttr, &syscall.SysProcAttr{})
	tieToParent(command.SysProcAttr)

	process := &Process{command: command, logFile: logFile, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux ties a child's death to the thread that started it, so that thread must stay.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		started <- err
		if err == nil {
			_ = command.Wait() // Err reports the outcome.
			killDescendants(command.Process)
			close(process.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return process, nil
}

// PID is the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Err is nil while the process runs. Afterwards it says how it ended, with the end of its log.
func (p *Process) Err() error {
	select {
	case <-p.exited:
	default:
		return nil
	}
	return fmt.Errorf("%s ended (%s):\n%s", filepath.Base(p.command.Path), p.command.ProcessState, Tail(p.logFile, 20))
}

// Tail returns the last lines of a log, or nothing if it cannot be read.
func Tail(logFile string, count int) string {
	log, _ := os.ReadFile(logFile)
	lines := strings.Split(string(log), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// Signal sends a signal, such as SIGSTOP to freeze the process.
func (p *Process) Signal(signal os.Signal) error { return p.command.Process.Signal(signal) }

// Stop asks the process to end and waits for it, killing it if it takes too long.
func (p *Process) Stop() {
	_ = p.Signal(syscall.SIGTERM) // It may have ended already.
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.Kill()
	}
}

// Kill ends the process at once and waits for it.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // It may have ended already.
	<-p.exited
}
