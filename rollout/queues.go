package rollout

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

type queue = workqueue.TypedRateLimitingInterface[cache.ObjectName]

// reconcileFunc returns when to come back, if at all. An error means after a back-off, or then if that is sooner.
type reconcileFunc func(context.Context, cache.ObjectName) (time.Duration, error)

// queues gives each plugin a queue and workers of its own, so that one that hangs delays no other.
// Nothing runs until there is work for it.
type queues struct {
	workers   int
	reconcile reconcileFunc
	// started is closed once leading is set.
	started chan struct{}
	leading context.Context

	mu       sync.Mutex
	byPlugin map[string]queue
}

func newQueues(workers int, reconcile reconcileFunc) *queues {
	return &queues{workers: max(workers, 1), reconcile: reconcile, started: make(chan struct{}), byPlugin: map[string]queue{}}
}

func (q *queues) start(leading context.Context) {
	q.leading = leading
	close(q.started)
}

// add takes nil for a Rollout that has gone.
func (q *queues) add(rollout *unstructured.Unstructured, key cache.ObjectName) {
	var plugin string
	if rollout != nil {
		name, _, _ := unstructured.NestedString(rollout.Object, "spec", "resourcePlugin", "name")
		plugin = api.CanonicalPluginName(name)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.byPlugin[plugin] == nil {
		q.byPlugin[plugin] = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, 10*time.Second))
		for range q.workers {
			go q.work(q.byPlugin[plugin])
		}
	}
	q.byPlugin[plugin].Add(key)
}

func (q *queues) work(keys queue) {
	<-q.started
	context.AfterFunc(q.leading, keys.ShutDown)
	for {
		key, closed := keys.Get()
		if closed || q.leading.Err() != nil {
			return
		}
		after, err := q.reconcile(q.leading, key)
		if err != nil {
			keys.AddRateLimited(key)
		} else {
			keys.Forget(key)
		}
		if after > 0 {
			keys.AddAfter(key, after)
		}
		keys.Done(key)
	}
}
