package faults_test

import (
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

// writesPerTerm is how many writes of one run make a leader due to go.
const writesPerTerm = 4

// election keeps two controllers running, and deposes the leader when asked: in turn by refusing to renew its lease,
// which leaves it working until it notices, and by SIGTERM.
type election struct {
	candidates []*controller
	due        atomic.Pointer[proxy]
	deposed    *controller
	handovers  int
}

func (e *election) step(t *testing.T) {
	for _, c := range e.candidates {
		leads := leaseHolder.Load() == c.proxy
		switch {
		case leads && e.deposed != c && e.due.Load() == c.proxy:
			e.deposed = c
			if e.handovers++; e.handovers%2 == 1 {
				c.proxy.refusesLeases.Store(true)
			} else {
				_ = c.Signal(syscall.SIGTERM) // It may have lost the lease and ended already.
			}
		case c.Err() != nil && !leads:
			c.proxy.refusesLeases.Store(false)
			e.due.CompareAndSwap(c.proxy, nil)
			if e.deposed == c {
				e.deposed = nil
			}
			assert.NoError(t, c.Restart())
		}
	}
}

// fault asks for a new leader whenever one has made a few of the run's writes. It may make one more, and
// is refused the rest, or a short run would end before its lease did.
func (e *election) fault() fault {
	var leader *proxy
	var writes int
	return fault{decide: func(c call, applied int) fate {
		if c.through != leader {
			leader, writes = c.through, 0
		}
		if c.isWrite && applied >= 0 {
			if writes++; writes >= writesPerTerm {
				e.due.Store(leader)
			}
			if writes > writesPerTerm+1 {
				return http.StatusServiceUnavailable
			}
		}
		return answered
	}}
}

func TestLeadershipPasses(t *testing.T) {
	// The whole suite keeps the API server so busy that leaders would lose their short leases at moments of their own.
	if !*everything {
		t.Parallel()
	}
	e := &election{}
	for range 2 {
		e.candidates = append(e.candidates, ownController(t, "elected", "--leader-elect=true",
			"--leader-election-lease-duration=4s", "--leader-election-renew-deadline=2s", "--leader-election-retry-period=300ms"))
	}
	t.Cleanup(func() { t.Logf("the leader was deposed %d times", e.handovers) })
	repeat(t, func() { e.step(t) })

	sampled := sample(sampler(t), scenarios, 1)[0]
	forEachScenario(t, len(scenarios), func(runs *subtests, s *scenario, clean *outcome) {
		if !*everything && s != sampled {
			return
		}
		runs.run("handover", func(t *testing.T) {
			r := newRun(t, e.fault(), e.candidates...)
			s.play(r)
			r.mustEndLike(clean)
			writes := r.writes()
			assert.True(t, slices.ContainsFunc(writes, func(w write) bool { return w.through != writes[0].through }), "one leader made every write")
			assert.Empty(t, slices.DeleteFunc(writes, func(w write) bool { return w.byLeader }), "a controller wrote while the other led")
		})
	})
}
