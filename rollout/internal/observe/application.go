package observe

// This file reads what spec.resourcePlugin.application needs: the pods, and what has come of the calls to them.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// ObserveDeleted reads all that a deleted Rollout needs to send the actions that it owes. It calls no plugin.
func (o Observer) ObserveDeleted(ctx context.Context, rollout *api.Rollout) pass.Snapshot {
	workload := resourceplugin.WorkloadState{Total: rollout.PluginStatus.DesiredReplicas}
	snapshot := o.withApplication(ctx, pass.Snapshot{Rollout: rollout, Workload: workload, Unknown: "the Rollout is being deleted"}, nil)
	snapshot.Application.Leaving, snapshot.Now = true, time.Now()
	return snapshot
}

// blockInForce is the spec's, unless that may be wrong, or has been removed while actions are owed.
func blockInForce(snapshot pass.Snapshot) (block *pluginapi.Application, removed bool) {
	stored := snapshot.Rollout.ApplicationStatus()
	if snapshot.Rollout.Plugin != nil {
		block = snapshot.Rollout.Plugin.Application
	}
	switch {
	case block == nil && len(stored.Turns) > 0:
		return stored.LastValid, true
	case block == nil, snapshot.Sound():
		return block, false
	case snapshot.Reported && !snapshot.Workload.ObeysPermit:
		return nil, false
	// An edit that is valid in itself counts at once, since it may be the way out of a wait.
	case application.Validate(block) == nil && (snapshot.Invalid == "" || stored.LastValid == nil):
		return block, false
	}
	return stored.LastValid, false
}

func (o Observer) withApplication(ctx context.Context, snapshot pass.Snapshot, answer *pass.Answer) pass.Snapshot {
	block, removed := blockInForce(snapshot)
	if block == nil {
		return snapshot
	}
	rollout, spec := snapshot.Rollout, application.Resolve(block)
	// An edit of a list gives nothing up until the update and its actions are over.
	claim, wanted := snapshot.Claim, rollout.WantedClaim()
	isSwitching := claim != nil && !claim.IsList() && !wanted.IsList() && snapshot.Invalid == "" && !claim.Is(wanted) && !rollout.Status.Abort
	seen := pass.Application{Spec: spec, Leaving: removed || isSwitching, Answer: answer, Readings: o.Calls.Readings(spec)}
	maps.Copy(seen.Readings, o.Analyses.Readings(rollout, spec))

	var err error
	switch turns := rollout.ApplicationStatus().Turns; {
	case snapshot.Reported:
		for _, report := range snapshot.Reports() {
			found, readErr := o.reportedMembers(ctx, rollout.Namespace, report)
			for i := 0; i < len(found) && snapshot.HasList(); i++ {
				found[i].Workload, found[i].Alone = report.UID, report.Total == 1
			}
			seen.Members, err = append(seen.Members, found...), cmp.Or(err, readErr)
		}
	case answer != nil && answer.HasReport() && rollout.Status.Abort && !snapshot.HasList():
		// An abort goes on for as long as the plugin's Abort answers.
		seen.Members, err = o.reportedMembers(ctx, rollout.Namespace, answer.Workload)
	case len(turns) > 0 && (seen.Leaving || rollout.DeletionTimestamp != nil || snapshot.Invalid != ""):
		seen.Members, err = o.ownedMembers(ctx, rollout, types.UID(turns[0].OwnerUID))
	default:
		seen.MembersUnknown = true
	}
	slices.SortFunc(seen.Members, func(a, b pass.Member) int { return strings.Compare(a.Name, b.Name) })
	seen.MembersUnknown = seen.MembersUnknown || err != nil
	snapshot.Application = seen
	return withProblem(snapshot, err)
}

// reportedMembers leaves out a unit that the cache does not have yet, which then counts as missing.
func (o Observer) reportedMembers(ctx context.Context, namespace string, workload resourceplugin.WorkloadState) (members []pass.Member, _ error) {
	if !workload.UnitsArePods {
		return nil, nil
	}
	// A plugin's word is not enough to have a pod called: it must also be one that the workload selects.
	selector := api.SelectorOf(workload)
	get := podlabels.PodGetter(ctx, o.Source, namespace, workload)
	for _, group := range workload.Groups {
		for _, name := range group.Units {
			pod, found, err := get(name)
			if err != nil {
				return nil, err
			}
			if found && pod.DeletionTimestamp == nil && selector.Matches(labels.Set(pod.Labels)) {
				members = append(members, memberOf(pod, group))
			}
		}
	}
	return members, nil
}

// ownedMembers finds the pods without the plugin, and so without their revisions.
func (o Observer) ownedMembers(ctx context.Context, rollout *api.Rollout, owner types.UID) (members []pass.Member, _ error) {
	selector, err := labels.Parse(rollout.Status.Selector)
	if err != nil || owner == "" {
		return nil, err
	}
	pods, err := watch.AllPods.ListOwned(ctx, o.Source.Live(), rollout.Namespace, owner, selector)
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil {
			members = append(members, memberOf(pod, resourceplugin.Group{}))
		}
	}
	return members, err
}

func memberOf(pod *corev1.Pod, group resourceplugin.Group) pass.Member {
	member := pass.Member{Pod: pod, Revision: group.Revision, Temporary: group.Temporary}
	if podutil.IsPodReady(pod) && pod.Status.PodIP != "" {
		member.Ready, member.ReadySince = true, podutil.GetPodReadyCondition(pod.Status).LastTransitionTime.Time
	}
	return member
}
