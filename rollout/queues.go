package rollout

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

type queue = workqueue.TypedRateLimitingInterface[cache.ObjectName]

// queues gives each plugin a queue and workers of its own, so that one that hangs holds up no other.
// Nothing runs until there is work for it.
type queues struct {
	workers int
	// work returns when to come back, if at all. An error means after a back-off, or then if that is sooner.
	work func(context.Context, cache.ObjectName) (time.Duration, error)

	// started is closed once leading is set.
	started chan struct{}
	leading context.Context

	mu       sync.Mutex
	byPlugin map[string]queue
}

func (q *queues) start(leading context.Context) {
	q.leading = leading
	close(q.started)
}

func (q *queues) add(plugin string, key cache.ObjectName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	lane := q.byPlugin[plugin]
	if lane == nil {
		lane = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, 10*time.Second))
		q.byPlugin[plugin] = lane
		for range max(q.workers, 1) {
			go q.serve(lane)
		}
	}
	lane.Add(key)
}

func (q *queues) serve(lane queue) {
	<-q.started
	ctx := q.leading
	context.AfterFunc(ctx, lane.ShutDown)
	for {
		key, closed := lane.Get()
		if closed || ctx.Err() != nil {
			return
		}
		after, err := q.work(ctx, key)
		if err != nil {
			lane.AddRateLimited(key)
		} else {
			lane.Forget(key)
		}
		if after > 0 {
			lane.AddAfter(key, after)
		}
		lane.Done(key)
	}
}
