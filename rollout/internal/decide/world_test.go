package decide_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
)

const (
	settleDelay = 10 * time.Second
	// broken starts the name of a revision whose units never become ready.
	broken = "broken"
)

type unit struct {
	revision string
	ready    bool
}

// world is a Rollout, a model of a plugin that replaces one unit at a time, and a clock.
type world struct {
	t        *testing.T
	rollout  *api.Rollout
	template string
	units    []unit
	runs     map[string]decide.Run
	now      time.Time
	reasons  []string
	// inspect sees every decision.
	inspect func(decide.Input, decide.Decision)
}

// newWorld returns a Rollout at rest on v1.
func newWorld(t *testing.T, replicas int, spec string) *world {
	w := &world{t: t, template: "v1", runs: map[string]decide.Run{}, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	w.rollout = &api.Rollout{Rollout: &v1alpha1.Rollout{}, Plugin: &api.PluginSpec{Name: "model"}}
	w.rollout.Name = "db"
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &w.rollout.Spec))
	w.units = slices.Repeat([]unit{{"v1", true}}, replicas)
	w.settle()
	w.reasons = nil
	return w
}

func (w *world) status() *v1alpha1.RolloutStatus { return &w.rollout.Status }

func (w *world) report() *resourceplugin.WorkloadState {
	state := &resourceplugin.WorkloadState{UID: "uid", Total: int32(len(w.units)), Revision: w.template}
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

// move replaces at most one unit: a broken one that is out of place, or else a ready one if all are ready.
func (w *world) move(goal resourceplugin.Goal) resourceplugin.Phase {
	belongsOn := func(i int) string {
		if i < int(goal.StableUnits) {
			return goal.StableRevision
		}
		return goal.NewRevision
	}
	allReady := !slices.ContainsFunc(w.units, func(u unit) bool { return !u.ready })
	phase, state := resourceplugin.PhaseSuccessful, w.report()
	for i, u := range slices.Backward(w.units) {
		if u.ready && u.revision == belongsOn(i) {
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

func (w *world) decide(in decide.Input) decide.Decision {
	in.Workload, in.Runs, in.Now = w.report(), w.runs, w.now
	decision := decide.Decide(in)
	if w.inspect != nil {
		w.inspect(in, decision)
	}
	for _, event := range decision.Events {
		w.reasons = append(w.reasons, event.Reason)
	}
	return decision
}

// pass does what the reconciler does, and reports whether anything changed.
func (w *world) pass() bool {
	before, units := w.rollout, slices.Clone(w.units)
	decision := w.decide(decide.Input{Rollout: before})
	if decide.Compare(before, decision.Rollout) != decide.Moved {
		if decision.Route != nil {
			decision.RecordRoute(*w.report(), decide.Applied{Now: w.now, SettleDelay: settleDelay})
		}
		for _, kind := range decision.StartRuns {
			name := string(kind) + strconv.Itoa(len(w.runs))
			w.runs[name] = decide.Run{Phase: v1alpha1.AnalysisPhaseRunning, Step: w.stepOf(decision.Rollout)}
			*kind.Slot(&decision.Rollout.Status) = &v1alpha1.RolloutAnalysisRunStatus{Name: name, Status: v1alpha1.AnalysisPhasePending}
		}
		decision = w.decide(decide.Input{Rollout: decision.Rollout, Outcome: &decide.Outcome{Goal: *decision.Goal, Phase: w.move(*decision.Goal)}})
	}
	w.rollout = decision.Rollout
	return decide.Compare(before, w.rollout) != decide.Unchanged || !slices.Equal(units, w.units)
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
