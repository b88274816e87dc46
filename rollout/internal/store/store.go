// Package store reads and writes one Rollout. It sends and reads plain JSON, because upstream's typed client would drop
// our fields. Every write fails if the Rollout has changed since it was read, so that no promote or abort is overwritten.
package store

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
)

// Store remembers the latest version that it has read or written, since the cache may be behind that.
// Only Newest and ReadLiveNext may be called while a pass is using it.
type Store struct {
	// Client is that of upstream's API group.
	Client rest.Interface
	Name   cache.ObjectName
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
		if object, err = s.send(ctx, s.Client.Get()); err != nil {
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

// send makes a request about the Rollout, and returns the version that the API server answers with.
func (s *Store) send(ctx context.Context, request *rest.Request) (*rawrollout.Rollout, error) {
	result := request.Namespace(s.Name.Namespace).Resource(rollouts.RolloutPlural).Name(s.Name.Name).Do(ctx)
	// Only Error has the API server's own account of a failure.
	if answer, err := result.Raw(); err == nil {
		return rawrollout.Parse(answer)
	}
	return nil, result.Error()
}

func (s *Store) write(ctx context.Context, request *rest.Request) error {
	object, err := s.send(ctx, request.Param("fieldManager", api.FieldManager))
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
	body := s.object.Load().WithStatus(next.StatusJSON())
	return s.write(ctx, s.Client.Put().SubResource("status").SetHeader("Content-Type", runtime.ContentTypeJSON).Body(api.MustMarshal(body)))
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
	return s.write(ctx, s.Client.Patch(types.MergePatchType).Body(api.MustMarshal(patch)))
}

// DryRunStatusPatch returns the Rollout as a merge patch of its status would leave it, less the fields that the CRD lacks.
func (s *Store) DryRunStatusPatch(ctx context.Context, patch string) (*rawrollout.Rollout, error) {
	return s.send(ctx, s.Client.Patch(types.MergePatchType).SubResource("status").Body([]byte(patch)).
		Param("dryRun", metav1.DryRunAll).Param("fieldValidation", metav1.FieldValidationIgnore))
}
