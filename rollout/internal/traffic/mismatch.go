package traffic

// This file compares a group of the plugin's report with the pods. The pods are read live and after the report, so
// where the two differ, the report may be wrong or merely old.

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// mismatch is a way in which a group's labels do not select the ready pods that the report claims. The zero value is none.
type mismatch struct {
	text string
	// mayBeStale says that the report would be right had a pod not been replaced or lost its readiness since.
	mayBeStale bool
	// partial says that the labels do select ready pods, and none of another revision.
	partial bool
}

// compare is for a group that claims ready units. pods has at least those that it names or that its labels select.
func compare(workload resourceplugin.WorkloadState, group resourceplugin.Group, pods []corev1.Pod) mismatch {
	selector, claimed := labels.SelectorFromValidatedSet(group.Labels), sets.New(group.Units...)
	var existing, ready int32
	var missed *corev1.Pod
	for i := range pods {
		pod := &pods[i]
		selected := selector.Matches(labels.Set(pod.Labels))
		if selected {
			existing++
		}
		isClaimed := workload.UnitsArePods && claimed.Has(pod.Name)
		switch other := otherRevisionSelecting(workload, group, pod); {
		case !api.TakesTraffic(pod):
		case selected && other != "" && !isClaimed:
			return mismatch{text: fmt.Sprintf("the labels %s of revision %s select pod %s, and so do those of revision %s", selector, group.Revision, pod.Name, other)}
		case selected:
			ready++
		case missed == nil && isClaimed:
			missed = pod
		}
	}
	// Named pods that have gone or are not ready say nothing about the labels. Unnamed ones can only be counted.
	tooFew := ready == 0 || (!workload.UnitsArePods && ready < group.Ready)
	switch {
	case missed != nil:
		return mismatch{
			text:       fmt.Sprintf("the labels %s of revision %s do not select its ready pod %s", selector, group.Revision, missed.Name),
			mayBeStale: otherRevisionSelecting(workload, group, missed) != "", partial: ready > 0,
		}
	case tooFew:
		return mismatch{
			text:       fmt.Sprintf("the labels %s of revision %s select %d ready pods, where it has %d ready units", selector, group.Revision, ready, group.Ready),
			mayBeStale: workload.UnitsArePods || existing > 0, partial: ready > 0,
		}
	}
	return mismatch{}
}

// otherRevisionSelecting returns another revision than the group's whose labels select the pod, or "".
func otherRevisionSelecting(workload resourceplugin.WorkloadState, group resourceplugin.Group, pod *corev1.Pod) string {
	for _, other := range workload.Groups {
		if other.Revision != group.Revision && len(other.Labels) > 0 && labels.SelectorFromValidatedSet(other.Labels).Matches(labels.Set(pod.Labels)) {
			return other.Revision
		}
	}
	return ""
}

func anyTakesTraffic(pods []corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return api.TakesTraffic(&pod) })
}
