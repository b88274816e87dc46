package record

import (
	"context"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// setApplication returns when the next pass is due. Nothing is sent for a turn until a pass has found it stored.
func setApplication(next *api.Rollout, snapshot pass.Snapshot, plan pass.Plan) time.Duration {
	stored := next.ApplicationStatus()
	status := pluginapi.ApplicationStatus{LastValid: stored.LastValid, Roles: plan.Application.Roles, Delay: plan.Delay, Turns: plan.Turns, RevertAbortedAt: plan.RevertAbortedAt}
	switch {
	case snapshot.Application.Leaving && len(status.Turns) > 0:
	case snapshot.Sound(), len(status.Turns) > 0 && status.LastValid == nil:
		status.LastValid = next.Plugin.Application
	}
	next.PluginStatus.Application = &status
	if status.LastValid == nil && status.Roles == nil && status.Delay == nil && status.RevertAbortedAt == nil {
		next.PluginStatus.Application = nil
	}
	if !equality.Semantic.DeepEqual(stored.Turns, status.Turns) {
		return pass.AtOnce
	}
	return plan.Application.RecheckAfter
}

// RecordLeaving ends a pass over a deleted Rollout that owes actions. It returns when the next is due.
func (r *Recorder) RecordLeaving(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan) (time.Duration, error) {
	next := r.Store.Rollout.DeepCopy()
	after := setApplication(next, snapshot, plan)
	next.Status.Phase, next.Status.Message = v1alpha1.RolloutPhaseProgressing, pass.WithDetail("releasing the workload", plan.Application.Waiting)
	if !SameStatus(r.Store.Rollout, next) {
		if err := r.write(ctx, next); err != nil {
			return 0, err
		}
	}
	r.Announce(snapshot.Workload, plan.Events...)
	return after, nil
}
