package guarantee

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// listAfter makes the story's workload the second member of a list whose first has four pods, and begins an update of
// the second. It returns a function that makes a pod of the first ready or not.
func (s *story) listAfter(firstIsChanged bool) (setReady func(int, corev1.ConditionStatus)) {
	first := pluginapi.MemberStatus{Name: "first", UID: "first", StableRevision: "v1", NewRevision: "v1", DesiredReplicas: 4}
	setImage := func(image string) {
		s.record(&appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "first", UID: "first"}, Spec: appsv1.StatefulSetSpec{
			Replicas: new(int32(4)), Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}},
		}})
	}
	setReady = func(i int, status corev1.ConditionStatus) {
		pod := s.pods[0].DeepCopy()
		pod.Name, pod.OwnerReferences[0].UID, pod.Status.Conditions[0].Status = fmt.Sprint("first-", i), "first", status
		pod.UID = types.UID(pod.Name)
		s.record(pod)
	}
	setImage("v1")
	for i := range 4 {
		setReady(i, corev1.ConditionTrue)
	}
	list := func(newRevision string) {
		s.answer(func(r *api.Rollout) {
			r.Plugin.WorkloadRef, r.Status.CurrentPodHash = nil, newRevision
			r.Plugin.WorkloadRefs = []pluginapi.WorkloadRef{{APIVersion: "apps/v1", Kind: set, Name: "first"}, {APIVersion: "apps/v1", Kind: set, Name: "db"}}
			r.PluginStatus.Members = []pluginapi.MemberStatus{first, {Name: "db", UID: "db", StableRevision: "v1", NewRevision: newRevision, DesiredReplicas: 4}}
		})
	}
	list("v1")
	if s.setImage("v2"); firstIsChanged {
		setImage("v2")
		first.NewRevision = "v2"
	}
	list("v2")
	return setReady
}

func TestRulesOfAList(t *testing.T) {
	judge(t, []tale{
		{"the only changed member gets the whole weight", set, "", func(s *story) {
			s.listAfter(false)
			s.replace("v2", 3, 2)
		}},
		{"a pod beyond the member's share", set, Counted, func(s *story) {
			s.listAfter(true)
			s.replace("v2", 3)
		}},
		{"a pod is taken while another member is down", set, Apart, func(s *story) {
			s.listAfter(false)(0, corev1.ConditionFalse)
			s.wait(time.Minute)
			s.replace("v2", 3)
		}},
		{"a broken pod is replaced while another member is down", set, "", func(s *story) {
			s.listAfter(false)(0, corev1.ConditionFalse)
			s.setReady(3, corev1.ConditionFalse)
			s.wait(time.Minute)
			s.replace("v2", 3)
		}},
		{"the abort ends while a member has its aborted template", set, Remembered, func(s *story) {
			s.listAfter(false)
			s.answer(func(r *api.Rollout) { r.Status.Abort, r.Status.AbortedAt = true, &metav1.Time{Time: s.now} })
			s.answer(func(r *api.Rollout) { r.Status.Abort, r.Status.AbortedAt = false, nil })
		}},
	})
}
