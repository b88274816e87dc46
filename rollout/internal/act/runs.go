package act

import (
	"context"

	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
)

// startRuns starts each AnalysisRun or Experiment in two passes. The first finds a free name, which the status
// then stores. The second finds that name stored without an object, and creates the object.
func (a Actor) startRuns(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan) pass.Outcome {
	if len(plan.StartRuns) == 0 && !plan.Wait.StartExperiment {
		return pass.Outcome{}
	}
	outcome, stored := pass.Outcome{Runs: map[pass.RunKind]string{}}, pass.PositionOf(snapshot.Rollout)
	for _, kind := range plan.StartRuns {
		reserved := stored.Analyses[kind].Name
		if _, exists := snapshot.Runs[reserved]; exists {
			reserved = ""
		}
		if outcome.Runs[kind], outcome.Err = a.Analyses.Start(ctx, standin.Rollout(snapshot.Rollout, snapshot.Workload), kind, reserved); outcome.Err != nil {
			return outcome
		}
	}
	if plan.Wait.StartExperiment {
		reserved := stored.ExperimentName
		if snapshot.Experiment != nil {
			reserved = ""
		}
		if outcome.Experiment, outcome.Err = a.Analyses.StartExperiment(ctx, snapshot.Rollout, snapshot.Workload, reserved); outcome.Err != nil {
			return outcome
		}
		if outcome.Experiment == reserved {
			outcome.Events = []pass.Event{pass.Normalf("ExperimentCreated", "Started Experiment %s", reserved)}
		}
	}
	outcome.RecheckAfter = pass.AtOnce
	return outcome
}
