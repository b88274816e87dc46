package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// pollInterval is for a workload whose changes would not wake us.
const pollInterval = 2 * time.Second

// caller calls a plugin about one workload.
type caller struct {
	*pass
	plugin resourceplugin.ResourcePlugin
	claim  api.Claim
}

type method func(*v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error)

// answer is a result, with both ways of failing folded into fault.
type answer struct {
	resourceplugin.ResourceResult
	fault error
}

// hasWorkload is false for an answer that was cut short before the workload was read.
func (a answer) hasWorkload() bool { return a.fault == nil && len(a.Workload.Groups) > 0 }

// call also sees to it that the Rollout is looked at again when the answer may have changed.
func (c caller) call(method method, rollout *api.Rollout, goal *resourceplugin.Goal) answer {
	input := resourceplugin.ResourceContext{PluginName: c.claim.Plugin, Workload: c.claim.WorkloadRef, Goal: goal}
	if block := rollout.Plugin; block != nil && api.CanonicalPluginName(block.Name) == c.claim.Plugin {
		input.PluginName, input.Config = block.Name, block.Config
	}
	if moves := rollout.PluginStatus.Moves; len(moves) > 0 {
		input.Status = moves[len(moves)-1].Status
	}
	result, err := method(rollout.Rollout, input)
	if err == nil && result.Phase == resourceplugin.PhaseError {
		err = errors.New(cmp.Or(result.Message, "the resource plugin reported an error"))
	}
	c.comeBackIn(result.RequeueAfter)
	if err != nil {
		result.Phase, result.Message = resourceplugin.PhaseError, err.Error()
		return answer{result, err}
	}
	// Naming another workload must show even if the plugin knows no UIDs.
	result.Workload.UID = cmp.Or(result.Workload.UID, c.claim.Name)
	reply := answer{ResourceResult: result}
	if reply.hasWorkload() || result.Invalid != "" {
		c.subscribe(&reply)
	}
	return reply
}

func (c caller) subscribe(reply *answer) {
	watches := slices.Clone(reply.Watches)
	for _, w := range podlabels.Watches(reply.Workload) {
		if !slices.Contains(watches, w) {
			watches = append(watches, w)
		}
	}
	covered, err := c.Source.Hub.Subscribe(c.key, watches)
	if err != nil {
		reply.Warnings = append(reply.Warnings, resourceplugin.Warning{Reason: "WatchUnavailable", Lasting: true,
			Message: fmt.Sprintf("polling every %s, because the controller cannot watch what the plugin names; let it list and watch that kind: %v", pollInterval, err)})
	}
	if !covered || (len(reply.Watches) == 0 && reply.RequeueAfter == 0) {
		c.comeBackIn(pollInterval)
	}
}

// keepHold lets the plugin of an invalid Rollout repair its hold. With no goal, it moves nothing.
func (p *pass) keepHold() {
	if claim := p.rollout.Claim(); claim != nil {
		if plugin, err := p.Plugin(claim.Plugin); err == nil {
			caller{pass: p, plugin: plugin, claim: *claim}.call(plugin.Run, p.rollout, nil)
		}
	}
}
