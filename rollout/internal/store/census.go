package store

import (
	"context"
	"sync"
	"time"

	log "github.com/sirupsen/logrus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/pager"
)

// censusTimeout bounds how long first passes wait for the list.
const censusTimeout = 20 * time.Second

// Census has the version of every Rollout, from one consistent list that the first pass of this process makes. It shows
// which cached Rollouts lack no write of an earlier process. To read each again would take a minute for 2,000.
type Census struct {
	Client metadata.ResourceInterface
	// Selector is that of the cache.
	Selector string

	listed   sync.Once
	versions map[types.UID]string
}

// Confirms reports whether the list had this very version.
func (c *Census) Confirms(ctx context.Context, cached metav1.Object) bool {
	c.listed.Do(func() { c.versions = c.list(ctx) })
	version, found := c.versions[cached.GetUID()]
	return found && version == cached.GetResourceVersion()
}

// list returns as much as it could read.
func (c *Census) list(ctx context.Context) map[types.UID]string {
	ctx, cancel := context.WithTimeout(ctx, censusTimeout)
	defer cancel()
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return c.Client.List(ctx, options)
	})
	pages.PageBufferSize = 0
	versions := map[types.UID]string{}
	err := pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: c.Selector}, func(item runtime.Object) error {
		rollout := item.(*metav1.PartialObjectMetadata)
		versions[rollout.UID] = rollout.ResourceVersion
		return nil
	})
	if err != nil {
		log.WithError(err).Warn("Could not list the Rollouts, so each is read by itself")
	}
	return versions
}
