package preview

// This file makes one pass, as rollout/pipeline.go does. Decide and record are the controller's own. Observing and
// acting are stood in for: the workloads are in memory, traffic moves at once, and every analysis passes.

import (
	"fmt"
	"maps"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/members"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/record"
)

// world is a Rollout, its workloads, the roles of their pods, and a clock.
type world struct {
	rollout   *api.Rollout
	claim     *api.Claim
	workloads map[string]forecast.Workload
	roles     roles
	now       time.Time

	lastAnswer, proposal *pass.Answer
	// moves are those made since they were last collected.
	moves []forecast.Move
	// obstacles are what the pre-flight check said against those moves. Each is said once, and noted in flagged.
	obstacles []string
	flagged   map[destination]bool
	// isStuck says that the update waits for something that the rehearsal cannot put right.
	isStuck bool
}

// destination is a revision of one workload.
type destination struct{ workload, revision string }

func newWorld(input forecast.Input) *world {
	w := &world{rollout: input.Rollout, claim: input.Rollout.WantedClaim(), workloads: input.Workloads, roles: newRoles(input), now: input.Now, flagged: map[destination]bool{}}
	w = w.clone()
	// A wait is reported as a blocker, however long it would last.
	w.rollout.Spec.ProgressDeadlineAbort = false
	w.rollout.PluginStatus.Application = nil
	return w
}

func (w *world) clone() *world {
	clone := *w
	clone.rollout, clone.roles, clone.moves, clone.workloads = w.rollout.DeepCopy(), w.roles.clone(), nil, maps.Clone(w.workloads)
	clone.obstacles, clone.flagged = nil, maps.Clone(w.flagged)
	for name, workload := range w.workloads {
		clone.workloads[name] = workload.Clone()
	}
	return &clone
}

func (w *world) changeTemplates(revisions map[string]string) {
	for name, revision := range revisions {
		w.workloads[name].ChangeTemplate(revision)
	}
}

func (w *world) observe() pass.Snapshot {
	snapshot := pass.Snapshot{Rollout: w.rollout, Claim: w.claim, Reported: true, LastAnswer: w.lastAnswer, Now: w.now, Runs: map[string]pass.Run{}}
	var answers []pass.Answer
	for _, ref := range w.claim.Workloads() {
		answers = append(answers, w.call(ref.Name, nil, false))
	}
	joint := answers[0]
	if w.claim.IsList() {
		snapshot.List, joint = members.Observe(w.rollout, *w.claim, answers)
	}
	snapshot.Workload = joint.Workload
	snapshot.Application = w.application(snapshot)

	position := pass.PositionOf(w.rollout)
	passed := pass.Run{Phase: v1alpha1.AnalysisPhaseSuccessful, Step: position.Step}
	for _, run := range position.Analyses {
		snapshot.Runs[run.Name] = passed
	}
	if position.ExperimentName != "" {
		snapshot.Experiment = &passed
	}
	return snapshot
}

// call stands in for a call of the plugin, and notes the moves that it makes.
func (w *world) call(workload string, goal *resourceplugin.Goal, aborting bool) pass.Answer {
	rollout := w.rollout
	if w.claim.IsList() || len(rollout.PluginStatus.Members) > 0 {
		rollout = rollout.SeenBy(rollout.Member(workload))
	}
	result, taken := w.workloads[workload].Answer(rollout.Rollout, goal, aborting, w.now)
	answer := pass.Answer{ResourceResult: result}
	if goal == nil {
		return answer
	}
	for _, unit := range taken {
		move := forecast.Move{Workload: workload, Pod: unit.Pod, Node: unit.Node, To: forecast.New, Broken: !unit.Ready}
		if unit.To == rollout.Status.StableRS {
			move.To = forecast.Stable
		}
		w.moves = append(w.moves, w.roles.take(unit.Name, move))
		w.flag(destination{workload, unit.To}, unit.Obstacle)
	}
	answer.Goal = *goal
	return answer
}

// flag notes the first obstacle on the way to a revision. The rehearsal goes on as if that had been put right.
func (w *world) flag(to destination, obstacle string) {
	if obstacle == "" || w.flagged[to] {
		return
	}
	if w.claim.IsList() {
		obstacle = to.workload + ": " + obstacle
	}
	w.obstacles, w.flagged[to] = append(w.obstacles, obstacle), true
}

func (w *world) moveUnits(snapshot pass.Snapshot, plan pass.Plan) pass.Answer {
	if !snapshot.HasList() {
		return w.call(w.claim.Name, plan.Goal, plan.RollingBack())
	}
	return members.Pursue(snapshot, plan, members.Host{
		Call: func(ref resourceplugin.WorkloadRef, aborting bool, goal resourceplugin.Goal) pass.Answer {
			return w.call(ref.Name, &goal, aborting)
		},
	})
}

func (w *world) act(snapshot pass.Snapshot, plan pass.Plan) pass.Outcome {
	outcome := pass.Outcome{Runs: map[pass.RunKind]string{}}
	if plan.Moved {
		return outcome
	}
	w.roles.handOver(plan.Application.Calls)
	if plan.Route != nil {
		outcome.Route = &pass.AppliedRoute{At: w.now}
	}
	for _, kind := range plan.StartRuns {
		outcome.Runs[kind] = fmt.Sprint(kind, plan.Step)
	}
	if plan.Wait.StartExperiment {
		outcome.Experiment = "experiment"
	}
	if plan.Wait.RunStepPlugin {
		outcome.StepPlugins = []v1alpha1.StepPluginStatus{{Index: plan.Step, Operation: v1alpha1.StepPluginOperationRun, Phase: v1alpha1.StepPluginPhaseSuccessful}}
	}
	if plan.Goal != nil {
		outcome.Answer = new(w.moveUnits(snapshot, plan))
	}
	return outcome
}

// result is what one pass came to.
type result struct {
	pass.Plan
	answer pass.Answer
	// changed is false if another pass would do just the same.
	changed bool
}

func (w *world) decide() (pass.Snapshot, pass.Plan) {
	snapshot := w.observe()
	return snapshot, decide.Decide(snapshot)
}

func (w *world) carryOut(snapshot pass.Snapshot, plan pass.Plan) result {
	before, movesBefore, handovers := w.rollout, len(w.moves), w.roles.handovers
	outcome := w.act(snapshot, plan)
	w.rollout, w.lastAnswer = record.Status(snapshot, plan, outcome).Rollout, pass.DecisiveAnswer(snapshot, plan, outcome)

	done := result{Plan: plan, changed: w.lastAnswer != nil || len(w.moves) > movesBefore || w.roles.handovers > handovers || !record.SameStatus(before, w.rollout)}
	if answer := outcome.Answer; answer != nil {
		done.answer = *answer
		if answer.Goal.Permit != nil {
			done.changed, w.proposal = done.changed || !pass.SameProposal(w.proposal, *answer), answer
		}
		done.changed = done.changed || !sameGroups(snapshot.Workload, w.observe().Workload)
	}
	if len(w.moves) > movesBefore {
		// Of two pods, the one that was made first is the one that an abort leaves for last.
		w.now = w.now.Add(time.Second)
	}
	return done
}

func sameGroups(a, b resourceplugin.WorkloadState) bool {
	count := func(state resourceplugin.WorkloadState) (units int) {
		for _, group := range state.Groups {
			units += len(group.Units) + 1
		}
		return units
	}
	return count(a) == count(b)
}
