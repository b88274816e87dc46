package guarantee

// Two guarantees promise that something happens. A history can show only that it has not happened for a long time.

import (
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// patience is how long a controller may do nothing about an abort or an empty Service.
const patience = 30 * time.Second

func (w *workload) isInvalid() bool { return w.rollout != nil && isInvalid(w.rollout) }

func isInvalid(rollout *api.Rollout) bool {
	return slices.ContainsFunc(rollout.Status.Conditions, func(condition v1alpha1.RolloutCondition) bool {
		return condition.Type == v1alpha1.InvalidSpec && condition.Status == corev1.ConditionTrue
	})
}

// checkStalls looks at the time since the last change. Tests stop the controller of a valid Rollout on purpose, so
// its abort is judged only at the end of the history.
func (r *replay) checkStalls(now time.Time, ended bool) {
	for _, w := range r.named {
		if w.rollout == nil || now.Sub(w.lastMoved) < patience || (!ended && !w.isInvalid()) {
			continue
		}
		rule, reported := Reversible, len(r.Violations)
		if w.isInvalid() {
			rule = FailSafe
			r.checkEmptyServices(w, now)
		}
		limit := patience + w.longestDelay()
		if slot := r.slotToPutBack(w, now, limit); slot != "" {
			r.violate(rule, "the abort has left %s off the stable revision for %s, with nothing in the way", slot, limit)
		}
		if len(r.Violations) > reported {
			w.lastMoved = now
		}
	}
}

// slotToPutBack returns a slot that an abort has yet to put back, unless there is a reason to wait.
func (r *replay) slotToPutBack(w *workload, now time.Time, limit time.Duration) (found string) {
	aborted := w.rollout.Status.Abort || (w.consent.aborted && w.consent.revision == w.current)
	if !aborted || w.atRest() || w.oneWay || now.Sub(w.lastMoved) < limit || r.waitsForOtherMember(w, now.Add(-limit)) {
		return ""
	}
	for slot := range r.slots(w) {
		switch p := w.latest[slot]; {
		case p != nil && p.version != w.stable && r.budgetHasKept(p, now.Add(-limit)):
			return ""
		case p == nil || p.gone || (p.left.IsZero() && p.version != w.stable):
			found = max(found, slot)
		case !p.available(now.Add(-limit)):
			return ""
		}
	}
	return found
}

func (r *replay) checkEmptyServices(w *workload, now time.Time) {
	couldServe := false
	for p := range w.pods {
		couldServe = couldServe || (p.ready() && now.Sub(p.readyChanged) >= patience)
	}
	main, trial := w.rollout.Services()
	for _, service := range slices.Concat(main, trial) {
		if emptied := r.emptied[service]; couldServe && r.Services.Has(service) && r.hasTraffic(service) && !emptied.IsZero() && now.Sub(emptied) >= patience {
			r.violate(FailSafe, "Service %s has had traffic and no endpoint for %s, although pods are ready", service, patience)
		}
	}
}
