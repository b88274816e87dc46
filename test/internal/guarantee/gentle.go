package guarantee

import (
	"encoding/json"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// checkGentle judges the taking of a ready pod.
func (r *replay) checkGentle(w *workload, p *pod) {
	decided, exposure := r.change.Seen, p.exposureAtRemoval()
	if exposure != nil {
		decided = exposure.at
	}
	if p.firstOnSecondChange || (exposure != nil && exposure.wasDown) {
		return
	}
	if exposure == nil || !exposure.byUser {
		r.checkDisruptionBudgets(w, p, decided)
		r.checkApart(w, p, decided)
	}
	if exposure != nil && !exposure.byUser {
		r.checkTakenByPin(w, p, exposure)
	}
	if !p.available(r.change.Seen) {
		return
	}
	if down, budget := r.unavailable(w, decided), w.budget(r.total(w)); len(down) >= budget {
		r.violate(Gentle, "available pod %s was taken while %v were unavailable, with a budget of %d", p.Name, down, budget)
	}
}

// unavailable lists the slots without an available pod, leaving out those that the controller may not have known of
// when it decided.
func (r *replay) unavailable(w *workload, decided time.Time) []string {
	var down []string
	// Of two daemon pods that race for a node, the older is the one that stays.
	served := map[string]bool{}
	for p := range w.pods {
		served[p.slot] = served[p.slot] || p.available(r.change.Seen)
	}
	for slot, since := range r.slots(w) {
		p := w.latest[slot]
		if p != nil {
			if served[slot] || r.skippedNode(w, p) || r.isJoining(w, p) {
				continue
			}
			if p.readyChanged.After(since) {
				since = p.readyChanged
			}
		}
		ourDoing := p != nil && (p.taken || p.replacesTaken || (p.ready() && p.moved))
		if ourDoing || since.Before(w.updateStarted) || decided.Sub(since) > cacheLag {
			down = append(down, slot)
		}
	}
	slices.Sort(down)
	return down
}

// budget is how many pods may be unavailable at once.
func (w *workload) budget(total int) int {
	if w.set != nil {
		return w.setBudget(total)
	}
	var limit *intstr.IntOrString
	if strategy := w.rollout.Spec.Strategy; strategy.Canary != nil {
		limit = strategy.Canary.MaxUnavailable
	} else if strategy.BlueGreen != nil {
		limit = strategy.BlueGreen.MaxUnavailable
	}
	var original appsv1.DaemonSetUpdateStrategy
	if limit == nil && json.Unmarshal([]byte(w.daemon.Annotations[api.OriginalStrategyAnnotation]), &original) == nil && original.RollingUpdate != nil {
		limit = original.RollingUpdate.MaxUnavailable
	}
	count, _ := intstr.GetScaledValueFromIntOrPercent(limit, total, true) // An absent limit gives 0.
	return max(count, 1)
}
