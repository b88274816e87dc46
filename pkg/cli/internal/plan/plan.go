// Package plan predicts what an update of a plugin Rollout would do. It reads the cluster, has the controller's own
// decisions and the plugins' planners rehearse the update in memory, and changes nothing.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/preview"
)

// Options say what to plan for. With none it is the rest of the update, its retry if it is aborted, or at rest a change
// of every member's template.
type Options struct {
	// Changes are edits of templates that have not been made yet.
	Changes []live.Change
	// Changed names further members whose template is to change, to one that is not known yet.
	Changed []string
	// Restart asks for the order of a restart.
	Restart bool
}

// For predicts from where the snapshot's Rollout stands. It reads the workloads again, from the API server.
func For(ctx context.Context, client *live.Client, s *live.Snapshot, options Options) (forecast.Plan, error) {
	if live.IsOrdinary(s.Rollout) {
		return forecast.Plan{}, fmt.Errorf("rollout %q has no resource plugin, and only a plugin Rollout has a plan: its ReplicaSets choose no pod by name", s.Rollout.Name)
	}
	plan, err := predict(ctx, client, s.Rollout, s.Members, options)
	if err != nil {
		return plan, err
	}
	plan.Status = s.Verdict().String()
	if invalid := conditions.GetRolloutCondition(s.Rollout.Status, v1alpha1.InvalidSpec); invalid != nil && !hasGeneralBlocker(plan) {
		plan.Blockers = withGeneral(plan.Blockers, invalid.Message)
	}
	// Only the controller can find out that it may not make the copies of config.restore.
	if refused := conditions.GetRolloutCondition(s.Rollout.Status, "ConfigNotCopied"); refused != nil && refused.Status == corev1.ConditionTrue {
		plan.Blockers = withGeneral(plan.Blockers, refused.Message)
	}
	return plan, nil
}

func hasGeneralBlocker(plan forecast.Plan) bool {
	return slices.ContainsFunc(plan.Blockers, func(blocker forecast.Blocker) bool { return blocker.Step == "" })
}

// withGeneral puts what stops the update as a whole before what stops one step.
func withGeneral(blockers []forecast.Blocker, messages ...string) []forecast.Blocker {
	general := []forecast.Blocker{}
	for _, message := range messages {
		general = append(general, forecast.Blocker{Message: message})
	}
	return append(general, blockers...)
}

func predict(ctx context.Context, client *live.Client, rollout *api.Rollout, members []*live.Member, options Options) (forecast.Plan, error) {
	invalid := validate.Rollout(rollout, builtin.Plugins(nil))
	if invalid != nil {
		// An abort still works, and follows what was last valid.
		if rollout = asLastValid(rollout); rollout == nil || validate.Rollout(rollout, builtin.Plugins(nil)) != nil {
			return forecast.Plan{}, fmt.Errorf("the Rollout is invalid: %w", invalid)
		}
	}
	cast, err := readCast(ctx, client, rollout, members)
	if err != nil {
		return forecast.Plan{}, err
	}
	input := forecast.Input{Rollout: cast.rollout, Workloads: cast.workloads, Restart: options.Restart, Now: time.Now()}
	if input.Changes, err = cast.revisionsAfter(options); err != nil {
		return forecast.Plan{}, err
	}
	input.Leaders, input.RolesUnknown = rolesOf(members)

	plan := preview.Predict(input)
	if invalid != nil {
		plan.Steps, plan.Blockers, cast.blockers = []forecast.Step{}, nil, []string{"the Rollout is invalid: " + invalid.Error()}
	}
	plan.Blockers, plan.Warnings = withGeneral(plan.Blockers, cast.blockers...), append(plan.Warnings, cast.warnings...)
	if knowsTemplate := plan.Subject != forecast.NextChange || len(options.Changes) > 0; knowsTemplate && cast.hasPreflight {
		plan.Warnings = append(plan.Warnings, uncheckedForWantOfRights(ctx, client, rollout.Namespace)...)
	}
	describeApplication(&plan, rollout, input)
	if !members[0].BuiltIn {
		plan.Provisional = fmt.Sprintf("plugin %q chooses the units and runs only in the controller, so they are counted and not named", members[0].Plugin)
	}
	return plan, nil
}

// asLastValid returns nil for a Rollout that has never been valid.
func asLastValid(rollout *api.Rollout) *api.Rollout {
	stored := rollout.PluginStatus
	if stored.LastValidStrategy == nil || rollout.Plugin == nil {
		return nil
	}
	valid := rollout.DeepCopy()
	valid.Spec.Strategy, valid.Plugin = *stored.LastValidStrategy, rollout.Plugin.DeepCopy()
	valid.Plugin.Config, valid.Plugin.Application = stored.LastValidConfig, nil
	if stored.Application != nil {
		valid.Plugin.Application = stored.Application.LastValid
	}
	return valid
}

// rolesOf also says whether any ready pod's role is not known.
func rolesOf(members []*live.Member) (leaders []string, someUnknown bool) {
	for _, m := range members {
		for _, g := range m.Groups {
			for _, pod := range g.Pods {
				if pod.Role == "leader" {
					leaders = append(leaders, pod.Name)
				}
				someUnknown = someUnknown || (pod.Ready && !g.Preview && cmp.Or(pod.Role, "unknown") == "unknown")
			}
		}
	}
	return leaders, someUnknown
}

func describeApplication(plan *forecast.Plan, rollout *api.Rollout, input forecast.Input) {
	spec := application.Resolve(rollout.Plugin.Application)
	if spec == nil {
		return
	}
	for _, check := range spec.Checks {
		plan.Checks = append(plan.Checks, check.Name)
	}
	for _, action := range spec.Before {
		plan.Before = append(plan.Before, action.Name)
	}
	for _, action := range spec.After {
		plan.After = append(plan.After, action.Name)
	}
	switch {
	case spec.Leader == nil:
	case input.RolesUnknown:
		plan.Provisional = "the roles are not known yet, and a leader goes last: the controller asks the pods during an update"
	case len(input.Leaders) == 0:
		plan.Warnings = append(plan.Warnings, "no pod is a leader by spec.resourcePlugin.application.leader, so all are taken as followers")
	}
}
