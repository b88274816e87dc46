package bench_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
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
	for _, name := range w.names() {
		s.apply(w.namespace, w.yaml(name))
	}
	if w.kind != ordinary {
		f.awaitAll(f.workloads(), func(object *unstructured.Unstructured) bool {
			return statusOf(object, "readyReplicas")+statusOf(object, "numberReady") == strconv.Itoa(w.pods)
		})
	}
	if w.asOne {
		s.apply(w.namespace, w.listRollout())
	} else if w.kind != ordinary && w.canary != "" {
		for _, name := range w.names() {
			s.apply(w.namespace, w.pluginRollout(name))
		}
	}
	f.awaitNewRevision()
	return f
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
	names := f.names()
	workqueue.ParallelizeUntil(f.Context(), 8, len(names), func(i int) {
		_, err := client.Patch(f.Context(), names[i], types.JSONPatchType, []byte(patch), metav1.PatchOptions{})
		assert.NoError(f, err)
	})
}

func (f *fleet) changeImage() {
	f.version++
	f.patchAll(f.workloads(), fmt.Sprintf(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":%q}]`, f.image()))
}

// cost is what an update took.
type cost struct {
	seconds, cpuSeconds float64
	requests            requests
}

// update changes every workload's image at once, and measures until all are done. Requests and CPU are counted
// until the controller falls quiet.
func (f *fleet) update() cost {
	f.settle()
	cpu, start := f.cpuSeconds(), time.Now()
	f.changeImage()
	f.awaitNewRevision()
	c := cost{seconds: time.Since(start).Seconds()}
	f.requireUpdated()
	c.requests = f.settle()
	c.cpuSeconds = f.cpuSeconds() - cpu
	f.Logf("%s: %.2f s, %.2f CPU seconds; %s", f.namespace, c.seconds, c.cpuSeconds, c.requests)
	return c
}

// requireUpdated keeps a controller from winning by calling itself Healthy early.
func (f *fleet) requireUpdated() {
	pods, err := f.cluster.Kube.CoreV1().Pods(f.namespace).List(f.Context(), metav1.ListOptions{})
	require.NoError(f, err)
	updated := 0
	for _, pod := range pods.Items {
		if f.isUpdated(&pod) {
			updated++
		}
	}
	require.Equal(f, len(f.names())*f.pods, updated, "ready pods on %s", f.image())
}

func (f *fleet) isUpdated(pod *corev1.Pod) bool {
	return pod.Spec.Containers[0].Image == f.image() && pod.DeletionTimestamp == nil && kubelet.HasCondition(&pod.Status, corev1.PodReady)
}

// removeRollouts stops the controller, and keeps the next one from seeing this fleet's Rollouts.
func (f *fleet) removeRollouts() {
	f.stopController()
	f.patchAll(f.rollouts(), `[{"op":"add","path":"/metadata/finalizers","value":[]}]`)
	require.NoError(f, f.rollouts().DeleteCollection(f.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
}
