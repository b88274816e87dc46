package faults_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// walker is a user who acts at random, without waiting for one action to take effect before the next.
type walker struct {
	*run
	walkKind
	random *rand.Rand
	// versions are all that have been released, and version is the one in the template.
	versions []string
	version  string
	size     int
	// mends undo the mistakes that are in the Rollout.
	mends               []string
	hasBudget, hasQuota bool
	db                  *database.Database
	// recreatedUID is that of a workload which the controller may not have seen yet.
	recreatedUID types.UID
}

type action struct {
	name string
	// weight says how often the action is chosen.
	weight int
	do     func(*walker)
}

var actions = []action{
	{"new image", 3, func(w *walker) { w.release("") }},
	{"broken image", 1, func(w *walker) { w.release("-" + kubelet.ImageCrashLoop) }},
	{"crash loop", 1, func(w *walker) { w.release("-" + kubelet.ImageFlapping) }},
	{"revert", 1, func(w *walker) { w.setImage(pick(w, w.versions...)) }},
	{"scale or add a node", 2, func(w *walker) { w.resize(pick(w, 0, 1, 2, 3, 4, 4)) }},
	{"abort", 2, (*walker).abort},
	{"retry", 1, (*walker).retry},
	{"promote", 4, (*walker).promoteIfPaused},
	{"pause", 1, func(w *walker) { w.rollout.Patch("spec: {paused: true}") }},
	{"lose a pod", 1, (*walker).losePod},
	{"make a mistake", 1, (*walker).makeMistake},
	{"mend the mistakes", 2, (*walker).mend},
	{"edit the steps", 1, (*walker).editSteps},
	{"create the workload again", 1, (*walker).recreateWorkload},
	{"create the Rollout again", 1, (*walker).recreateRollout},
	{"add or remove a budget", 1, (*walker).toggleBudget},
	{"fill the quota", 1, func(w *walker) { w.hasQuota = true; w.fitQuota() }},
}

func pick[T any](w *walker, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// wander ends with the Rollout not paused.
func (w *walker) wander(actions []action) {
	for range walkLength {
		time.Sleep(time.Duration(w.random.Int64N(int64(2 * time.Second))))
		w.act(actions)
	}
	w.rollout.Patch("spec: {paused: false}")
}

func (w *walker) act(actions []action) {
	var weighted []int
	for i, action := range actions {
		weighted = append(weighted, slices.Repeat([]int{i}, action.weight)...)
	}
	action := actions[pick(w, weighted...)]
	w.note(action.name)
	action.do(w)
	if w.isDatabase && w.random.IntN(4) == 0 {
		w.elect()
	}
}

func (w *walker) elect() {
	choice := w.random.Int()
	if pods := w.Pods(); len(pods) > 0 {
		leader := guarantee.Slot(&pods[choice%len(pods)])
		w.note("elect " + leader)
		w.db.SetLeaders(leader)
	}
}

func isBroken(version string) bool { return strings.Contains(version, "-") }

func (w *walker) release(suffix string) { w.setImage(w.nextVersion(suffix)) }

func (w *walker) nextVersion(suffix string) string {
	w.versions = append(w.versions, fmt.Sprintf("v%d%s", len(w.versions)+1, suffix))
	return w.versions[len(w.versions)-1]
}

// setImage, like resize, keeps a broken image away from zero replicas, where no pod could show that it is broken.
func (w *walker) setImage(version string) {
	if w.size > 0 || !isBroken(version) {
		w.awaitWorkloadSeen()
		w.note("  " + version)
		w.version = version
		w.workload.SetImage(version)
	}
}

// awaitWorkloadSeen waits for the controller to see a workload that has been created again. One that has another template
// by then, and has lost its pods, is a new workload to the controller but the same one to the guarantee watcher.
func (w *walker) awaitWorkloadSeen() {
	if w.recreatedUID == "" {
		return
	}
	w.awaitRollout(func(rollout *api.Rollout) error {
		return harness.Equal("the workload has been seen", rollout.PluginStatus.WorkloadUID == string(w.recreatedUID) || rollout.Status.StableRS == "", true)
	})
	w.recreatedUID = ""
}

func (w *walker) resize(replicas int) {
	if w.workload.Kind == "DaemonSet" {
		w.size++
		w.fitQuota()
		w.AddNodes(1)
	} else if replicas > 0 || !isBroken(w.version) {
		w.note(fmt.Sprint("  ", replicas))
		w.size = replicas
		w.fitQuota()
		w.workload.Scale(replicas)
	}
}

// promoteIfPaused never skips a step that is under way, nor approves a crash loop before its first crash. Either
// would be the user's way of passing a broken image.
func (w *walker) promoteIfPaused() {
	looksGood := strings.HasSuffix(w.version, kubelet.ImageFlapping) && !strings.Contains(w.rollout.Get().Status.Message, "crashed")
	if ro := w.rollout.Get(); len(ro.Status.PauseConditions) > 0 && !looksGood {
		w.promote()
	} else if ro.Spec.Paused {
		w.rollout.Patch("spec: {paused: false}")
	}
}

func (w *walker) losePod() {
	choice := w.random.Int()
	if pods := w.Pods(); len(pods) > 0 {
		w.note("  " + pods[choice%len(pods)].Name)
		if err := w.Kube.CoreV1().Pods(w.Namespace).Delete(w.Ctx, pods[choice%len(pods)].Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			require.NoError(w.T, err)
		}
	}
}

func (w *walker) makeMistake() {
	type edit struct{ path, wrong, right string }
	mistakes := []edit{
		{"resourcePlugin: {config: {bogus: %s}}", "1", "null"},
		{"resourcePlugin: {config: {steadySeconds: %s}}", "soon", "null"},
		{"resourcePlugin: {workloadRef: {name: %s}}", "typo", name},
		{"strategy: {blueGreen: {previewService: %s}}", "missing", "preview"},
	}
	if w.blueGreen == "" {
		mistakes[len(mistakes)-1] = edit{"strategy: {canary: {analysis: %s}}", "{templates: [{templateName: missing}]}", "null"}
	}
	if w.oneWay {
		mistakes = append(mistakes, edit{"resourcePlugin: {config: {onAbort: %s}}", "hlod", "hold"})
	}
	mistake := pick(w, mistakes...)
	w.note("  " + fmt.Sprintf(mistake.path, mistake.wrong))
	w.rollout.Patch(fmt.Sprintf("spec: {"+mistake.path+"}", mistake.wrong))
	w.mends = append(w.mends, fmt.Sprintf("spec: {"+mistake.path+"}", mistake.right))
}

func (w *walker) mend() {
	for _, patch := range w.mends {
		w.rollout.Patch(patch)
	}
	w.mends = nil
}

func (w *walker) editSteps() {
	if steps := pick(w, walkSteps...); w.blueGreen == "" {
		w.note("  " + steps)
		w.rollout.Patch("spec: {strategy: {canary: {steps: " + steps + "}}}")
	}
}

// recreateWorkload leaves the pods running, and applies the user's manifest, which has nothing of ours in it.
func (w *walker) recreateWorkload() {
	workloads := w.Resource(appsv1.SchemeGroupVersion.WithResource(strings.ToLower(w.workload.Kind) + "s"))
	old, err := workloads.Get(w.Ctx, name, metav1.GetOptions{})
	require.NoError(w.T, err)
	_, err = workloads.Patch(w.Ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":["example.com/orphaning"]}}`), metav1.PatchOptions{})
	require.NoError(w.T, err)
	require.NoError(w.T, workloads.Delete(w.Ctx, name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}))
	w.orphanWhatWasMissed(workloads, old.GetUID())
	_, err = workloads.Patch(w.Ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	require.NoError(w.T, err)

	manifest := &unstructured.Unstructured{Object: map[string]any{"spec": old.Object["spec"]}}
	manifest.SetGroupVersionKind(old.GroupVersionKind())
	manifest.SetName(name)
	unstructured.RemoveNestedField(manifest.Object, "spec", "updateStrategy")
	w.await(func() error {
		created, err := workloads.Create(w.Ctx, manifest, metav1.CreateOptions{})
		if err == nil {
			w.recreatedUID = created.GetUID()
		}
		return err
	})
}

// orphanWhatWasMissed finishes the garbage collector's work. That goes by its cache, and would later delete a pod or a
// revision that the workload has only just adopted.
func (w *walker) orphanWhatWasMissed(workloads dynamic.ResourceInterface, workload types.UID) {
	w.await(func() error {
		object, err := workloads.Get(w.Ctx, name, metav1.GetOptions{})
		require.NoError(w.T, err)
		return harness.Equal("finalizers", len(object.GetFinalizers()), 1)
	})
	patch := fmt.Appendf(nil, `{"metadata":{"ownerReferences":[{"$patch":"delete","uid":%q}]}}`, workload)
	for _, resource := range []schema.GroupVersionResource{corev1.SchemeGroupVersion.WithResource("pods"), appsv1.SchemeGroupVersion.WithResource("controllerrevisions")} {
		list, err := w.Resource(resource).List(w.Ctx, metav1.ListOptions{})
		require.NoError(w.T, err)
		for _, object := range list.Items {
			if owner := metav1.GetControllerOf(&object); owner != nil && owner.UID == workload {
				w.note("  orphaning " + object.GetName())
				_, err := w.Resource(resource).Patch(w.Ctx, object.GetName(), types.StrategicMergePatchType, patch, metav1.PatchOptions{})
				require.True(w.T, err == nil || apierrors.IsNotFound(err), err)
			}
		}
	}
}

// recreateRollout mends it first, because a Rollout that has never been valid has nothing to abort with.
func (w *walker) recreateRollout() {
	w.mend()
	if w.size == 0 {
		// With no pod to show what ran before, the next Rollout would take a template that this one never saw as stable.
		w.awaitRollout(func(rollout *api.Rollout) error {
			return harness.Equal("the generation seen", rollout.Status.WorkloadObservedGeneration, fmt.Sprint(w.workload.StatefulSet().Generation))
		})
	}
	w.deleteRollout()
	w.applyRollout(w.config(), w.strategy())
	w.await(func() error { return harness.Equal("adopted", w.rollout.Get().Status.CurrentPodHash != "", true) })
}

func (w *walker) toggleBudget() {
	if w.hasBudget = !w.hasBudget; !w.hasBudget {
		require.NoError(w.T, w.Kube.PolicyV1().PodDisruptionBudgets(w.Namespace).Delete(w.Ctx, name, metav1.DeleteOptions{}))
		return
	}
	w.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: app}, spec: {minAvailable: 1, selector: {matchLabels: {app: app}}}}`)
}

// fitQuota allows exactly the pods that an update needs.
func (w *walker) fitQuota() {
	pods := w.size
	if w.blueGreen == "sideBySide" {
		pods *= 2
	}
	if w.hasQuota && w.workload.Kind == "StatefulSet" {
		// Kubernetes makes a missing pod before it removes those that were scaled away, and stops if that is refused.
		for _, pod := range w.workload.Pods() {
			if ordinal, _ := strconv.Atoi(pod.Labels[appsv1.PodIndexLabel]); ordinal >= w.size {
				pods++
			}
		}
	}
	if w.hasQuota {
		w.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: app}, spec: {hard: {%s: "%d"}}}`, corev1.ResourcePods, pods))
	}
}
