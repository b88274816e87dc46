package guarantee

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// story writes the history of a workload with four pods, whose Rollout has the steps 50%, pause, 75%.
type story struct {
	History
	kind    string
	now     time.Time
	rollout *api.Rollout
	pods    map[int]*corev1.Pod
	// meta, image, replicas, partition and policy describe the workload.
	meta      metav1.ObjectMeta
	image     string
	replicas  int32
	partition int32
	policy    appsv1.PodManagementPolicyType
}

func newStory(kind string) *story {
	s := &story{kind: kind, now: time.Unix(1e9, 0), pods: map[int]*corev1.Pod{}}
	s.DeletedByTest, s.Services = sets.New[types.UID](), sets.New("web")
	s.meta, s.replicas, s.partition = metav1.ObjectMeta{Name: "db", UID: "db"}, 4, 4
	for i := range 4 {
		s.record(kubelet.Node(s.node(i), "zone-a"))
	}
	s.setImage("v1")
	for i := range 4 {
		s.start(i, "v1")
	}
	s.rollout = &api.Rollout{
		Rollout: &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{UID: "rollout"}},
		Plugin:  &pluginapi.PluginSpec{WorkloadRef: &pluginapi.WorkloadRef{APIVersion: "apps/v1", Kind: kind, Name: "db"}},
	}
	s.rollout.Spec.Strategy.Canary = &v1alpha1.CanaryStrategy{Steps: []v1alpha1.CanaryStep{
		{SetWeight: ptr.To[int32](50)}, {Pause: &v1alpha1.RolloutPause{}}, {SetWeight: ptr.To[int32](75)},
	}}
	s.answer(func(r *api.Rollout) { r.Status.StableRS, r.Status.CurrentPodHash = "v1", "v1" })
	return s
}

func (s *story) node(i int) string { return "node-" + strconv.Itoa(i) }

func (s *story) wait(duration time.Duration) { s.now = s.now.Add(duration) }

func (s *story) record(object metav1.Object) {
	s.wait(time.Millisecond)
	s.Changes = append(s.Changes, Change{Object: object, Seen: s.now})
}

func (s *story) scale(replicas int32) {
	s.replicas = replicas
	s.writeWorkload()
}

// setImage also records a revision, whose hash is the image.
func (s *story) setImage(image string) {
	s.image = image
	s.writeWorkload()
	s.recordRevision(image, "")
}

func (s *story) recordRevision(hash, newerField string) {
	s.record(&appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{Name: "db-" + hash, OwnerReferences: []metav1.OwnerReference{{UID: s.meta.UID}}},
		Data:       runtime.RawExtension{Raw: fmt.Appendf(nil, `{"spec":{"template":{"spec":{%s"containers":[{"image":%q}]}}}}`, newerField, s.image)},
		Revision:   int64(len(s.Changes)),
	})
}

func (s *story) writeWorkload() {
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: s.image}}}}
	strategy := appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(s.partition)}}
	s.meta.Generation++
	if s.kind == "DaemonSet" {
		s.record(&appsv1.DaemonSet{ObjectMeta: s.meta, Spec: appsv1.DaemonSetSpec{Template: template}})
	} else {
		s.record(&appsv1.StatefulSet{ObjectMeta: s.meta, Spec: appsv1.StatefulSetSpec{Replicas: new(s.replicas), Template: template, UpdateStrategy: strategy, PodManagementPolicy: s.policy}})
	}
}

func (s *story) edit(change func(*api.Rollout)) {
	s.rollout = s.rollout.DeepCopy()
	s.rollout.Plugin = s.rollout.Plugin.DeepCopy()
	change(s.rollout)
	s.record(s.rollout)
}

// step has the controller put the update to v2 at a step, whether or not it may.
func (s *story) step(index int32) {
	if s.image != "v2" {
		s.setImage("v2")
	}
	s.answer(func(r *api.Rollout) { r.Status.CurrentPodHash, r.Status.CurrentStepIndex = "v2", &index })
}

// skipTo has the user put it there.
func (s *story) skipTo(index int32) {
	s.step(0)
	s.edit(func(r *api.Rollout) { r.Status.CurrentStepIndex = &index })
}

// answer is a write of the controller's, which also changes fields that no command does.
func (s *story) answer(change func(*api.Rollout)) {
	s.edit(func(r *api.Rollout) {
		change(r)
		r.Status.CurrentStepHash, r.PluginStatus.Target = conditions.ComputeStepHash(r.Rollout), s.now.String()
		r.Status.ObservedGeneration = strconv.FormatInt(r.Generation, 10)
		r.ManagedFields, r.PluginStatus.WorkloadUID = setByController("stableRS"), string(s.meta.UID)
	})
}

func setByController(field string) []metav1.ManagedFieldsEntry {
	return []metav1.ManagedFieldsEntry{{Manager: api.FieldManager, FieldsV1: &metav1.FieldsV1{Raw: fmt.Appendf(nil, `{"f:status":{"f:%s":{}}}`, field)}}}
}

func (s *story) editPod(i int, change func(*corev1.Pod)) {
	s.pods[i] = s.pods[i].DeepCopy()
	change(s.pods[i])
	s.record(s.pods[i])
}

func (s *story) setReady(i int, status corev1.ConditionStatus) {
	s.editPod(i, func(p *corev1.Pod) {
		p.Status.Phase = corev1.PodRunning
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.NewTime(s.now)}}
	})
}

func (s *story) create(i int, revision string) {
	s.pods[i] = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprint("db-", i), UID: types.UID(strconv.Itoa(len(s.Changes))), CreationTimestamp: metav1.NewTime(s.now),
			Labels:          map[string]string{appsv1.ControllerRevisionHashLabelKey: "db-" + revision},
			OwnerReferences: []metav1.OwnerReference{{Kind: s.kind, UID: s.meta.UID, Controller: ptr.To(true)}},
		},
		Spec: corev1.PodSpec{NodeName: s.node(i), Containers: []corev1.Container{{Image: revision}}},
	}
	s.record(s.pods[i])
}

func (s *story) start(i int, revision string) {
	s.create(i, revision)
	s.setReady(i, corev1.ConditionTrue)
}

func (s *story) take(i int) {
	s.editPod(i, func(p *corev1.Pod) { p.DeletionTimestamp = ptr.To(metav1.NewTime(s.now)) })
}

func (s *story) replace(revision string, pods ...int) {
	for _, i := range pods {
		s.take(i)
		s.editPod(i, func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded })
		s.start(i, revision)
	}
}

func (s *story) serve(pods ...int) {
	slice := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{discoveryv1.LabelServiceName: "web"}}}
	for _, i := range pods {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{TargetRef: &corev1.ObjectReference{UID: s.pods[i].UID}})
	}
	s.record(slice)
}

func (s *story) deleteClaim(labelsAtFirst, labelsAtLast map[string]string) {
	s.record(&corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{UID: "claim", Labels: labelsAtFirst}})
	s.record(&corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{UID: "claim", Labels: labelsAtLast, DeletionTimestamp: &metav1.Time{}}})
}

const set, daemon = "StatefulSet", "DaemonSet"

func both(first, second Rule) Rule {
	if first == "" {
		return second
	}
	return first + ", then " + second
}

// tale is a story that breaks exactly the rules that it names, each once.
type tale struct {
	name, kind string
	broken     Rule
	tell       func(*story)
}

func TestRules(t *testing.T) {
	ours := map[string]string{api.OwnerLabel: "uid"}
	budgetOfTwo := func(r *api.Rollout) { r.Spec.Strategy.Canary.MaxUnavailable = ptr.To(intstr.FromString("50%")) }
	judge(t, []tale{
		{"a whole update", set, "", func(s *story) {
			s.pauseAtHalf()
			s.edit(clearPause)
			s.step(2)
			s.replace("v2", 1)
			s.step(3)
			s.replace("v2", 0)
			s.answer(makeStable)
		}},
		{"a pod moves at rest", set, Held, func(s *story) { s.replace("v2", 3) }},
		{"a pod restarts at rest", set, Held, func(s *story) { s.replace("v1", 3) }},
		{"a pod is taken at rest and stays away", set, Held, func(s *story) { s.take(3) }},
		{"a restart was asked for", set, "", func(s *story) {
			s.edit(func(r *api.Rollout) { r.Spec.RestartAt = ptr.To(metav1.NewTime(s.now)) })
			s.replace("v1", 3, 2, 1, 0)
		}},
		{"the test deletes a pod", daemon, "", func(s *story) { s.DeletedByTest.Insert(s.pods[3].UID); s.replace("v2", 3) }},
		{"a scale-down", set, "", func(s *story) { s.scale(2); s.take(3); s.take(2) }},
		{"one pod more than the step", set, Counted, func(s *story) { s.step(0); s.replace("v2", 3, 2, 1) }},
		{"a retry starts counting again", daemon, Counted, func(s *story) {
			s.skipTo(3)
			s.edit(func(r *api.Rollout) { r.Status.Abort, r.Status.CurrentStepIndex = true, ptr.To[int32](0) })
			s.edit(func(r *api.Rollout) { r.Status.Abort = false })
			s.replace("v2", 3, 2, 1)
		}},
		{"two pods at once", set, Gentle, func(s *story) { s.step(0); s.take(3); s.take(2) }},
		{"two pods at once in a rollback", set, Gentle, func(s *story) {
			s.step(0)
			s.replace("v2", 3, 2)
			s.edit(func(r *api.Rollout) { r.Status.Abort = true })
			s.take(3)
			s.take(2)
		}},
		{"two pods within the budget", daemon, "", func(s *story) { s.edit(budgetOfTwo); s.skipTo(3); s.take(3); s.take(2) }},
		{"three pods beyond the budget", daemon, Gentle, func(s *story) { s.edit(budgetOfTwo); s.skipTo(3); s.take(3); s.take(2); s.take(1) }},
		{"a pod was broken before the update", set, Gentle, func(s *story) { s.setReady(0, corev1.ConditionFalse); s.step(0); s.take(3) }},
		{"a pod breaks in the same instant", set, "", func(s *story) { s.step(0); s.setReady(0, corev1.ConditionFalse); s.take(3) }},
		{"a pod broke a while ago", set, Gentle, func(s *story) {
			s.step(0)
			s.setReady(0, corev1.ConditionFalse)
			s.wait(2 * cacheLag)
			s.take(3)
		}},
		{"broken pods cost no budget", set, "", func(s *story) {
			s.step(0)
			s.replace("v2", 3, 2)
			s.setReady(2, corev1.ConditionFalse)
			s.setReady(3, corev1.ConditionFalse)
			s.wait(2 * cacheLag)
			s.take(2)
			s.take(3)
		}},
		{"minReadySeconds is cut short", set, Gentle, func(s *story) {
			s.wait(time.Minute)
			s.edit(func(r *api.Rollout) { r.Spec.MinReadySeconds = 30 })
			s.step(0)
			s.replace("v2", 3, 2)
		}},
		{"a Service's last pod is taken", set, Served, func(s *story) { s.serve(3); s.step(0); s.take(3); s.serve() }},
		{"a Service is pointed at no pod", set, Served, func(s *story) { s.serve(0, 1); s.serve() }},
		{"a Service's last pod breaks", set, "", func(s *story) { s.serve(3); s.setReady(3, corev1.ConditionFalse); s.serve() }},
		{"a user's claim is deleted", set, Harmless, func(s *story) { s.deleteClaim(nil, nil) }},
		{"a user's claim is labelled as ours and deleted", set, Harmless, func(s *story) { s.deleteClaim(nil, ours) }},
		{"a preview's claim is deleted", set, "", func(s *story) { s.deleteClaim(ours, ours) }},
		{"a daemon pod loses the race for its node", daemon, "", func(s *story) {
			s.step(0)
			s.replace("v2", 3)
			s.create(3, "v2")
			s.take(3)
			s.wait(2 * cacheLag)
			s.take(2)
		}},
		{"a daemon starts beside its predecessor", daemon, OneDaemon, func(s *story) { s.step(0); s.take(3); s.start(3, "v2") }},
	})
}

func judge(t *testing.T, tales []tale) {
	for _, test := range tales {
		t.Run(test.name, func(t *testing.T) {
			s := newStory(test.kind)
			test.tell(s)
			s.Ended = s.now
			var broken Rule
			violations := Check(s.History).Violations
			for _, violation := range violations {
				broken = both(broken, violation.Rule)
			}
			assert.Equal(t, test.broken, broken, violations)
		})
	}
}

func TestRestartsAreCountedBySlot(t *testing.T) {
	for kind, want := range map[string]map[string]int{"StatefulSet": {"db-2": 1, "db-3": 2}, "DaemonSet": {"node-2": 1, "node-3": 2}} {
		s := newStory(kind)
		s.replace("v2", 3, 2, 3)
		assert.Equal(t, want, Check(s.History).Restarts["db"])
	}
}

func TestCanaryAllowance(t *testing.T) {
	for _, test := range []struct{ total, weight, plain, routed int }{
		{10, 0, 0, 0}, {3, 10, 1, 1}, {10, 25, 2, 3}, {4, 99, 3, 3}, {4, 100, 4, 4}, {1, 50, 1, 1},
	} {
		canary := &v1alpha1.CanaryStrategy{Steps: []v1alpha1.CanaryStep{{SetWeight: ptr.To(int32(test.weight))}}}
		assert.Equal(t, test.plain, canaryAllowance(canary, 0, test.total), "%+v", test)
		canary.TrafficRouting = &v1alpha1.RolloutTrafficRouting{}
		assert.Equal(t, test.routed, canaryAllowance(canary, 0, test.total), "%+v", test)
	}
}
