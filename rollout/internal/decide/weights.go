package decide

// This file turns a canary's steps into weights and counts of units.

import (
	"cmp"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/weightutil"
	"k8s.io/utils/ptr"
)

// canary is a canary strategy for a workload of a given size. It has no steps under any other strategy.
type canary struct {
	*v1alpha1.CanaryStrategy
	total, maxWeight int32
	// kept is the fewest units that any step has.
	kept int32
}

var noCanary v1alpha1.CanaryStrategy

func (s state) canary() canary {
	total := s.weighedUnits()
	return canary{cmp.Or(s.Rollout.Spec.Strategy.Canary, &noCanary), total, max(weightutil.MaxTrafficWeight(s.Rollout.Rollout), 1), min(s.KeptUnits, total)}
}

func (c canary) length() int32   { return int32(len(c.Steps)) }
func (c canary) hasRouter() bool { return c.TrafficRouting != nil }

// unitsAt is how many units belong on the new revision at a step.
func (c canary) unitsAt(step int32) int32 {
	if step >= c.length() {
		return c.total
	}
	weight, scale := c.weightAt(step), c.scaleAt(step)
	units := c.unitsFor(weight)
	switch {
	case scale.Replicas != nil:
		units = min(*scale.Replicas, c.total)
	case scale.Weight != nil:
		units = c.unitsFor(*scale.Weight)
	}
	if stableHasTraffic := c.hasRouter() && c.total > 1 && weight < c.maxWeight; stableHasTraffic {
		units = min(units, c.total-1)
	}
	return max(units, c.kept)
}

// unitsFor rounds a weight's share of the units down. With a router it rounds up, so that no unit is overloaded.
func (c canary) unitsFor(weight int32) int32 {
	if weight <= 0 {
		return 0
	}
	share, least := int64(c.total)*int64(weight), int64(1)
	if c.hasRouter() {
		share += int64(c.maxWeight) - 1
		least = max(least, int64(ptr.Deref(c.MinPodsPerReplicaSet, 0)))
	}
	return int32(min(max(share/int64(c.maxWeight), least), int64(c.total)))
}

// weightAt is the weight that the last setWeight up to a step asks for.
func (c canary) weightAt(step int32) int32 {
	if step >= c.length() {
		return c.maxWeight
	}
	for _, earlier := range slices.Backward(c.Steps[:step+1]) {
		if earlier.SetWeight != nil {
			return *earlier.SetWeight
		}
	}
	return 0
}

// scaleAt is the setCanaryScale in force at a step, or a zero one. With a router it lasts until matchTrafficWeight.
// Without one a weight is only another way to give a count, so the later of the two wins.
func (c canary) scaleAt(step int32) v1alpha1.SetCanaryScale {
	for _, earlier := range slices.Backward(c.Steps[:step+1]) {
		switch {
		case setsScale(earlier):
			return *earlier.SetCanaryScale
		case earlier.SetCanaryScale != nil, earlier.SetWeight != nil && !c.hasRouter():
			return v1alpha1.SetCanaryScale{}
		}
	}
	return v1alpha1.SetCanaryScale{}
}

func setsScale(step v1alpha1.CanaryStep) bool {
	return step.SetCanaryScale != nil && !step.SetCanaryScale.MatchTrafficWeight
}

// movesNothing reports whether a step asks for units and gets as many as there were before it.
func (c canary) movesNothing(index int32) bool {
	step, units := c.Steps[index], c.unitsAt(index)
	asksForUnits := setsScale(step) || (step.SetWeight != nil && *step.SetWeight > 0 && !c.hasRouter())
	return asksForUnits && c.kept == 0 && units == c.unitsAt(index-1) && (units > 0 || c.total == 0)
}
