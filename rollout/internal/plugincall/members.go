package plugincall

// This file calls the plugin for the members of a list. It sees each as if that were the Rollout's only workload.

import (
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// CallMember asks about one member, whose claim this is. It leaves the Rollout's watches as they are.
func (c Caller) CallMember(method Method, rollout *api.Rollout, claim api.Claim, member pluginapi.MemberStatus, goal *resourceplugin.Goal) pass.Answer {
	input, view := newInput(rollout, claim, goal), rollout.SeenBy(member)
	if view.Status.StableRS != "" {
		input.Checkpoint = new(pass.MemberCheckpointOf(rollout, member, isReleasing(rollout, input)))
	}
	input.Status = pass.MemberPluginStatus(rollout, member.Name)
	return c.ask(method, view, claim, input)
}

// Report calls every member of a list with no goal, and watches what they all name.
func (c Caller) Report(rollout *api.Rollout, list api.Claim) []pass.Answer {
	var answers []pass.Answer
	var watches []resourceplugin.Watch
	readAt := c.Hub.Now()
	for _, ref := range list.Members {
		claim, member := *list.Of(ref), rollout.Member(ref.Name)
		answer := c.CallMember(resourceplugin.ResourcePlugin.Run, rollout, claim, member, nil)
		// An abort goes on for as long as the plugin's Abort answers, and the other members need this one's report.
		// A goal that does not fit gets one, and moves nothing.
		if answer.Err != nil && rollout.Status.Abort && member.Changed() {
			unfit := resourceplugin.Goal{StableRevision: member.StableRevision, NewRevision: member.NewRevision, StableUnits: member.DesiredReplicas + 1, Paused: true}
			answer = c.CallMember(resourceplugin.ResourcePlugin.Abort, rollout, claim, member, &unfit)
		}
		watches = lists.AppendNew(watches, watchesOf(answer)...)
		answers = append(answers, answer)
	}
	covered, err := c.Hub.Subscribe(cache.MetaObjectToName(rollout), watches, readAt)
	for i, answer := range answers {
		answers[i] = withPolling(answer, covered, err)
	}
	return answers
}
