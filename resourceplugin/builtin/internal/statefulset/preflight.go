package statefulset

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/preflight"
)

// planChecked is the plan, less the taking of any ready pod whose replacement could not start.
func planChecked(call *workload.Call, seen observation) (move, error) {
	next := planFor(call, seen)
	verdict, err := preflight.Check(call, preflight.Plan{
		Kind: "StatefulSet", Selector: seen.selector(), History: seen.history, Budgets: seen.budgets, Diversion: seen.diversion,
		Takes: seen.takes(next), AtOnce: max(seen.maxUnavailable, 1), Build: seen.replacementOf,
		Upcoming: func() []*workload.Pod {
			return newPlanner(seen.snapshot, *call.Goal, false, call.Result.Workload.CannotRevert).goingForward()
		},
	})
	if err != nil || verdict.Reason == "" {
		return next, err
	}
	// The confirmation plans again, and must do so for the same goal.
	call.Goal = new(verdict.Narrow(*call.Goal))
	next = planFor(call, seen)
	next.proposed = verdict.Proposed(next.proposed)
	keepsItsPod := next.pod != nil && next.action != restoreLabel && verdict.Keeps(next.pod.Name)
	if onlyWaitsForThis := next.action == wait && len(next.proposed) == 0; keepsItsPod || onlyWaitsForThis {
		return move{action: wait, message: verdict.Reason, recheck: next.recheck, proposed: next.proposed}, nil
	}
	return next, nil
}

// takes lists the ready pods that a move takes or proposes.
func (s snapshot) takes(next move) (takes []preflight.Take) {
	for index, pod := range s.pods {
		if pod == nil || !pod.Ready {
			continue
		}
		proposedFor := lists.Find(next.proposed, func(proposal resourceplugin.Proposal) bool { return proposal.Unit == pod.Name }).Revision
		var movedTo string
		switch {
		case pod != next.pod:
		case next.action == setStrategy, next.action == evictThenSetStrategy:
			movedTo = s.template
		case next.action == relabelPod:
			movedTo = s.stable
		case next.action == removePod:
			movedTo = s.comesBackOn(index)
		}
		if revision := cmp.Or(proposedFor, movedTo); revision != "" {
			takes = append(takes, preflight.Take{Pod: pod, Revision: revision})
		}
	}
	slices.Reverse(takes)
	return takes
}

// goingForward lists the pods that the goal moves to the new revision: the ready ones in their order, and then the others.
func (p planner) goingForward() []*workload.Pod {
	var ready, unready []*workload.Pod
	for _, next := range p.shared.Candidates(p.restingPin()) {
		switch {
		case next.Destination != p.template || next.Revision == p.template:
		case next.Ready:
			ready = append(ready, next.Pod)
		default:
			unready = append(unready, next.Pod)
		}
	}
	return append(ready, unready...)
}

// replacementOf builds the pod that the StatefulSet controller would make.
func (o observation) replacementOf(old *workload.Pod, revision string, template *corev1.PodTemplateSpec) *corev1.Pod {
	set := o.held.Object
	ordinal := old.Name[strings.LastIndexByte(old.Name, '-')+1:]
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name: old.Name, GenerateName: set.Name + "-", Namespace: set.Namespace, Annotations: template.Annotations,
			Labels: labels.Merge(template.Labels, labels.Set{
				appsv1.StatefulSetPodNameLabel: old.Name, appsv1.PodIndexLabel: ordinal, appsv1.StatefulSetRevisionLabel: set.Name + "-" + revision,
			}),
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: set.Name, UID: set.UID, Controller: new(true)}},
		},
		Spec: *template.Spec.DeepCopy(),
	}
	pod.Spec.Hostname, pod.Spec.Subdomain = old.Name, set.Spec.ServiceName
	for _, claim := range set.Spec.VolumeClaimTemplates {
		volume := corev1.Volume{Name: claim.Name}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + old.Name}
		// A claim takes the place of a volume of its name.
		if i := slices.IndexFunc(pod.Spec.Volumes, func(declared corev1.Volume) bool { return declared.Name == claim.Name }); i >= 0 {
			pod.Spec.Volumes[i] = volume
		} else {
			pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
		}
	}
	return pod
}
