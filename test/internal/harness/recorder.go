package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
)

// recorder keeps every change to a namespace. One etcd numbers all writes, so resource versions order changes
// across kinds.
type recorder struct {
	mutex   sync.Mutex
	streams []*stream
	changes []guarantee.Change
	err     error
	// added holds the resources that the test has asked for.
	added sync.Map
}

// stream is the watch of one kind.
type stream struct {
	source *cache.ListWatch
	// position is the version of the last change received, and live holds the version of each object that exists.
	position uint64
	live     map[types.UID]uint64
}

func startRecorder(ctx context.Context, c *cluster.Cluster, namespace string) (*recorder, error) {
	r := &recorder{}
	core, apps, all := c.Kube.CoreV1().RESTClient(), c.Kube.AppsV1().RESTClient(), fields.Everything()
	for _, source := range []*cache.ListWatch{
		cache.NewListWatchFromClient(core, "nodes", "", all),
		cache.NewListWatchFromClient(core, "pods", namespace, all),
		cache.NewListWatchFromClient(core, "persistentvolumeclaims", namespace, all),
		cache.NewListWatchFromClient(apps, "statefulsets", namespace, all),
		cache.NewListWatchFromClient(apps, "daemonsets", namespace, all),
		cache.NewListWatchFromClient(c.Kube.DiscoveryV1().RESTClient(), "endpointslices", namespace, all),
		cache.NewListWatchFromClient(apps, "controllerrevisions", namespace, all),
		cache.NewListWatchFromClient(c.Kube.PolicyV1().RESTClient(), "poddisruptionbudgets", namespace, all),
		dynamicSource(c.Dynamic, v1alpha1.RolloutGVR, namespace),
		dynamicSource(c.Dynamic, v1alpha1.AnalysisRunGVR, namespace),
		dynamicSource(c.Dynamic, v1alpha1.ExperimentGVR, namespace),
	} {
		if err := r.follow(ctx, source); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// addResource follows one more resource, unless it already does.
func (r *recorder) addResource(ctx context.Context, c *cluster.Cluster, resource schema.GroupVersionResource, namespace string) error {
	if _, isFollowed := r.added.Load(resource); isFollowed {
		return nil
	}
	if err := r.follow(ctx, dynamicSource(c.Dynamic, resource, namespace)); err != nil {
		return err
	}
	r.added.Store(resource, true)
	return nil
}

func dynamicSource(client dynamic.Interface, resource schema.GroupVersionResource, namespace string) *cache.ListWatch {
	objects := client.Resource(resource).Namespace(namespace)
	return &cache.ListWatch{
		WatchFuncWithContext: objects.Watch,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return objects.List(ctx, options)
		},
	}
}

func version(object interface{ GetResourceVersion() string }) uint64 {
	number, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // etcd's versions are numbers.
	return number
}

func (s *stream) list(ctx context.Context) ([]runtime.Object, metav1.ListInterface, error) {
	list, err := s.source.ListWithContext(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, nil, err
	}
	objects, objectsErr := meta.ExtractList(list)
	metadata, metadataErr := meta.ListAccessor(list)
	return objects, metadata, errors.Join(objectsErr, metadataErr)
}

func (r *recorder) follow(ctx context.Context, source *cache.ListWatch) error {
	s := &stream{source: source}
	if err := r.start(ctx, s); err != nil {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.streams = append(r.streams, s)
	return nil
}

func (r *recorder) start(ctx context.Context, s *stream) error {
	objects, list, err := s.list(ctx)
	if err != nil {
		return err
	}
	r.mutex.Lock()
	s.live = map[types.UID]uint64{}
	r.mutex.Unlock()
	for _, object := range objects {
		r.add(s, watch.Event{Type: watch.Added, Object: object})
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), s.source)
	if err != nil {
		return err
	}
	_, isCustom := list.(*unstructured.UnstructuredList)
	go func() {
		for event := range watcher.ResultChan() {
			// Applying a CRD makes the API server forget its kind's past. A gap in any other kind is a failure.
			if isCustom && event.Type == watch.Error && r.start(ctx, s) == nil {
				return
			}
			r.add(s, event)
		}
	}()
	return nil
}

func (r *recorder) add(s *stream, event watch.Event) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	object, isObject := event.Object.(metav1.Object)
	if !isObject {
		r.err = fmt.Errorf("a watch broke: %v", event.Object)
		return
	}
	// The watcher reads only which fields the controller has written.
	object.SetManagedFields(slices.DeleteFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != api.FieldManager }))
	if raw, isRaw := object.(*unstructured.Unstructured); isRaw && raw.GetKind() == "Rollout" {
		// One that cannot be decoded is a test of bad input, and manages nothing.
		if rollout, err := api.FromUnstructured(raw); err == nil {
			rollout.ManagedFields = raw.GetManagedFields()
			object = rollout
		}
	}
	s.position, s.live[object.GetUID()] = max(s.position, version(object)), version(object)
	if event.Type == watch.Deleted {
		delete(s.live, object.GetUID())
	}
	r.changes = append(r.changes, guarantee.Change{Object: object, Deleted: event.Type == watch.Deleted, Seen: time.Now()})
}

// history returns, in order, every change up to the moment of the call.
func (r *recorder) history(ctx context.Context) ([]guarantee.Change, error) {
	r.mutex.Lock()
	streams := slices.Clone(r.streams)
	r.mutex.Unlock()
	var cutoff uint64
	for _, s := range streams {
		objects, list, err := s.list(ctx)
		if err != nil {
			return nil, err
		}
		cutoff = cmp.Or(cutoff, version(list))
		err = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, Timeout, true, func(context.Context) (bool, error) {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			return s.reached(objects, version(list)), r.err
		})
		if err != nil {
			return nil, fmt.Errorf("waiting for the watches to catch up: %w", err)
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	changes := slices.DeleteFunc(slices.Clone(r.changes), func(change guarantee.Change) bool { return version(change.Object) > cutoff })
	slices.SortStableFunc(changes, func(a, b guarantee.Change) int { return cmp.Compare(version(a.Object), version(b.Object)) })
	return changes, nil
}

// reached reports whether the stream has come as far as a list: it has passed it, or has the same objects.
func (s *stream) reached(listed []runtime.Object, at uint64) bool {
	return s.position >= at || (len(listed) == len(s.live) && !slices.ContainsFunc(listed, func(item runtime.Object) bool {
		object := item.(metav1.Object)
		return s.live[object.GetUID()] != version(object)
	}))
}
