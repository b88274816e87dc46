package observe

// This file reads what one member's report cannot say about its pods, but another member's turn depends on.

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/plugincall"
)

// withMemberPods reads nothing while every member exists and is whole.
func (o Observer) withMemberPods(ctx context.Context, snapshot pass.Snapshot) pass.Snapshot {
	snapshot.List.Workloads = slices.Clone(snapshot.List.Workloads)
	for i := range snapshot.List.Workloads {
		var err error
		switch member := &snapshot.List.Workloads[i]; {
		case member.Answer.Missing() && member.Status.Selector != "":
			member.LeftPodsAreDown, err = o.leftPodsAreDown(ctx, snapshot.Rollout.Namespace, *member)
			if member.LeftPodsAreDown {
				// No watch covers them.
				snapshot.RecheckAfter = pass.Soonest(snapshot.RecheckAfter, plugincall.PollInterval)
			}
		case member.Status.Changed() && member.Answer.Workload.UnitsArePods:
			member.Failures, err = o.failuresOf(ctx, snapshot.Rollout.Namespace, *member)
		}
		snapshot = withProblem(snapshot, err)
	}
	return snapshot
}

// leftPodsAreDown is also true if the pods cannot be read.
func (o Observer) leftPodsAreDown(ctx context.Context, namespace string, member pass.Listed) (bool, error) {
	selector, err := labels.Parse(member.Status.Selector)
	if err != nil {
		return true, err
	}
	pods, err := watch.AllPods.List(ctx, o.Source.Live(), namespace, selector)
	if err != nil {
		return true, fmt.Errorf("listing the pods of member %s: %w", member.Ref.Name, err)
	}
	var left, ready int32
	for _, pod := range pods {
		owner := metav1.GetControllerOfNoCopy(pod)
		if isAnothers := owner != nil && owner.Name != member.Ref.Name; isAnothers || pod.DeletionTimestamp != nil {
			continue
		}
		if left++; podutil.IsPodReady(pod) {
			ready++
		}
	}
	return left > 0 && ready < member.Status.DesiredReplicas, nil
}

func (o Observer) failuresOf(ctx context.Context, namespace string, member pass.Listed) (failures pass.Failures, _ error) {
	get := podlabels.PodGetter(ctx, o.Source, namespace, member.Answer.Workload)
	for _, group := range member.Answer.Workload.Groups {
		if int(group.Ready) == len(group.Units) && len(group.Unsteady) == 0 {
			continue
		}
		for _, name := range group.Units {
			pod, found, err := get(name)
			isUnsteady := slices.ContainsFunc(group.Unsteady, func(unit resourceplugin.UnsteadyUnit) bool { return unit.Name == name })
			switch {
			case err != nil:
				return failures, err
			case !found || (podutil.IsPodReady(pod) && !isUnsteady):
			case group.Revision == member.Status.NewRevision:
				failures.NewSince = earliest(failures.NewSince, pod.CreationTimestamp.Time)
			default:
				failures.OldSince = earliest(failures.OldSince, unreadySince(pod))
			}
		}
	}
	return failures, nil
}

func unreadySince(pod *corev1.Pod) time.Time {
	if condition := podutil.GetPodReadyCondition(pod.Status); condition != nil {
		return condition.LastTransitionTime.Time
	}
	return pod.CreationTimestamp.Time
}

func earliest(known, other time.Time) time.Time {
	if known.IsZero() || other.Before(known) {
		return other
	}
	return known
}
