package guarantee

// The API server checks an eviction against the PodDisruptionBudgets itself. It checks neither a deletion nor a lowered
// partition, so those are judged here, by each budget's spec and the pods.

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

type disruptionBudget struct {
	*policyv1.PodDisruptionBudget
	// since is when it got this spec, and reopened when it last went from allowing no eviction to allowing one.
	since, reopened time.Time
}

func (r *replay) budgetChanged(object *policyv1.PodDisruptionBudget) {
	budget := r.budgets[object.UID]
	if budget.PodDisruptionBudget == nil || budget.Generation != object.Generation {
		budget.since = r.change.Seen
	}
	if budget.PodDisruptionBudget != nil && budget.Status.DisruptionsAllowed == 0 {
		budget.reopened = r.change.Seen
	}
	budget.PodDisruptionBudget = object
	store(r.budgets, object.UID, budget, r.change.Deleted)
	if r.change.Deleted {
		r.budgetRemoved = r.change.Seen
	}
}

func (b disruptionBudget) covers(p *corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(p.Labels))
}

// required is how many of the expected pods must stay healthy.
func (b disruptionBudget) required(expected int) int {
	// The API server refuses a malformed number, and an absent one gives 0.
	if b.Spec.MaxUnavailable != nil {
		spare, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MaxUnavailable, expected, true)
		return expected - spare
	}
	count, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MinAvailable, expected, true)
	return count
}

// budgetSetting is config.disruptionBudgets.
type budgetSetting struct {
	ignoresBudgets bool
	respectedSince time.Time
}

// followBudgetSetting keeps the last value while the Rollout is invalid, as an abort then does.
func (w *workload) followBudgetSetting(rollout *api.Rollout, now time.Time) {
	if w.ignoresBudgets {
		w.respectedSince = now
	}
	w.ignoresBudgets = rollout.Plugin.Config["disruptionBudgets"] == "ignore" || (w.ignoresBudgets && w.isInvalid())
}

func (r *replay) checkDisruptionBudgets(w *workload, p *pod, decided time.Time) {
	known := decided.Add(-cacheLag)
	if p.evicted || w.ignoresBudgets || w.respectedSince.After(known) {
		return
	}
	for _, budget := range r.budgets {
		if !budget.covers(p.Pod) || budget.since.After(known) {
			continue
		}
		if healthy, expected := r.countCovered(budget, known); healthy-1 < budget.required(expected) {
			r.violate(Gentle, "healthy pod %s was taken, although PodDisruptionBudget %s needs %d and had %d", p.Name, budget.Name, budget.required(expected), healthy)
		}
	}
}

// countCovered counts a pod as healthy if it was lost from outside after the given time.
func (r *replay) countCovered(budget disruptionBudget, known time.Time) (healthy, expected int) {
	type place struct {
		*workload
		slot string
	}
	places, workloads := sets.New[place](), sets.New[*workload]()
	for _, p := range r.pods {
		if !budget.covers(p.Pod) {
			continue
		}
		if lostLately := p.readyAt > 0 && !p.taken && p.readyChanged.After(known); p.ready() || lostLately {
			places.Insert(place{p.workload, p.slot})
		}
		if !p.gone && !workloads.Has(p.workload) {
			workloads.Insert(p.workload)
			expected += r.total(p.workload)
		}
	}
	for _, other := range r.otherPods {
		if !budget.covers(other) {
			continue
		}
		if expected++; isReady(other) {
			healthy++
		}
	}
	return healthy + places.Len(), expected
}

// budgetHasKept reports whether Kubernetes would have refused to evict the pod at some time since the one given.
func (r *replay) budgetHasKept(p *pod, since time.Time) bool {
	if !p.ready() || p.workload.ignoresBudgets {
		return false
	}
	covering := 0
	for _, budget := range r.budgets {
		if !budget.covers(p.Pod) {
			continue
		}
		if covering++; covering > 1 || budget.Status.DisruptionsAllowed == 0 || budget.reopened.After(since) {
			return true
		}
	}
	return r.budgetRemoved.After(since)
}
