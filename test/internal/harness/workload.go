package harness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

var workloadResources = map[string]schema.GroupVersionResource{
	"StatefulSet": appsv1.SchemeGroupVersion.WithResource("statefulsets"),
	"DaemonSet":   appsv1.SchemeGroupVersion.WithResource("daemonsets"),
}

// Workload is a StatefulSet or DaemonSet in the test's namespace.
type Workload struct {
	Kind, Name string
	h          *H
}

// Workload refers to a workload that is made some other way, and need not exist yet.
func (h *H) Workload(kind, name string) *Workload { return &Workload{Kind: kind, Name: name, h: h} }

func podTemplate(name string) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}, corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:v1"}}},
	}
}

// StatefulSet creates a set labelled app=<name>, whose container "app" runs app:v1, and waits for its pods to be
// ready unless the edits give it another image.
func (h *H) StatefulSet(name string, replicas int32, edits ...func(*appsv1.StatefulSet)) *Workload {
	h.T.Helper()
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: name}}
	set.Spec.Replicas, set.Spec.ServiceName = &replicas, name+"-headless"
	set.Spec.Selector, set.Spec.Template = podTemplate(name)
	for _, edit := range edits {
		edit(set)
	}
	_, err := h.Kube.AppsV1().StatefulSets(h.Namespace).Create(h.Ctx, set, metav1.CreateOptions{})
	require.NoError(h.T, err)
	return h.Workload("StatefulSet", name).started(set.Spec.Template, int(replicas))
}

// Parallel is an edit that makes a StatefulSet's pods start together.
func Parallel(set *appsv1.StatefulSet) { set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement }

// WithClaims is an edit that gives each pod of a StatefulSet a volume claim, data-<pod>.
func WithClaims(set *appsv1.StatefulSet) {
	set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "data"},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	})
}

// DaemonSet is like StatefulSet. It runs on the test's own nodes, which are first added to if there are fewer
// than asked for.
func (h *H) DaemonSet(name string, nodes int, edits ...func(*appsv1.DaemonSet)) *Workload {
	h.T.Helper()
	have := len(h.Nodes())
	h.AddNodes(nodes - have)
	daemon := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: name}}
	daemon.Spec.Selector, daemon.Spec.Template = podTemplate(name)
	h.OnOwnNodes(&daemon.Spec.Template.Spec)
	for _, edit := range edits {
		edit(daemon)
	}
	_, err := h.Kube.AppsV1().DaemonSets(h.Namespace).Create(h.Ctx, daemon, metav1.CreateOptions{})
	require.NoError(h.T, err)
	return h.Workload("DaemonSet", name).started(daemon.Spec.Template, nodes)
}

func (w *Workload) started(template corev1.PodTemplateSpec, pods int) *Workload {
	w.h.T.Helper()
	if template.Spec.Containers[0].Image == "app:v1" {
		w.h.Eventually(func() error {
			if ready := w.Count()["v1"]; ready < pods {
				return fmt.Errorf("%s has %d of %d pods ready: %s", w.Name, ready, pods, w.Versions())
			}
			return nil
		})
	}
	return w
}

// StatefulSet reads the workload.
func (w *Workload) StatefulSet() *appsv1.StatefulSet {
	w.h.T.Helper()
	set, err := w.h.Kube.AppsV1().StatefulSets(w.h.Namespace).Get(w.h.Ctx, w.Name, metav1.GetOptions{})
	require.NoError(w.h.T, err)
	return set
}

// DaemonSet reads the workload.
func (w *Workload) DaemonSet() *appsv1.DaemonSet {
	w.h.T.Helper()
	daemon, err := w.h.Kube.AppsV1().DaemonSets(w.h.Namespace).Get(w.h.Ctx, w.Name, metav1.GetOptions{})
	require.NoError(w.h.T, err)
	return daemon
}

// Patch sends a merge patch, written as YAML or JSON.
func (w *Workload) Patch(patch string) {
	w.h.T.Helper()
	w.h.Patch(workloadResources[w.Kind], w.Name, patch)
}

// Scale sets a StatefulSet's replicas.
func (w *Workload) Scale(replicas int) {
	w.h.T.Helper()
	w.Patch(fmt.Sprintf("spec: {replicas: %d}", replicas))
}

// SetImage puts the first container on app:<version>. See the kubelet package for versions that are broken.
func (w *Workload) SetImage(version string) {
	w.h.T.Helper()
	w.h.patch(workloadResources[w.Kind], w.Name, types.JSONPatchType, imagePatch(version))
}

func imagePatch(version string) []byte {
	return fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":%q}]`, "app:"+version)
}

// Pods returns the workload's pods by ordinal or node.
func (w *Workload) Pods() []corev1.Pod {
	w.h.T.Helper()
	pods := slices.DeleteFunc(w.h.Pods(), func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return owner == nil || owner.Kind != w.Kind || owner.Name != w.Name
	})
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return compareNumbered(guarantee.Slot(&a), guarantee.Slot(&b)) })
	return pods
}

// compareNumbered puts db-9 before db-10.
func compareNumbered(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// Version is the tag of a pod's first image, followed by "!" unless the pod is ready and not terminating.
func Version(pod corev1.Pod) string {
	image := pod.Spec.Containers[0].Image
	version := image[strings.LastIndex(image, ":")+1:]
	if pod.DeletionTimestamp != nil || !kubelet.HasCondition(&pod.Status, corev1.PodReady) {
		version += "!"
	}
	return version
}

// Versions lists each pod's Version by ordinal or node, as in "v1 v1 v2!".
func (w *Workload) Versions() string {
	w.h.T.Helper()
	var versions []string
	for _, pod := range w.Pods() {
		versions = append(versions, Version(pod))
	}
	return strings.Join(versions, " ")
}

// Count says how many pods have each Version.
func (w *Workload) Count() map[string]int {
	w.h.T.Helper()
	count := map[string]int{}
	for _, pod := range w.Pods() {
		count[Version(pod)]++
	}
	return count
}

// WaitVersions waits until Versions gives this.
func (w *Workload) WaitVersions(want string) {
	w.h.T.Helper()
	w.h.Eventually(func() error { return Equal("pods of "+w.Name, w.Versions(), want) })
}

// StaysVersions requires Versions to give this throughout the duration.
func (w *Workload) StaysVersions(want string, duration time.Duration) {
	w.h.T.Helper()
	w.h.Stays(duration, func() error { return Equal("pods of "+w.Name, w.Versions(), want) })
}

// WaitCount waits until Count gives this.
func (w *Workload) WaitCount(want map[string]int) {
	w.h.T.Helper()
	want = maps.Clone(want)
	maps.DeleteFunc(want, func(_ string, count int) bool { return count == 0 })
	w.h.Eventually(func() error { return Equal("pods of "+w.Name, fmt.Sprint(w.Count()), fmt.Sprint(want)) })
}

// Restarts says how often each pod has been replaced, by pod name or, for a DaemonSet, by node. Pods that never
// were are absent.
func (w *Workload) Restarts() map[string]int {
	w.h.T.Helper()
	restarts := map[string]int{}
	maps.Copy(restarts, guarantee.Check(w.h.History()).Restarts[w.Name])
	return restarts
}
