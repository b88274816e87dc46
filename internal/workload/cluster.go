// Package workload is what the StatefulSet and DaemonSet plugins share: taking and releasing the hold,
// revisions, owning a workload, and removing pods.
package workload

import (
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

	removed *removals
	// done holds what we have done that a cache may not show yet.
	done *utilcache.Expiring
	// templates holds decoded ControllerRevisions, which never change.
	templates *lru.Cache
}

// Cached returns a Cluster that reads from the source.
func Cached(kube kubernetes.Interface, source watch.Source) *Cluster {
	return &Cluster{Kube: kube, Source: source, removed: &removals{}, done: utilcache.NewExpiring(), templates: lru.New(4096)}
}

// Live returns a Cluster that reads from the API server every time.
func Live(kube kubernetes.Interface) *Cluster {
	return Cached(kube, watch.Source{Kube: kube})
}

// rereadLimit is the most pods that are listed afresh before each removal. Beyond it the lists would grow
// with the square of the workload, so its own status vouches for the cache instead.
const rereadLimit = 50

// PodSourceBeforeRemoval says where to read a workload's pods for the last look before taking one, and
// whether that is the cache.
func (c *Cluster) PodSourceBeforeRemoval(pods int) (watch.Source, bool) {
	if pods > rereadLimit {
		return c.Source, true
	}
	return c.Source.Live(), false
}
