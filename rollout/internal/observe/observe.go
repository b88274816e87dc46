// Package observe reads all that a pass needs into a Snapshot. It moves no unit and no traffic.
package observe

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/panics"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/analysis"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/appcall"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/plugincall"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/traffic"
)

// Observer reads for one Rollout.
type Observer struct {
	Source   watch.Source
	Calls    *appcall.Caller
	Plugins  plugincall.Caller
	Analyses *analysis.Runner
	Router   *traffic.Router
}

// Observe takes what came of claiming the workload, and the latest answer to a goal with a permit, and reads the rest.
// It goes on whatever it finds wrong.
func (o Observer) Observe(ctx context.Context, rollout *api.Rollout, claim *api.Claim, claimErr error, proposal *pass.Answer) pass.Snapshot {
	snapshot := withProblem(pass.Snapshot{Rollout: rollout, Claim: claim}, claimErr)
	if claim.IsList() {
		snapshot = o.withMemberPods(ctx, o.withMembers(snapshot, *claim))
	} else if claim != nil {
		// Even with no goal, this call has the plugin repair its hold.
		snapshot = withReport(snapshot, o.Plugins.Call(resourceplugin.ResourcePlugin.Run, rollout, *claim, nil))
	}
	if snapshot.Sound() {
		checkErr := panics.Catch(func() error { return o.checkStrategy(ctx, snapshot) })
		snapshot = withProblem(snapshot, checkErr)
	}
	readErr := panics.Catch(func() error {
		var runsErr, experimentErr error
		snapshot.Runs, runsErr = o.Analyses.Observe(ctx, rollout)
		snapshot.Experiment, experimentErr = o.Analyses.ObserveExperiment(ctx, rollout)
		return cmp.Or(runsErr, experimentErr)
	})
	snapshot = withProblem(snapshot, readErr)

	if !snapshot.Reported {
		var err error
		snapshot.Workload, err = o.workloadWithoutReport(ctx, rollout, claim)
		snapshot = withProblem(snapshot, err)
		if len(snapshot.Workload.Groups) > 0 {
			snapshot.RecheckAfter = plugincall.PollInterval
		}
	}
	snapshot = o.withApplication(ctx, snapshot, proposal)
	if !snapshot.Sound() {
		snapshot.Rollout = withLastValidStrategy(rollout)
		snapshot.CanaryServiceBroken = snapshot.Reported && o.Router.CanaryServiceIsBroken(ctx, snapshot.Rollout, snapshot.Workload)
	}
	if snapshot.Reported {
		var warnings []resourceplugin.Warning
		snapshot.Unselected, warnings = o.Router.Unselected(snapshot.Rollout, snapshot.Workload)
		snapshot.Warnings, snapshot.Template = append(snapshot.Warnings, warnings...), templateToAbort(snapshot)
	}
	snapshot.Now = time.Now()
	return withWaitingEdit(snapshot)
}

// Unsound returns the snapshot as it would be had the pass met this error while observing.
func Unsound(snapshot pass.Snapshot, err error) pass.Snapshot {
	snapshot.Rollout = withLastValidStrategy(snapshot.Rollout)
	return withProblem(snapshot, err)
}

// withProblem files an error as a fact, unless the snapshot has one of that kind already.
func withProblem(snapshot pass.Snapshot, err error) pass.Snapshot {
	switch {
	case errors.As(err, new(pass.InvalidError)):
		snapshot.Invalid = cmp.Or(snapshot.Invalid, err.Error())
	case err != nil && snapshot.Err == nil:
		snapshot.Unknown, snapshot.Err = err.Error(), err
	}
	return snapshot
}

func withReport(snapshot pass.Snapshot, answer pass.Answer) pass.Snapshot {
	snapshot.Invalid, snapshot.RecheckAfter = cmp.Or(snapshot.Invalid, answer.Invalid), answer.RequeueAfter
	// A workload that has been created again reports no units until its own controller has seen it and taken them over.
	adopted := snapshot.Rollout.PluginStatus.WorkloadUID
	unitsAreUnowned := adopted != "" && answer.Workload.UID != adopted && answer.Workload.Revision == ""
	if answer.HasReport() && !unitsAreUnowned {
		snapshot.Workload, snapshot.Reported = answer.Workload, true
		snapshot.Warnings = append(validate.Warnings(snapshot.Rollout), answer.Warnings...)
	} else if answer.Invalid == "" {
		return withProblem(snapshot, cmp.Or[error](answer.Err, pass.Waiting(cmp.Or(answer.Message, "waiting for the plugin to report the workload's revision"))))
	}
	return snapshot
}

// checkStrategy finds a strategy that does not fit the workload or the objects that it names.
func (o Observer) checkStrategy(ctx context.Context, snapshot pass.Snapshot) error {
	rollout, workload := snapshot.Rollout, snapshot.Workload
	for _, report := range snapshot.Reports() {
		if err := validate.Workload(rollout, report); err != nil {
			return pass.Invalid(err)
		}
	}
	filled := standin.Rollout(rollout, workload)
	if err := o.Analyses.Check(filled); err != nil {
		return pass.Invalid(err)
	}
	if spec := application.Resolve(rollout.Plugin.Application); spec != nil {
		if err := o.Analyses.CheckCalls(rollout, spec); err != nil {
			return pass.Invalid(err)
		}
	}
	return o.Router.Check(ctx, filled, workload)
}

// templateToAbort looks where the CLI's abort does.
func templateToAbort(snapshot pass.Snapshot) string {
	if snapshot.HasList() {
		return listTemplateToAbort(snapshot)
	}
	rollout, workload := snapshot.Rollout, snapshot.Workload
	template := workload.Group(workload.Revision).Template
	if snapshot.Claim.FromTemplate {
		template = &rollout.Spec.Template
	}
	if rollout.PluginStatus.AbortedTemplate == "" || template == nil {
		return ""
	}
	return podtemplate.Fingerprint(template)
}

// withLastValidStrategy falls back on a canary with no steps and no traffic, which is enough to abort.
func withLastValidStrategy(rollout *api.Rollout) *api.Rollout {
	substitute := rollout.DeepCopy()
	substitute.Spec.Strategy = *cmp.Or(substitute.PluginStatus.LastValidStrategy, &v1alpha1.RolloutStrategy{Canary: &v1alpha1.CanaryStrategy{}})
	return substitute
}
