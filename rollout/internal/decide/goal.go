package decide

import (
	"cmp"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/weightutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// goal is what the workload should look like at the Rollout's present position.
func (d *decider) goal() resourceplugin.Goal {
	total := d.workload.Total
	goal := resourceplugin.Goal{
		StableRevision: cmp.Or(d.status.StableRS, d.status.CurrentPodHash),
		NewRevision:    d.status.CurrentPodHash,
		NewUnits:       total,
		Paused:         d.halted() && !d.status.Abort,
		Serving:        d.serving(),
	}
	switch {
	case !d.updating():
	case d.status.Abort:
		goal.NewUnits = 0
	case d.spec.Strategy.BlueGreen != nil:
		goal.NewUnits = d.blueGreenUnits(d.progress.Stage)
		goal.SideBySide = d.workload.SideBySide && d.progress.Stage != api.StageReplacing
	default:
		goal.NewUnits = d.canaryUnits(d.step())
		// Between two moves there is nothing to stop, and the count goes on following the replicas.
		goal.Paused = goal.Paused && (d.step() >= d.stepCount() || goal.NewUnits != d.canaryUnits(d.step()-1))
	}
	goal.StableUnits = total
	if !goal.SideBySide {
		goal.StableUnits -= goal.NewUnits
	}
	if d.restartDue() && !d.servedByOneUnit(goal.Serving) {
		goal.RestartAt = d.spec.RestartAt
	}
	return goal
}

// holds reports whether the plugin has just said that the present goal is met.
func (d *decider) holds() bool {
	outcome, goal := d.in.Outcome, d.goal()
	return outcome != nil && outcome.Phase == resourceplugin.PhaseSuccessful && d.workload.Revision == goal.NewRevision && sameUnits(outcome.Goal, goal)
}

func sameUnits(a, b resourceplugin.Goal) bool {
	return a.NewRevision == b.NewRevision && a.NewUnits == b.NewUnits && a.StableUnits == b.StableUnits && a.SideBySide == b.SideBySide
}

func (d *decider) restartDue() bool {
	at := d.spec.RestartAt
	return at != nil && !at.Equal(d.status.RestartedAt) && d.elapsed(at.Time)
}

// servedByOneUnit is true while a restart would have to empty a side that has traffic.
func (d *decider) servedByOneUnit(serving []string) bool {
	return d.updating() && slices.ContainsFunc(d.workload.Groups, func(group resourceplugin.Group) bool {
		return len(group.Units) == 1 && !group.Temporary && slices.Contains(serving, group.Name)
	})
}

// serving lists the groups that have traffic, had it a moment ago or are about to get it.
func (d *decider) serving() []string {
	var names []string
	if traffic := d.progress.Traffic; traffic != nil && d.hasTraffic() {
		names = traffic.Serving
	}
	if d.Route != nil {
		names = union(names, d.Route.Serving)
	}
	if d.workload.Total > 1 {
		return names
	}
	// A lone unit has to go even though it serves.
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !d.groupNamed(name).Temporary })
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// canaryUnits is how many units belong on the new revision at a step.
func (d *decider) canaryUnits(step int32) int32 {
	total := d.workload.Total
	if step >= d.stepCount() {
		return total
	}
	weight, scale := d.weightAt(step), d.scaleAt(step)
	var units int32
	switch {
	case scale != nil && scale.Replicas != nil:
		units = min(*scale.Replicas, total)
	case scale != nil && scale.Weight != nil:
		units = d.unitsForWeight(*scale.Weight)
	default:
		units = d.unitsForWeight(weight)
	}
	if d.routed() && total > 1 && weight < d.maxWeight() {
		return min(units, total-1)
	}
	return units
}

func (d *decider) unitsForWeight(weight int32) int32 {
	total, full := int64(d.workload.Total), int64(d.maxWeight())
	if weight <= 0 {
		return 0
	}
	share := total * int64(weight)
	least := int64(1)
	if d.routed() {
		share += full - 1
		if minimum := d.spec.Strategy.Canary.MinPodsPerReplicaSet; minimum != nil {
			least = max(least, int64(*minimum))
		}
	}
	return int32(min(max(share/full, least), total))
}

// weightAt is the weight that the last setWeight up to a step asks for.
func (d *decider) weightAt(step int32) int32 {
	if step >= d.stepCount() {
		return d.maxWeight()
	}
	for _, s := range slices.Backward(d.steps()[:step+1]) {
		if s.SetWeight != nil {
			return *s.SetWeight
		}
	}
	return 0
}

// scaleAt is the setCanaryScale in force at a step. With a router it lasts until matchTrafficWeight. Without
// one a weight is only another way to give a count, so the later of the two wins.
func (d *decider) scaleAt(step int32) *v1alpha1.SetCanaryScale {
	for _, s := range slices.Backward(d.steps()[:step+1]) {
		switch {
		case s.SetCanaryScale != nil && !s.SetCanaryScale.MatchTrafficWeight:
			return s.SetCanaryScale
		case s.SetCanaryScale != nil, s.SetWeight != nil && !d.routed():
			return nil
		}
	}
	return nil
}

func (d *decider) maxWeight() int32 { return max(weightutil.MaxTrafficWeight(d.Rollout.Rollout), 1) }

// newSide is the group that a goal's NewUnits are in.
func (d *decider) newSide(goal resourceplugin.Goal) resourceplugin.Group {
	if !goal.SideBySide {
		return d.target()
	}
	for _, group := range d.workload.Groups {
		if group.Temporary && group.Revision == goal.NewRevision {
			return group
		}
	}
	return resourceplugin.Group{}
}

// remaining counts the units that are not yet available where the goal wants them.
func (d *decider) remaining(goal resourceplugin.Goal) int32 {
	count := max(goal.NewUnits-d.newSide(goal).Available, 0)
	if goal.StableRevision != goal.NewRevision {
		count += max(goal.StableUnits-d.stable().Available, 0)
	}
	if goal.RestartAt != nil {
		count += d.workload.AwaitingRestart
	}
	return count
}

func (d *decider) microNow() *metav1.MicroTime { return new(metav1.NewMicroTime(d.in.Now)) }
