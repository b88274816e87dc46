package loader

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	log "github.com/sirupsen/logrus"
)

const (
	// firstStartWait is how long workers wait for a plugin's first start. They never wait for a later one.
	firstStartWait  = 2 * time.Second
	minRestartDelay = 250 * time.Millisecond
	maxRestartDelay = 30 * time.Second
)

var (
	errStarting = errors.New("is starting")
	errClosed   = errors.New("was stopped with the controller")
)

// supervisor keeps one process of a program running, from first use until close.
type supervisor struct {
	program program
	ctx     context.Context
	cancel  context.CancelCauseFunc
	begin   sync.Once
	running sync.WaitGroup

	mutex sync.Mutex
	// process is nil when there is none to call, and fault then says why.
	process   *process
	fault     error
	hasWorked bool
}

func newSupervisor(program program) *supervisor {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &supervisor{program: program, ctx: ctx, cancel: cancel, fault: errStarting}
}

func (s *supervisor) prepare() error {
	s.begin.Do(func() {
		firstAttempt := make(chan struct{})
		s.running.Go(func() { s.keepRunning(sync.OnceFunc(func() { close(firstAttempt) })) })
		select {
		case <-firstAttempt:
		case <-time.After(firstStartWait):
		}
	})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.hasWorked || errors.Is(s.fault, errStarting) {
		return nil
	}
	return fmt.Errorf("from %s %w", s.program.location, s.fault)
}

func (s *supervisor) call(request request) (result, error) {
	s.mutex.Lock()
	process, fault := s.process, s.fault
	s.mutex.Unlock()
	if process == nil {
		return result{}, s.unavailable(fault)
	}
	reply, err := process.call(request)
	if err != nil && process.ctx.Err() != nil {
		err = s.unavailable(context.Cause(process.ctx))
	}
	return reply, err
}

func (s *supervisor) unavailable(fault error) error {
	if errors.Is(fault, errStarting) || errors.Is(fault, errClosed) {
		return fmt.Errorf("resource plugin %q %w", s.program.name, fault)
	}
	return fmt.Errorf("resource plugin %q is being restarted: it %w", s.program.name, fault)
}

func (s *supervisor) close() {
	s.cancel(errClosed)
	s.begin.Do(func() { s.setProcess(nil, errClosed) })
	s.running.Wait()
}

// keepRunning calls attempted after each attempt to start. It has its own loop because wait.Backoff's helpers neither
// reset the delay by the outcome nor tell what the next delay is.
func (s *supervisor) keepRunning(attempted func()) {
	// Linux sends the parent-death signal when the thread that started a process ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer s.setProcess(nil, errClosed)
	logger := log.WithField(logField, s.program.name)

	for delay := minRestartDelay; ; delay = min(2*delay, maxRestartDelay) {
		process, fault := s.program.start(s.ctx)
		s.setProcess(process, fault)
		attempted()
		if fault == nil {
			logger.WithField("pid", process.cmd.Process.Pid).Info("Resource plugin started")
			fault = process.wait()
			s.setProcess(nil, fault)
			process.stop()
			// One Rollout that crashes the plugin must not keep it from the others for long.
			if process.hasAnswered.Load() {
				delay = minRestartDelay
			}
		}
		if s.ctx.Err() != nil {
			return
		}
		logger.Errorf("Resource plugin %v; starting it again in %s", fault, delay)
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

func (s *supervisor) setProcess(process *process, fault error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.process, s.fault = process, fault
	s.hasWorked = s.hasWorked || process != nil
}
