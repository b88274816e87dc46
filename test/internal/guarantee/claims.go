package guarantee

// The status is the controller's word, so nothing in it is believed until it has been checked here. It may lag behind
// what the watcher has worked out, and then holds the controller to less. It may never be ahead.

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// controllerSet reports whether the API server has the controller as the last to set a field of the status.
func controllerSet(rollout *api.Rollout, field string) bool {
	for _, entry := range rollout.ManagedFields {
		var fields map[string]map[string]any
		if entry.Manager == api.FieldManager && entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.Raw, &fields) == nil && fields["f:status"]["f:"+field] != nil {
			return true
		}
	}
	return false
}

// disbelieve reports each false claim once, however long the status goes on making it.
func (r *replay) disbelieve(w *workload, format string, args ...any) {
	if claim := fmt.Sprintf(format, args...); !slices.Contains(w.disbelieved, claim) {
		w.disbelieved = append(w.disbelieved, claim)
		r.violate(Earned, "%s", claim)
	}
}

// followStatus brings the workload's revisions and its allowance up to date with what is believed of the status.
func (r *replay) followStatus(w *workload) {
	rollout := w.rollout
	r.followStrategy(w)
	r.followCurrent(w)
	if w.adoption != adopted {
		r.followAdoption(w)
	}
	r.advance(w)
	r.followStable(w)
	if w.atRest() {
		clear(w.allowed)
		return
	}
	a, claimed := r.attemptAt(w, w.current), w.strategy.positionIn(rollout)
	if rollout.Status.Abort {
		return
	}
	// The index counts steps that the watcher has not seen, if it was inherited along with an edit.
	if isComparable := hasSeenSteps(rollout) || rollout.Status.PromoteFull; claimed > a.furthest() && isComparable {
		r.disbelieve(w, "the status has the update to %s at position %d of its strategy, but it cannot be past %d", rollout.Status.CurrentPodHash, claimed, a.furthest())
	}
	w.allowed[w.current] = max(w.allowed[w.current], r.allowance(w, w.strategy, min(claimed, a.furthest())))
}

// followStrategy takes in an edit once the controller has, because one that is invalid or soon undone has no effect.
func (r *replay) followStrategy(w *workload) {
	if isFirst := w.stable == ""; !isFirst && !hasSeenSteps(w.rollout) {
		return
	}
	edited := strategyOf(w.rollout)
	for _, a := range w.attempts {
		a.fallBackTo(w.strategy.sharedWith(edited))
	}
	w.strategy = edited
}

func (r *replay) followCurrent(w *workload) {
	hash := w.rollout.Status.CurrentPodHash
	claimed := r.versionOf(hash)
	if claimed == w.current {
		return
	}
	if !w.catchUpWith(claimed) && w.adoption != inherited {
		r.disbelieve(w, "the status has revision %s as the new one, which the template does not ask for", hash)
		return
	}
	maps.DeleteFunc(w.attempts, func(target version, _ *attempt) bool {
		return target == w.current || !slices.Contains(w.templates, target)
	})
	w.current, w.updateStarted, w.allowed[claimed] = claimed, r.change.Seen, 0
}

// adoption says what is known of the stable revision that a Rollout names first.
type adoption int

const (
	// adopting has the controller choose it.
	adopting adoption = iota
	// inherited comes from before the history began, in a restored status or checkpoint. It has to be believed.
	inherited
	adopted
)

func (r *replay) followAdoption(w *workload) {
	rollout := w.rollout
	claimed := r.versionOf(rollout.Status.StableRS)
	if w.adoption == inherited {
		a := r.attemptAt(w, w.current)
		a.began, a.arrived, a.skipsSteps = 0, []time.Time{{}}, rollout.Status.PromoteFull
		a.reach(max(w.strategy.positionIn(rollout), w.strategy.pausedPosition(rollout)), time.Time{})
		if isResumed(rollout) {
			w.approve(a, rollout, time.Time{})
		}
	} else if older := r.olderReadyPod(w); claimed == w.template() && claimed != w.stable && older != nil {
		// An update is pending, so the template is not stable yet.
		claimed = older.version
	}
	w.adoption = adopted
	w.makeStable(claimed)
}

func (r *replay) olderReadyPod(w *workload) *pod {
	for p := range w.pods {
		if p.ready() && p.version != w.template() && !r.removedFromOutside(w, p) && (w.set != nil || r.isInService(p)) {
			return p
		}
	}
	return nil
}

func (r *replay) followStable(w *workload) {
	hash := w.rollout.Status.StableRS
	switch claimed := r.versionOf(hash); {
	case claimed == w.stable:
	case claimed == w.current && r.attemptAt(w, claimed).furthest() > w.strategy.lastPosition():
		w.makeStable(claimed)
	default:
		r.disbelieve(w, "the status has revision %s as the stable one, but no update to it has passed its steps and reached every pod", hash)
	}
}

func (w *workload) makeStable(stable version) {
	w.stable, w.wereStable = stable, append(w.wereStable, stable)
	delete(w.attempts, stable)
}

// followAnswer takes in a write of the controller's to the status of the Rollout that had the workload until then.
func (r *replay) followAnswer(w *workload, after *api.Rollout) {
	status := after.Status
	w.lastWrite = r.number
	if r.adopter(w) != after && w.isNamedBy(after) && after.DeletionTimestamp == nil && !r.change.Deleted {
		r.disbelieve(w, "the status has let go of workload %s, which the Rollout still names", w.GetName())
	}
	if a := w.attempts[w.current]; a != nil && status.Abort && status.AbortedAt != nil {
		a.began, a.skipsSteps, a.leastTotal = r.number, status.PromoteFull, r.leastTotal(w)
		a.fallBackTo(w.strategy.positionIn(after))
	}
}
