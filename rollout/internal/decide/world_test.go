package decide_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/record"
)

const (
	settleDelay = 10 * time.Second
	// broken starts the name of a revision whose units never become ready.
	broken = "broken"
)

type unit struct {
	revision string
	ready    bool
	// restarts is above 0 while the unit is unsteady.
	restarts int32
}

// world is a Rollout, a model of a plugin that replaces one unit at a time, and a clock.
type world struct {
	t        *testing.T
	rollout  *api.Rollout
	template string
	units    []unit
	runs     map[string]pass.Run
	now      time.Time
	reasons  []string
	// inspect sees every decision.
	inspect func(pass.Snapshot, pass.Plan, *api.Rollout)
	// invalid is what is wrong with the Rollout, and silent says that the plugin gives no report.
	invalid    string
	silent     bool
	lastAnswer *pass.Answer
	// uid is the workload's, and checkpoint what the plugin keeps on it.
	uid, checkpoint string
}

// newWorld returns a Rollout at rest on v1.
func newWorld(t *testing.T, replicas int, spec string) *world {
	w := &world{t: t, template: "v1", runs: map[string]pass.Run{}, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	w.rollout = &api.Rollout{Rollout: &v1alpha1.Rollout{}, Plugin: &pluginapi.PluginSpec{Name: "model"}}
	w.rollout.Name = "db"
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &w.rollout.Spec))
	w.units = slices.Repeat([]unit{{revision: "v1", ready: true}}, replicas)
	w.settle()
	w.reasons = nil
	return w
}

func (w *world) status() *v1alpha1.RolloutStatus { return &w.rollout.Status }

func (w *world) report() *resourceplugin.WorkloadState {
	state := &resourceplugin.WorkloadState{UID: "uid" + w.uid, Checkpoint: &w.checkpoint, Total: int32(len(w.units)), Revision: w.template}
	revisions := []string{w.template, w.status().StableRS}
	for _, u := range w.units {
		revisions = append(revisions, u.revision)
	}
	for _, revision := range slices.Compact(slices.Sorted(slices.Values(revisions))) {
		group := resourceplugin.Group{Name: revision, Revision: revision}
		for i, u := range w.units {
			if u.revision == revision {
				if group.Units = append(group.Units, strconv.Itoa(i)); u.ready {
					group.Ready++
				}
				if w.isUnsteady(u) {
					group.Unsteady = append(group.Unsteady, resourceplugin.UnsteadyUnit{Name: "db-" + strconv.Itoa(i), Restarts: u.restarts, Recovering: u.restarts == 1})
				} else if u.ready {
					group.Available++
				}
			}
		}
		if revision != "" {
			state.Groups = append(state.Groups, group)
		}
	}
	return state
}

func (w *world) isUnsteady(u unit) bool {
	return u.restarts > 0 && u.revision == w.template && u.revision != w.status().StableRS && !w.status().Abort
}

// move replaces at most one unit: a broken one that is out of place, or else a ready one if all are ready.
func (w *world) move(goal resourceplugin.Goal) resourceplugin.Phase {
	belongsOn := func(i int) string {
		if i < int(goal.StableUnits) {
			return goal.StableRevision
		}
		return goal.NewRevision
	}
	allReady := !slices.ContainsFunc(w.units, func(u unit) bool { return !u.ready || w.isUnsteady(u) })
	phase, state := resourceplugin.PhaseSuccessful, w.report()
	for i, u := range slices.Backward(w.units) {
		if u.ready && !w.isUnsteady(u) && u.revision == belongsOn(i) {
			continue
		}
		phase = resourceplugin.PhaseRunning
		lastServing := slices.Contains(goal.Serving, u.revision) && state.Group(u.revision).Ready == 1
		if u.revision != belongsOn(i) && !goal.Paused && (!u.ready || (allReady && !lastServing)) {
			w.units[i] = unit{revision: belongsOn(i)}
			break
		}
	}
	return phase
}

func (w *world) observe() pass.Snapshot {
	snapshot := pass.Snapshot{Rollout: w.rollout, Claim: &api.Claim{}, Invalid: w.invalid, Workload: *w.report(), Reported: !w.silent, LastAnswer: w.lastAnswer, Runs: w.runs, Now: w.now}
	if w.silent {
		snapshot.Unknown, snapshot.Workload.Revision = "no report", ""
	}
	return snapshot
}

func (w *world) act(plan pass.Plan) pass.Outcome {
	outcome := pass.Outcome{Runs: map[pass.RunKind]string{}}
	if plan.Moved {
		return outcome
	}
	if plan.Route != nil {
		outcome.Route = &pass.AppliedRoute{At: w.now, SettleDelay: settleDelay}
	}
	for _, kind := range plan.StartRuns {
		outcome.Runs[kind] = kind.String() + strconv.Itoa(len(w.runs))
		w.runs[outcome.Runs[kind]] = pass.Run{Phase: v1alpha1.AnalysisPhaseRunning, Step: plan.Step}
	}
	if plan.Goal != nil {
		outcome.Answer = &pass.Answer{Goal: *plan.Goal}
		outcome.Answer.Phase = w.move(*plan.Goal)
	}
	return outcome
}

// pass does what the reconciler does, and reports whether anything changed.
func (w *world) pass() bool {
	before, units := w.rollout, slices.Clone(w.units)
	if w.status().StableRS != "" {
		w.checkpoint = pass.CheckpointOf(w.rollout, false)
	}
	snapshot := w.observe()
	plan := decide.Decide(snapshot)
	outcome := w.act(plan)
	result := record.Status(snapshot, plan, outcome)
	if w.inspect != nil {
		w.inspect(snapshot, plan, result.Rollout)
	}
	for _, event := range result.Events {
		w.reasons = append(w.reasons, event.Reason)
	}
	w.rollout, w.lastAnswer = result.Rollout, pass.DecisiveAnswer(snapshot, plan, outcome)
	return w.lastAnswer != nil || !record.SameStatus(before, w.rollout) || !slices.Equal(units, w.units)
}

func (w *world) stepOf(rollout *api.Rollout) int32 {
	if index := rollout.Status.CurrentStepIndex; index != nil {
		return *index
	}
	return 0
}

// startUnits reports whether any became ready.
func (w *world) startUnits() bool {
	started := false
	for i, u := range w.units {
		if !u.ready && !strings.HasPrefix(u.revision, broken) {
			w.units[i].ready, started = true, true
		}
	}
	return started
}

// settle runs until only time or the user can change anything.
func (w *world) settle() {
	for range 500 {
		if !w.pass() && !w.startUnits() {
			return
		}
	}
	require.FailNow(w.t, "the Rollout never stops changing", "%+v", w.rollout.Status)
}

// action is something that a user, the clock or an analysis does.
type action func(*world)

func deploy(revision string) action { return func(w *world) { w.template = revision } }
func wait(d time.Duration) action   { return func(w *world) { w.now = w.now.Add(d) } }
func setPaused(paused bool) action  { return func(w *world) { w.rollout.Spec.Paused = paused } }
func abort(w *world)                { w.status().Abort = true }
func retry(w *world)                { w.status().Abort = false }
func promote(w *world)              { w.status().PauseConditions, w.rollout.Spec.Paused = nil, false }

func recreateWorkload(w *world) { w.uid += "again" }

func loseStatus(w *world) {
	w.rollout.Status, w.rollout.PluginStatus = v1alpha1.RolloutStatus{}, api.PluginStatus{}
}

func edit(spec string) action {
	return func(w *world) {
		w.rollout = w.rollout.DeepCopy()
		w.rollout.Spec = v1alpha1.RolloutSpec{}
		require.NoError(w.t, yaml.UnmarshalStrict([]byte(spec), &w.rollout.Spec))
	}
}

// together does several things before the controller has seen any.
func together(actions ...action) action {
	return func(w *world) {
		for _, do := range actions {
			do(w)
		}
	}
}

func setInvalid(reason string) action { return func(w *world) { w.invalid = reason } }
func setSilent(silent bool) action    { return func(w *world) { w.silent = silent } }

func promoteFull(w *world) { w.status().PromoteFull = w.status().StableRS != w.status().CurrentPodHash }

func scale(replicas int) action {
	return func(w *world) {
		for len(w.units) < replicas {
			w.units = append(w.units, unit{revision: w.status().StableRS})
		}
		w.units = w.units[:replicas]
	}
}

func endRuns(phase v1alpha1.AnalysisPhase) action {
	return func(w *world) {
		for name, run := range w.runs {
			if !run.Phase.Completed() {
				run.Phase = phase
				w.runs[name] = run
			}
		}
	}
}

func (w *world) revisions() string {
	var names []string
	for _, u := range w.units {
		names = append(names, u.revision)
	}
	return strings.Join(names, " ")
}
