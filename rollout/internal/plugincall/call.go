// Package plugincall calls a Rollout's plugin, and sees to it that the Rollout is woken when the answer may have changed.
package plugincall

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/lists"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// PollInterval is for a workload whose changes would not wake us.
const PollInterval = 2 * time.Second

// Caller serves every plugin Rollout.
type Caller struct {
	// Plugin returns a plugin by name, or says why it cannot.
	Plugin func(name string) (resourceplugin.ResourcePlugin, error)
	Hub    *watch.Hub
}

// Method is Run, Abort or Terminate, as a method expression.
type Method func(resourceplugin.ResourcePlugin, *v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error)

// Call asks about the claimed workload, which is no list. A plugin that cannot be had answers that the Rollout is invalid.
func (c Caller) Call(method Method, rollout *api.Rollout, claim api.Claim, goal *resourceplugin.Goal) pass.Answer {
	// The status may still be that of the list which this workload was in.
	if len(rollout.PluginStatus.Members) > 0 {
		rollout = rollout.SeenBy(rollout.Member(claim.Name))
		rollout.PluginStatus.Moves = nil
	}
	input := newInput(rollout, claim, goal)
	if rollout.Status.StableRS != "" && rollout.PluginStatus.WorkloadName == claim.Name {
		input.Checkpoint = new(pass.CheckpointOf(rollout, isReleasing(rollout, input)))
	}
	if moves := rollout.PluginStatus.Moves; len(moves) > 0 {
		input.Status = moves[len(moves)-1].Status
	}
	readAt := c.Hub.Now()
	answer := c.ask(method, rollout, claim, input)
	if !answer.HasReport() && !answer.Missing() {
		return answer
	}
	covered, err := c.Hub.Subscribe(cache.MetaObjectToName(rollout), watchesOf(answer), readAt)
	return withPolling(answer, covered, err)
}

func newInput(rollout *api.Rollout, claim api.Claim, goal *resourceplugin.Goal) resourceplugin.ResourceContext {
	input := resourceplugin.ResourceContext{PluginName: claim.Plugin, Workload: claim.WorkloadRef, Goal: goal, NoLongerNamed: !rollout.WantedClaim().Includes(&claim)}
	if block := rollout.Plugin; block != nil && api.CanonicalPluginName(block.Name) == claim.Plugin {
		input.PluginName, input.Config = block.Name, block.Config
	}
	return input
}

func isReleasing(rollout *api.Rollout, input resourceplugin.ResourceContext) bool {
	return input.NoLongerNamed || rollout.DeletionTimestamp != nil
}

func (c Caller) ask(method Method, rollout *api.Rollout, claim api.Claim, input resourceplugin.ResourceContext) pass.Answer {
	var answer pass.Answer
	plugin, err := c.Plugin(claim.Plugin)
	if err != nil {
		answer.Invalid = err.Error()
		return answer
	}
	if input.Goal != nil {
		answer.Goal = *input.Goal
	}

	lastValid := map[string]any(rollout.PluginStatus.LastValidConfig)
	configIsNew := rollout.PluginStatus.LastValidStrategy != nil && !equality.Semantic.DeepEqual(lastValid, input.Config)
	if configIsNew {
		input.LastValidConfig = lastValid
	}
	answer.ResourceResult, answer.Err = method(plugin, rollout.Rollout, input)
	// A plugin that stops at a config it refuses can still report and abort with the one that it last accepted.
	if refusal := answer.Invalid; refusal != "" && !answer.HasReport() && configIsNew && !api.MovesForward(input.Goal) {
		input.Config, input.LastValidConfig = lastValid, nil
		answer.ResourceResult, answer.Err = method(plugin, rollout.Rollout, input)
		answer.Invalid = refusal
	}
	if answer.Err == nil && answer.Phase == resourceplugin.PhaseError {
		answer.Err = errors.New(cmp.Or(answer.Message, "the resource plugin reported an error"))
	}
	if answer.Err != nil {
		answer.Phase, answer.Message = resourceplugin.PhaseError, answer.Err.Error()
		return answer
	}
	// Naming another workload must show even if the plugin knows no UIDs.
	answer.Workload.UID = cmp.Or(answer.Workload.UID, claim.Name)
	return answer
}

func watchesOf(answer pass.Answer) []resourceplugin.Watch {
	return lists.AppendNew(slices.Clone(answer.Watches), podlabels.Watches(answer.Workload)...)
}

// withPolling takes what came of starting the answer's watches, and asks for polling where they do not cover the workload.
func withPolling(answer pass.Answer, covered bool, err error) pass.Answer {
	if err != nil {
		answer.Warnings = append(answer.Warnings, resourceplugin.Warning{Reason: "WatchUnavailable", Lasting: true,
			Message: fmt.Sprintf("polling every %s, because the controller cannot watch what the plugin names; let it list and watch that kind: %v", PollInterval, err)})
	}
	if asksForNothing := len(answer.Watches) == 0 && answer.RequeueAfter == 0; !covered || asksForNothing {
		answer.RequeueAfter = pass.Soonest(answer.RequeueAfter, PollInterval)
	}
	return answer
}
