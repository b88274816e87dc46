package decide

// This file plans a router's weight. Units are replaced in place, so one side shrinks as the other grows, and the
// weight has to follow the ready units: a side gains units before it gains traffic, and loses its traffic before
// its last unit.

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// canarySide is the group behind the router's canary destination, and the units and weight that it should reach.
type canarySide struct {
	resourceplugin.Group
	wantedUnits, wantedWeight int32
}

func appliedCanary(s state) v1alpha1.WeightDestination {
	return ptr.Deref(s.Weights, v1alpha1.TrafficWeights{}).Canary
}

// canarySideOf is the new revision. But a revision that a second change has superseded stays the canary until its
// traffic has drained, or its successor can take that over.
func canarySideOf(s state) canarySide {
	side, applied := canarySide{Group: s.newGroup(), wantedUnits: unitsOnNew(s)}, appliedCanary(s)
	if side.wantedUnits > 0 {
		side.wantedWeight = s.canary().weightAt(s.step())
	}
	if isFrozen(s) {
		side.wantedWeight = applied.Weight
	}
	if applied.Weight == 0 || applied.PodTemplateHash == side.Revision || applied.PodTemplateHash == s.stableGroup().Revision {
		return side
	}
	superseded := s.Workload.Group(applied.PodTemplateHash)
	superseded.Revision = applied.PodTemplateHash
	// In a one-way update the superseded units stay, so the successor may never have as many.
	isComplete := s.Workload.CannotRevert && side.wantedUnits > 0 && side.Available >= side.wantedUnits
	if canTakeOver := s.Updating() && side.Ready > 0 && (side.Ready >= superseded.Ready || isComplete); canTakeOver {
		return side
	}
	return canarySide{Group: superseded}
}

func weightedRoute(s state) *pass.Route {
	stable, side, full := s.stableGroup(), canarySideOf(s), s.canary().maxWeight
	applied, weight := appliedCanary(s).Weight, nextWeight(s, side)
	route := &pass.Route{Main: stable, Weights: weightsOf(s, side, weight)}

	// Some routers need endpoints behind the stable Service even at full weight.
	hasAllTraffic := side.wantedUnits == s.Workload.Total && applied == full && weight == full && pass.Verified(s.Weights)
	if side.Ready > 0 && (hasAllTraffic || stable.Ready == 0) {
		route.Main = side.Group
	}
	route.Trial = route.Main
	// AWS gives a pod its readiness gate only if a Service selects it when it is created. With no weight, the
	// Service may be empty.
	selectsAhead := s.canary().PingPong != nil && s.canary().TrafficRouting.ALB != nil && side.wantedUnits > 0 && applied == 0 && weight == 0
	if inUse := side.wantedUnits > 0 || applied > 0 || weight > 0; selectsAhead || (inUse && side.Ready > 0) {
		route.Trial = side.Group
	}
	route.AllStable = !s.Updating() && weight == 0 && !slices.ContainsFunc(s.Workload.Groups, func(group resourceplugin.Group) bool {
		return group.Revision != stable.Revision && len(group.Units) > 0
	})
	if side.wantedUnits > 0 && side.Ready > 0 && !s.CanaryServiceBroken && !skipsSteps(s) {
		route.Steps = routeStepsSoFar(s)
	}
	route.Serving = []string{route.Main.Name}
	if side.Name != "" && (weight > 0 || len(route.Steps) > 0) {
		route.Serving = pass.Union(route.Serving, []string{side.Name})
	}
	return route
}

func nextWeight(s state, side canarySide) int32 {
	steps, stable, applied := s.canary(), s.stableGroup(), appliedCanary(s).Weight
	total, full, wanted := max(steps.total, 1), steps.maxWeight, side.wantedWeight
	shareOf := func(units int32) int32 { return int32(min(int64(full)*int64(units)/int64(total), int64(full))) }
	stableIsStillGrowing := wanted < applied && stable.Ready < total-side.wantedUnits
	switch {
	case side.Revision == stable.Revision || s.CanaryServiceBroken:
		return 0
	case side.Ready == 0 && stable.Ready == 0:
		return applied
	case side.Ready == 0:
		return 0
	case stable.Ready == 0:
		return full
	case stableIsStillGrowing:
		// A unit may carry twice its share, as it does in a blue-green switch at half.
		return max(wanted, min(applied, full-shareOf(2*stable.Ready)))
	case wanted <= applied || side.Available >= min(side.wantedUnits, total-1):
		return wanted
	case side.Available > steps.unitsFor(applied):
		return max(applied, min(wanted, shareOf(side.Available)))
	}
	return applied
}

func weightsOf(s state, side canarySide, weight int32) *v1alpha1.TrafficWeights {
	// Ping and pong may have changed places in this very decision.
	rollout := *s.Rollout.Rollout
	rollout.Status.Canary.StablePingPong = s.StablePingPong
	stableService, canaryService := trafficrouting.GetStableAndCanaryServices(&rollout, true)
	weights := &v1alpha1.TrafficWeights{
		Canary: v1alpha1.WeightDestination{Weight: weight, ServiceName: canaryService, PodTemplateHash: side.Revision},
		Stable: v1alpha1.WeightDestination{Weight: s.canary().maxWeight - weight, ServiceName: stableService, PodTemplateHash: s.Stable},
	}
	experiment := s.Experiment
	if running := s.ExperimentName != "" && experiment != nil && experiment.Phase == v1alpha1.AnalysisPhaseRunning; running && weight <= side.wantedWeight {
		weights.Additional = experiment.Destinations
	}
	for _, destination := range weights.Additional {
		weights.Stable.Weight -= destination.Weight
	}
	return weights
}

func routeStepsSoFar(s state) (indexes []int32) {
	for index, step := range s.canary().Steps {
		if int32(index) <= s.step() && isRouteStep(step) {
			indexes = append(indexes, int32(index))
		}
	}
	return indexes
}
