package statefulset

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// view is all that the planner knows about a set.
type view struct {
	name string
	// slots holds the pod of each index, or nil. surplus are the pods that scaling down will remove.
	slots, surplus []*workload.Pod
	firstOrdinal   int
	parallel       bool
	opening        opening
	// current is the revision that a pod below the partition comes back on, and updateLabel the label of one above.
	current, updateLabel string
	// countedAsUpdated is how many pods the StatefulSet controller believes have updateLabel.
	countedAsUpdated int
	budgets          workload.Budgets
	now              time.Time
}

func newView(set *appsv1.StatefulSet, pods []*workload.Pod, history *workload.History, budgets workload.Budgets, now time.Time) view {
	v := view{
		name:             set.Name,
		slots:            make([]*workload.Pod, *set.Spec.Replicas),
		parallel:         set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement,
		current:          history.Canonical(workload.HashOf(set.Status.CurrentRevision)),
		updateLabel:      set.Status.UpdateRevision,
		countedAsUpdated: int(set.Status.UpdatedReplicas),
		budgets:          budgets,
		now:              now,
	}
	v.opening, _, _ = openingOf(set)
	if set.Spec.Ordinals != nil {
		v.firstOrdinal = int(set.Spec.Ordinals.Start)
	}
	for _, pod := range pods {
		ordinal, err := strconv.Atoi(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:])
		if index := ordinal - v.firstOrdinal; err == nil && index >= 0 && index < len(v.slots) {
			v.slots[index] = pod
		} else if err == nil {
			v.surplus = append(v.surplus, pod)
		}
	}
	return v
}

// running returns the pod at an index unless it is missing or shutting down.
func (v view) running(index int) *workload.Pod {
	if pod := v.slots[index]; pod != nil && !pod.Leaving {
		return pod
	}
	return nil
}

// awaited describes the lowest pod in [from, to), other than the one given, that is not available.
func (v view) awaited(from, to int, except *workload.Pod) string {
	for index := from; index < to; index++ {
		switch pod := v.slots[index]; {
		case pod == nil:
			missing := fmt.Sprintf("pod %s-%d to be created", v.name, v.firstOrdinal+index)
			if blocker := v.awaited(0, from, nil); blocker != "" && !v.parallel {
				return blocker + ", and then for " + missing
			}
			return missing
		case !pod.Available && pod != except:
			return pod.Awaited()
		}
	}
	return ""
}

func (v view) count(matches func(*workload.Pod) bool) int {
	n := 0
	for _, pod := range v.slots {
		if pod != nil && !pod.Leaving && matches(pod) {
			n++
		}
	}
	return n
}

// isAhead reports whether a pod would be downgraded if it were created again below the partition.
func (v view) isAhead(pod *workload.Pod, stable string) bool {
	return pod.Revision != stable && pod.Revision != v.current
}

func isObserved(set *appsv1.StatefulSet) bool {
	return set.Status.ObservedGeneration >= set.Generation && set.Status.UpdateRevision != ""
}
