package act

// This file carries a plan out for a list of workloads.

import (
	"context"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/members"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/plugincall"
)

// rereadLimit is the most pods that are listed from the API server each time that a member is about to lose one.
const rereadLimit = 200

// Confirmer checks the other members' pods with the API server before one takes a healthy pod, since a plugin confirms
// only its own workload's. In a large list it does so only when the turn passes to another member, which is when a
// cache is likeliest to miss a pod that we have just taken. What it remembers only saves requests.
type Confirmer struct {
	Source watch.Source
	// confirmed is the member that was last allowed to go ahead.
	confirmed string
}

func (c *Confirmer) confirm(ctx context.Context, snapshot pass.Snapshot, member pass.Listed) (obstacle string) {
	isBetweenPods := member.Status.AvailableReplicas >= member.Status.DesiredReplicas
	isDue := c.confirmed != member.Ref.Name || (isBetweenPods && snapshot.Workload.Total <= rereadLimit)
	if !isDue || !member.Renamed.UnitsArePods || len(snapshot.List.Workloads) == 1 {
		return ""
	}
	c.confirmed = ""
	ready, err := c.readyPods(ctx, snapshot)
	if err != nil {
		return fmt.Sprintf("the pods of the other members to be read (%v)", err)
	}
	for _, other := range snapshot.List.Workloads {
		for _, group := range other.Renamed.Groups {
			for _, name := range group.Units {
				if other.Ref != member.Ref && !ready[name] && int(group.Ready) == len(group.Units) {
					return fmt.Sprintf("pod %s of member %s to be ready", name, other.Ref.Name)
				}
			}
		}
	}
	c.confirmed = member.Ref.Name
	return ""
}

func (c *Confirmer) readyPods(ctx context.Context, snapshot pass.Snapshot) (map[string]bool, error) {
	pods, err := watch.AllPods.List(ctx, c.Source.Live(), snapshot.Rollout.Namespace, api.SelectorOf(snapshot.Workload))
	ready := map[string]bool{}
	for _, pod := range pods {
		ready[pod.Name] = api.TakesTraffic(pod)
	}
	return ready, err
}

func (a Actor) moveMembers(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan) pass.Answer {
	rollout, wasRefused := snapshot.Rollout, false
	answer := members.Pursue(snapshot, plan, members.Host{
		Call: func(ref resourceplugin.WorkloadRef, aborting bool, goal resourceplugin.Goal) pass.Answer {
			return a.Plugins.CallMember(methodFor(aborting), rollout, *snapshot.Claim.Of(ref), rollout.Member(ref.Name), &goal)
		},
		Confirm: func(member pass.Listed) string {
			obstacle := a.Confirmer.confirm(ctx, snapshot, member)
			wasRefused = wasRefused || obstacle != ""
			return obstacle
		},
	})
	// No watch reports the end of a failed read.
	if wasRefused {
		answer.RequeueAfter = pass.Soonest(answer.RequeueAfter, plugincall.PollInterval)
	}
	return answer
}

// podsToMark returns the groups to label, and the metadata of each by its name. A list's pods get the revisions of the
// whole list, which is what an analysis is told.
func podsToMark(snapshot pass.Snapshot, plan pass.Plan) (resourceplugin.WorkloadState, map[string]*v1alpha1.PodTemplateMetadata) {
	if !snapshot.HasList() {
		return snapshot.Workload, plan.PodMetadata
	}
	all, metadata := resourceplugin.WorkloadState{UnitsArePods: snapshot.Workload.UnitsArePods}, map[string]*v1alpha1.PodTemplateMetadata{}
	for _, member := range snapshot.List.Workloads {
		for _, group := range member.Renamed.Groups {
			// A plugin that tells a group apart by that very label needs it to keep the member's own revision.
			if _, usesOurLabel := group.Labels[v1alpha1.DefaultRolloutUniqueLabelKey]; member.Adopted() && !usesOurLabel {
				group.Name = member.Ref.Name + "/" + group.Name
				all.Groups, metadata[group.Name] = append(all.Groups, group), plan.PodMetadata[group.Revision]
			}
		}
	}
	return all, metadata
}
