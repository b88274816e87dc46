// Plugins read from caches, which may be behind. That is good enough for reporting and planning, but taking a
// pod because a stale cache shows the others as ready could take a second one down. So a move is confirmed first.
//
// With up to 50 pods, the pods are listed from the API server and the move is planned again. With more, those
// lists would grow with the square of the workload, so only the workload itself is read again. A ready pod is then
// taken only if the workload's status, which its own controller keeps from another cache, counts at least as
// many healthy pods as our cache shows, or a DaemonSet has room for the difference. An unready one is
// deleted only if it is unchanged (see Remove).
//
// Our own writes are the other cause of staleness. A Cluster remembers them until the cache has caught up.

package workload

import (
	"golang.org/x/sync/singleflight"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/lru"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

// Cluster is how the plugins reach Kubernetes. What it remembers only makes up for cache lag or saves work.
type Cluster struct {
	// Kube is for writes.
	Kube   kubernetes.Interface
	Source watch.Source

	// removed has the UIDs of the pods that we have removed, which a cache may still show running.
	removed *utilcache.Expiring
	// done has what we have done that a cache may not show yet.
	done *utilcache.Expiring
	// templates has decoded ControllerRevisions, which never change.
	templates   *lru.Cache
	budgetReads *singleflight.Group
}

// Live returns a Cluster that reads from the API server, until a plugin is given a cache with ReadFrom.
func Live(kube kubernetes.Interface) *Cluster {
	return &Cluster{
		Kube: kube, Source: watch.Source{Kube: kube},
		removed: utilcache.NewExpiring(), done: utilcache.NewExpiring(), templates: lru.New(4096), budgetReads: &singleflight.Group{},
	}
}

// ReadsFromCache reports whether what was read may be stale, so that a move must be confirmed.
func (c *Cluster) ReadsFromCache() bool { return c.Source.Hub != nil }

// rereadLimit is the most pods that are listed from the API server before each move.
const rereadLimit = 50

// PodSourceBeforeRemoval says where to read a workload's pods to confirm a move, and
// whether that is the cache.
func (c *Cluster) PodSourceBeforeRemoval(pods int) (watch.Source, bool) {
	if pods > rereadLimit {
		return c.Source, true
	}
	return c.Source.Live(), false
}
