package guarantee

// This file works out how far an update may have come, from the pods, the checks, the time and the user's commands.
// That is an upper bound: each gate is passed at the first moment at which a controller could pass it, and what has
// once been true goes on counting, since a controller's cache may still show it.

import (
	"slices"
	"strconv"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// clockSlack is how much shorter than it was a wait may seem. Its start is stored in whole seconds, and the change that
// began it may have been recorded late.
const clockSlack = 5 * time.Second

// attempt is one try at updating a workload to one version. An abort or another template ends it.
type attempt struct {
	// began is the number of the change at which it did.
	began int
	// arrived has, for each position up to the furthest, when the update may have got there.
	arrived []time.Time
	// leastTotal is the fewest pods that the workload has had to have.
	leastTotal int
	// skipsSteps is set by promote --full.
	skipsSteps bool
}

func (a *attempt) furthest() int { return len(a.arrived) - 1 }

func (a *attempt) reach(position int, now time.Time) {
	for a.furthest() < position {
		a.arrived = append(a.arrived, now)
	}
}

func (a *attempt) fallBackTo(position int) { a.arrived = a.arrived[:min(position, a.furthest())+1] }

// check is a part of a strategy that an AnalysisRun or an Experiment decides.
type check struct {
	kind string
	step int
}

const experiment = "Experiment"

// run is an AnalysisRun or an Experiment.
type run struct {
	check
	version version
	// created is the number of a change, and failed a time.
	created   int
	succeeded bool
	failed    time.Time
}

func (r *replay) runChanged(object *unstructured.Unstructured) {
	known, labels := r.runs[object.GetUID()], object.GetLabels()
	if known == nil {
		known = &run{check: check{kind: labels[v1alpha1.RolloutTypeLabel]}, version: r.versionOf(labels[v1alpha1.DefaultRolloutUniqueLabelKey]), created: r.number}
		known.step, _ = strconv.Atoi(labels[v1alpha1.RolloutCanaryStepIndexLabel]) // Only a step's run has the label.
		if object.GetKind() == experiment {
			known.kind = experiment
		}
		r.runs[object.GetUID()] = known
	}
	phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
	calledOff, _, _ := unstructured.NestedBool(object.Object, "spec", "terminate")
	known.succeeded = known.succeeded || phase == string(v1alpha1.AnalysisPhaseSuccessful)
	switch hasFailed := phase == string(v1alpha1.AnalysisPhaseFailed) || phase == string(v1alpha1.AnalysisPhaseError); {
	case r.change.Deleted:
		known.failed = time.Time{}
	case hasFailed && !calledOff && known.failed.IsZero():
		known.failed = r.change.Seen
	}
}

func (r *replay) hasRun(w *workload, a *attempt, target version, matches func(*run) bool) bool {
	for _, run := range r.runs {
		if (run.version == target || w.partOf[run.version] == target) && run.created >= a.began && matches(run) {
			return true
		}
	}
	return false
}

// attemptAt begins an attempt at the version, unless one is under way.
func (r *replay) attemptAt(w *workload, target version) *attempt {
	if w.attempts[target] == nil {
		w.attempts[target] = &attempt{began: r.number, arrived: []time.Time{r.change.Seen}, leastTotal: r.leastTotal(w)}
	}
	return w.attempts[target]
}

func (r *replay) advanceAll() {
	for _, w := range r.named {
		r.advance(w)
	}
}

// advance follows both the template and the update in the status, as the controller may not have seen the former.
func (r *replay) advance(w *workload) {
	for _, target := range []version{w.current, w.template()} {
		if w.rollout != nil && target != w.stable {
			r.passOpenGates(w, r.attemptAt(w, target), target)
		}
	}
}

func (r *replay) passOpenGates(w *workload, a *attempt, target version) {
	now, spec := r.change.Seen, w.rollout.Spec
	a.leastTotal = min(a.leastTotal, r.leastTotal(w))
	skipsSteps := a.skipsSteps || (spec.RollbackWindow != nil && slices.Contains(w.wereStable, target))
	if skipsSteps {
		a.reach(w.strategy.lastPosition(), now)
	}
	backgroundHasFailed := !skipsSteps && w.strategy.Canary != nil && r.hasRun(w, a, target, func(run *run) bool {
		return run.kind == v1alpha1.RolloutTypeBackgroundRunLabel && !run.failed.IsZero() && now.Sub(run.failed) > longestLag
	})
	if spec.Paused || backgroundHasFailed {
		return
	}
	for a.furthest() <= w.strategy.lastPosition() {
		next, opened := w.gateAt(a.furthest(), a.leastTotal), now
		if next.wait > 0 {
			opened = a.arrived[a.furthest()].Add(max(next.wait-clockSlack, 0))
		}
		checkIsDue := next.check != check{} && !r.hasRun(w, a, target, func(run *run) bool { return run.check == next.check && run.succeeded })
		if next.needsPromote || (next.wait > clockSlack && now.Before(opened)) || checkIsDue || !r.hasHadPods(w, a, target, next) {
			return
		}
		a.reach(a.furthest()+1, opened)
	}
}

func (r *replay) hasHadPods(w *workload, a *attempt, target version, wanted gate) bool {
	if wanted.pods <= 0 && wanted.previewPods <= 0 {
		return true
	}
	own, preview := sets.New[string](), sets.New[string]()
	for _, p := range r.pods {
		switch goneBefore := p.gone && p.goneAt < a.began; {
		case p.readyAt == 0 || goneBefore:
		case p.workload == w && p.version == target:
			own.Insert(p.slot)
		case p.previews == target:
			preview.Insert(p.slot)
		}
	}
	return own.Len() >= wanted.pods && preview.Len() >= wanted.previewPods
}

// followCommand takes in a write of the user's to the status, which is for the update that the status showed.
func (r *replay) followCommand(w *workload, before, after *api.Rollout) {
	was, is, now := before.Status, after.Status, r.change.Seen
	a := r.attemptAt(w, w.current)
	if retried := was.Abort && !is.Abort && was.AbortedAt != nil; retried {
		a.began, a.arrived[0] = r.number, now
		a.fallBackTo(w.strategy.positionIn(before))
	}
	a.skipsSteps = a.skipsSteps || (is.PromoteFull && !was.PromoteFull)

	movedStep := stepOf(before) != stepOf(after) && w.strategy.BlueGreen == nil
	if movedStep {
		a.reach(w.strategy.positionIn(after), now)
	}
	// A second promote may move the step before the controller has used the first.
	if endedPause := len(is.PauseConditions) < len(was.PauseConditions); endedPause || (movedStep && isResumed(after)) {
		w.approve(a, after, now)
	}
}

func isResumed(rollout *api.Rollout) bool {
	return rollout.Status.ControllerPause && len(rollout.Status.PauseConditions) == 0
}

func (w *workload) approve(a *attempt, rollout *api.Rollout, now time.Time) {
	switch position := w.strategy.positionIn(rollout); {
	case w.strategy.BlueGreen != nil:
		a.reach(atApproval+1, now)
	case w.strategy.gateAt(position, 0).isPause:
		a.reach(position+1, now)
	}
}
