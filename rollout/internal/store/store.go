// Package store reads and writes one Rollout. It uses the dynamic client, because upstream's typed one would drop our
// fields. Every write fails if the Rollout has changed since it was read, so that no promote or abort is overwritten.
package store

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/dynamic"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
)

// Store remembers the latest version that it has read or written, since the cache may be behind that.
// Only Newest and ReadLiveNext may be called while a pass is using it.
type Store struct {
	Client dynamic.ResourceInterface
	// Rollout is that version. If Unreadable is set, it lacks most of its spec.
	Rollout    *api.Rollout
	Unreadable error

	object atomic.Pointer[rawrollout.Rollout]
	// mayBeBehind says that a write may have gone through which neither the store nor the cache shows.
	mayBeBehind atomic.Bool
}

// ReadLiveNext makes the next Load ask the API server.
func (s *Store) ReadLiveNext() { s.mayBeBehind.Store(true) }

// Newest returns the cached Rollout, or a later version if the store has seen one.
func (s *Store) Newest(cached *rawrollout.Rollout) *rawrollout.Rollout {
	if known := s.object.Load(); known != nil && watch.IsOlder(cached, known) {
		return known
	}
	return cached
}

// Load begins a pass. It reports false if the cached plugin Rollout turns out to have gone.
func (s *Store) Load(ctx context.Context, cached *rawrollout.Rollout) (bool, error) {
	object := s.Newest(cached)
	if s.mayBeBehind.Swap(false) {
		var err error
		if object, err = asRaw(s.Client.Get(ctx, cached.Name, metav1.GetOptions{})); err != nil {
			s.ReadLiveNext()
			return false, utilerrors.FilterOut(err, apierrors.IsNotFound)
		}
	}
	if object.UID != cached.UID || !object.IsPluginRollout() {
		s.ReadLiveNext()
		return false, nil
	}
	err := s.remember(object)
	return err == nil, err
}

// Unload ends a pass. The next decodes the Rollout again, so thousands at rest need not keep a second copy each.
func (s *Store) Unload() { s.Rollout = nil }

func (s *Store) remember(object *rawrollout.Rollout) (err error) {
	s.object.Store(object)
	if s.Rollout, s.Unreadable = object.Decode(); s.Unreadable != nil {
		// Enough is read to report the fault, to abort, and to release the workload.
		s.Rollout, err = object.WithBlockOnly().Decode()
	}
	return err
}

func asRaw(answer *unstructured.Unstructured, err error) (*rawrollout.Rollout, error) {
	if err != nil {
		return nil, err
	}
	answer.SetManagedFields(nil)
	return rawrollout.FromUnstructured(answer)
}

func (s *Store) wrote(answer *unstructured.Unstructured, err error) error {
	object, err := asRaw(answer, err)
	if err != nil {
		// Someone else has written, or the write went through and its reply was lost.
		s.ReadLiveNext()
		return fmt.Errorf("writing the Rollout: %w", err)
	}
	return s.remember(object)
}

// WriteStatus stores the status of next, and nothing else of it.
func (s *Store) WriteStatus(ctx context.Context, next *api.Rollout) error {
	// The stored strategy says under which field some of the status goes.
	next.Spec.Strategy = s.Rollout.Spec.Strategy
	status, err := next.StatusObject()
	if err != nil {
		return err
	}
	object, err := s.object.Load().Unstructured()
	if err != nil {
		return err
	}
	object.Object["status"] = status
	return s.wrote(s.Client.UpdateStatus(ctx, object, metav1.UpdateOptions{FieldManager: api.FieldManager}))
}

// Patch is a merge patch for all that we write outside the status.
type Patch struct {
	Metadata Metadata `json:"metadata"`
	Spec     Spec     `json:"spec,omitzero"`
}

// Metadata is part of a Patch. The store fills in the ResourceVersion.
type Metadata struct {
	ResourceVersion string             `json:"resourceVersion"`
	Annotations     mergepatch.Strings `json:"annotations,omitempty"`
	Finalizers      *[]string          `json:"finalizers,omitempty"`
}

// Spec is part of a Patch.
type Spec struct {
	Replicas int32 `json:"replicas"`
}

// Patch sends a patch.
func (s *Store) Patch(ctx context.Context, patch Patch) error {
	patch.Metadata.ResourceVersion = s.Rollout.ResourceVersion
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return s.wrote(s.Client.Patch(ctx, s.Rollout.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: api.FieldManager}))
}
