package rollout

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

type queue = workqueue.TypedDelayingInterface[cache.ObjectName]

// reconcileFunc returns when to come back, if at all. An error means after a back-off, or then if that is sooner.
type reconcileFunc func(context.Context, cache.ObjectName) (time.Duration, error)

// lane identifies a queue with workers of its own. Each plugin has one, so that a plugin that hangs delays no other.
// It has a second for aborts, which then wait neither behind other Rollouts nor for a busy worker, and take no
// worker from the rest.
type lane struct {
	// plugin is empty for a Rollout that has gone or names no loaded plugin, so no input can add lanes without end.
	plugin   string
	aborting bool
}

// queues runs the passes of each lane. Nothing runs until there is work for it.
type queues struct {
	workers   int
	laneOf    func(cache.ObjectName) lane
	reconcile reconcileFunc
	backoff   workqueue.TypedRateLimiter[cache.ObjectName]
	// started is closed once leading is set.
	started chan struct{}
	leading context.Context

	mu     sync.Mutex
	byLane map[lane]queue
}

func newQueues(workers int, laneOf func(cache.ObjectName) lane, reconcile reconcileFunc) *queues {
	return &queues{
		workers: max(workers, 1), laneOf: laneOf, reconcile: reconcile, started: make(chan struct{}), byLane: map[lane]queue{},
		backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, 10*time.Second),
	}
}

func (q *queues) start(leading context.Context) {
	q.leading = leading
	close(q.started)
}

func (q *queues) add(key cache.ObjectName) { q.addAfter(key, 0) }

// addAfter uses the lane that the Rollout belongs in now, which need not be that of its last pass.
func (q *queues) addAfter(key cache.ObjectName, delay time.Duration) {
	lane := q.laneOf(key)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.byLane[lane] == nil {
		q.byLane[lane] = workqueue.NewTypedDelayingQueue[cache.ObjectName]()
		for range q.workers {
			go q.work(q.byLane[lane])
		}
	}
	q.byLane[lane].AddAfter(key, delay)
}

func (q *queues) work(keys queue) {
	<-q.started
	context.AfterFunc(q.leading, keys.ShutDown)
	for {
		key, closed := keys.Get()
		if closed || q.leading.Err() != nil {
			return
		}
		after, err := q.takeTurn(key)
		if err != nil {
			q.addAfter(key, q.backoff.When(key))
		} else {
			q.backoff.Forget(key)
		}
		if after > 0 {
			q.addAfter(key, after)
		}
		keys.Done(key)
	}
}

// passesPerTurn are enough to find that a step has ended, to store the next, and to act on that.
const passesPerTurn = 3

// takeTurn has passes that follow at once share a turn, since the next turn may be seconds in coming.
func (q *queues) takeTurn(key cache.ObjectName) (after time.Duration, err error) {
	for range passesPerTurn {
		if after, err = q.reconcile(q.leading, key); after != pass.AtOnce || err != nil || q.leading.Err() != nil {
			break
		}
	}
	return after, err
}
