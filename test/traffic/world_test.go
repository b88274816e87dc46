package traffic

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/jsonpath"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// world is what a proxy would know at one resource version.
type world struct {
	t testing.TB
	// objects are the routers', by kind/name.
	objects map[string]*unstructured.Unstructured
	slices  map[string]*discoveryv1.EndpointSlice
	// pods keeps deleted ones too, since an EndpointSlice may still list them.
	pods map[types.UID]*corev1.Pod
}

func newWorld(t testing.TB) *world {
	return &world{t, map[string]*unstructured.Unstructured{}, map[string]*discoveryv1.EndpointSlice{}, map[types.UID]*corev1.Pod{}}
}

func (w *world) apply(change guarantee.Change) {
	switch object := change.Object.(type) {
	case *unstructured.Unstructured:
		key := object.GetKind() + "/" + object.GetName()
		if w.objects[key] = object; change.Deleted {
			delete(w.objects, key)
		}
	case *discoveryv1.EndpointSlice:
		if w.slices[object.Name] = object; change.Deleted {
			delete(w.slices, object.Name)
		}
	case *corev1.Pod:
		w.pods[object.UID] = object
	}
}

// find returns the values at a JSONPath in an object, which need not exist.
func find[T any](w *world, object, path string) []T {
	if w.objects[object] == nil {
		return nil
	}
	query := jsonpath.New(object).AllowMissingKeys(true)
	require.NoError(w.t, query.Parse("{"+path+"}"))
	results, err := query.FindResults(w.objects[object].Object)
	require.NoError(w.t, err)
	values := make([]T, len(results[0]))
	for i, result := range results[0] {
		text, err := json.Marshal(result.Interface())
		require.NoError(w.t, err)
		require.NoError(w.t, json.Unmarshal(text, &values[i]))
	}
	return values
}

func first[T any](w *world, object, path string) (value T) {
	if values := find[T](w, object, path); len(values) > 0 {
		return values[0]
	}
	return value
}

// recipients returns the ready endpoints that a share goes to.
func (w *world) recipients(to share) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, slice := range w.slices {
		if slice.Labels[discoveryv1.LabelServiceName] != to.service {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			pod := w.pods[endpoint.TargetRef.UID]
			if ptr.Deref(endpoint.Conditions.Ready, true) && labels.SelectorFromSet(to.labels).Matches(labels.Set(pod.Labels)) {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// nowhere stands for the recipients of a share that has none.
const nowhere = "nowhere"

// split says how much of a router's traffic each version gets, as in "v1=70 v2=30".
func (w *world) split(r router) string {
	weights := map[string]int{}
	for _, share := range r.shares(w) {
		var versions []string
		for _, pod := range w.recipients(share) {
			versions = append(versions, harness.Version(*pod))
		}
		if len(versions) == 0 {
			versions = []string{nowhere}
		}
		if slices.Sort(versions); share.weight > 0 {
			weights[strings.Join(slices.Compact(versions), "+")] += share.weight
		}
	}
	var parts []string
	for _, versions := range slices.Sorted(maps.Keys(weights)) {
		parts = append(parts, fmt.Sprintf("%s=%d", versions, weights[versions]))
	}
	return strings.Join(parts, " ")
}

// heaviestLoad is the largest weight that any one pod carries.
func (w *world) heaviestLoad(r router) float64 {
	loads := map[types.UID]float64{"": 0}
	for _, share := range r.shares(w) {
		pods := w.recipients(share)
		for _, pod := range pods {
			loads[pod.UID] += float64(share.weight) / float64(len(pods))
		}
	}
	return slices.Max(slices.Collect(maps.Values(loads)))
}
