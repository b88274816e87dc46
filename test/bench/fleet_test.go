package bench_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/workqueue"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// fleet is a workload that runs on a stage.
type fleet struct {
	*stage
	workload
	version int
	// stable is each workload's revision before the update that is under way.
	stable map[string]string
	// largestStatus is in bytes of JSON.
	largestStatus int
}

// deploy creates the workloads and their Rollouts, and waits until all are at rest.
func (s *stage) deploy(w workload) *fleet {
	f := &fleet{stage: s, workload: w, version: 1}
	require.NoError(s, s.cluster.CreateNamespace(s.Context(), w.namespace))
	if w.readsConfig {
		s.apply(w.namespace, configMap)
	}
	f.applyAll(w.yaml)
	if w.kind != ordinary {
		f.awaitAll(f.workloads(), func(object *unstructured.Unstructured) bool {
			return statusOf(object, "readyReplicas")+statusOf(object, "numberReady") == strconv.Itoa(w.pods)
		})
	}
	if w.asOne {
		f.apply(w.namespace, w.listRollout())
	} else if w.kind != ordinary && w.canary != "" {
		f.applyAll(w.pluginRollout)
	}
	f.awaitNewRevision()
	return f
}

// forEach works on several of the fleet's names at a time.
func (f *fleet) forEach(work func(name string) error) {
	names := f.names()
	errs := make([]error, len(names))
	workqueue.ParallelizeUntil(f.Context(), 8, len(names), func(i int) { errs[i] = work(names[i]) })
	require.NoError(f, cmp.Or(errs...))
}

func (f *fleet) applyAll(yaml func(name string) string) {
	f.forEach(func(name string) error {
		objects, err := manifests.Parse([]byte(yaml(name)))
		if err != nil {
			return err
		}
		return f.cluster.Apply(f.Context(), f.namespace, objects)
	})
}

func (f *fleet) client(resource schema.GroupVersionResource) dynamic.ResourceInterface {
	return f.cluster.Dynamic.Resource(resource).Namespace(f.namespace)
}

func (f *fleet) rollouts() dynamic.ResourceInterface { return f.client(v1alpha1.RolloutGVR) }

func (f *fleet) workloads() dynamic.ResourceInterface {
	if f.kind == ordinary {
		return f.rollouts()
	}
	return f.client(appsv1.SchemeGroupVersion.WithResource(f.resource()))
}

func statusOf(object *unstructured.Unstructured, field string) string {
	if value, found, _ := unstructured.NestedFieldNoCopy(object.Object, "status", field); found {
		return fmt.Sprint(value)
	}
	return ""
}

// awaitAll returns as soon as a watch has shown each of the fleet's objects passing the check.
func (f *fleet) awaitAll(client dynamic.ResourceInterface, check func(*unstructured.Unstructured) bool) {
	ctx, cancel := context.WithTimeout(f.Context(), timeout)
	defer cancel()
	pending := sets.New(f.names()...)
	note := func(object *unstructured.Unstructured) bool {
		switch passes := check(object); {
		case passes && f.asOne && object.GetKind() == ordinary:
			pending.Clear()
		case passes:
			pending.Delete(object.GetName())
		}
		return pending.Len() == 0
	}
	list, err := client.List(ctx, metav1.ListOptions{})
	require.NoError(f, err)
	for _, object := range list.Items {
		if note(&object) {
			return
		}
	}
	_, err = watchtools.Until(ctx, list.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: client.Watch}, func(event watch.Event) (bool, error) {
		if object, isObject := event.Object.(*unstructured.Unstructured); isObject {
			return note(object), nil
		}
		return false, fmt.Errorf("the watch broke: %v", event.Object)
	})
	require.NoError(f, err, "waiting for %v in %s", sets.List(pending), f.namespace)
}

// awaitNewRevision waits until each Rollout is Healthy on another revision. Without one, the StatefulSet must
// have finished its update, with every pod available.
func (f *fleet) awaitNewRevision() {
	client, now := f.rollouts(), map[string]string{}
	if f.canary == "" {
		client = f.workloads()
	}
	f.awaitAll(client, func(object *unstructured.Unstructured) bool {
		revision := statusOf(object, "stableRS")
		done := statusOf(object, "phase") == string(v1alpha1.RolloutPhaseHealthy) && revision == statusOf(object, "currentPodHash")
		if f.canary == "" {
			revision = statusOf(object, "currentRevision")
			done = statusOf(object, "availableReplicas") == strconv.Itoa(f.pods) && revision == statusOf(object, "updateRevision")
		}
		status, err := json.Marshal(object.Object["status"])
		require.NoError(f, err)
		f.largestStatus, now[object.GetName()] = max(f.largestStatus, len(status)), revision
		return done && revision != f.stable[object.GetName()]
	})
	f.stable = now
}

func (f *fleet) image() string { return fmt.Sprint("app:v", f.version) }

func (f *fleet) patchAll(client dynamic.ResourceInterface, patch string) {
	f.forEach(func(name string) error {
		_, err := client.Patch(f.Context(), name, types.JSONPatchType, []byte(patch), metav1.PatchOptions{})
		return err
	})
}

func (f *fleet) changeImage() {
	f.version++
	f.patchAll(f.workloads(), fmt.Sprintf(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":%q}]`, f.image()))
}

// update changes every workload's image at once, and measures until all are done.
func (f *fleet) update() cost {
	took := f.measure(f.namespace, func() {
		f.changeImage()
		f.awaitNewRevision()
	})
	f.requireUpdated()
	return took
}

// pause changes every workload's image, and waits until each Rollout has reached its pause.
func (f *fleet) pause() {
	f.changeImage()
	f.awaitAll(f.rollouts(), func(rollout *unstructured.Unstructured) bool {
		return statusOf(rollout, "phase") == string(v1alpha1.RolloutPhasePaused)
	})
}

func (f *fleet) abort(name string) {
	_, err := f.rollouts().Patch(f.Context(), name, types.MergePatchType, []byte(`{"status":{"abort":true}}`), metav1.PatchOptions{}, "status")
	require.NoError(f, err)
}

// awaitPods calls start once it is watching, and returns as soon as a pod, or a change of one, passes the check.
func (f *fleet) awaitPods(selector string, start func(), check func(*corev1.Pod) bool) {
	ctx, cancel := context.WithTimeout(f.Context(), timeout)
	defer cancel()
	pods := cache.NewFilteredListWatchFromClient(f.cluster.Kube.CoreV1().RESTClient(), "pods", f.namespace, func(options *metav1.ListOptions) {
		options.LabelSelector = selector
	})
	started := func(cache.Store) (bool, error) { start(); return false, nil }
	_, err := watchtools.UntilWithSync(ctx, pods, &corev1.Pod{}, started, func(event watch.Event) (bool, error) {
		return check(event.Object.(*corev1.Pod)), nil
	})
	require.NoError(f, err, "waiting for the pods in %s", f.namespace)
}

// requireUpdated keeps a controller from winning by calling itself Healthy early.
func (f *fleet) requireUpdated() {
	require.Equal(f, len(f.names())*f.pods, f.countUpdated(), "ready pods on %s", f.image())
}

func (f *fleet) countUpdated() (updated int) {
	pods, err := f.cluster.Kube.CoreV1().Pods(f.namespace).List(f.Context(), metav1.ListOptions{})
	require.NoError(f, err)
	for _, pod := range pods.Items {
		if f.isUpdated(&pod) {
			updated++
		}
	}
	return updated
}

func (f *fleet) isUpdated(pod *corev1.Pod) bool {
	return pod.Spec.Containers[0].Image == f.image() && pod.DeletionTimestamp == nil && kubelet.HasCondition(&pod.Status, corev1.PodReady)
}
