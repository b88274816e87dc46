package faults_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// waves lets one restart serve many runs. Each run is cut off at its own write. Once all are, the controller is killed
// and the next one finds every run as a crash at that write would have left it.
type waves struct {
	controller *controller

	mutex sync.Mutex
	// revived is closed for each run when its controller has been restarted.
	revived  map[*run]chan struct{}
	restarts int
}

func (w *waves) join(r *run) <-chan struct{} {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.revived[r] = make(chan struct{})
	r.T.Cleanup(func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		delete(w.revived, r)
	})
	return w.revived[r]
}

func (w *waves) restartIfAllAreCut(t *testing.T) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.revived) == 0 {
		return
	}
	for r := range w.revived {
		if !r.cut.Load() {
			return
		}
	}
	assert.NoError(t, w.controller.Err())
	w.controller.Kill()
	for r, revived := range w.revived {
		r.cut.Store(false)
		close(revived)
	}
	assert.NoError(t, w.controller.Restart())
	w.restarts++
}

// repeat calls step until the test ends.
func repeat(t *testing.T, step func()) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(pollInterval) {
			step()
		}
	})
}

func TestCrashAfterEachWrite(t *testing.T) {
	t.Parallel()
	w := &waves{controller: ownController(t, "crashing"), revived: map[*run]chan struct{}{}}
	t.Cleanup(func() { t.Logf("the controller was killed %d times", w.restarts) })
	repeat(t, func() { w.restartIfAllAreCut(t) })

	forEachScenario(t, 20, func(runs *subtests, s *scenario, clean *outcome) {
		points := make([]int, clean.writes)
		for i := range points {
			points[i] = i + 1
		}
		for _, n := range runsOf(runs.t, s, points) {
			runs.run(fmt.Sprintf("%02d", n), func(t *testing.T) { crashAfter(t, w, s, n) })
		}
	})
}

func crashAfter(t *testing.T, w *waves, s *scenario, n int) {
	r := newRun(t, fault{decide: func(_ call, applied int) fate {
		if applied == n-1 {
			return lastWords
		}
		return answered
	}}, w.controller)
	revived := w.join(r)
	s.play(r)
	for before := -1; r.count() < n && r.count() != before; time.Sleep(quiet) {
		before = r.count()
	}
	if r.count() < n {
		// Runs differ by a few status writes.
		t.Logf("crashing after the last write, number %d", r.count())
		r.cut.Store(true)
	}
	<-revived
	r.mustEndLike(s.clean)
}
