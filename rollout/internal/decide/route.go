package decide

import (
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Route is where traffic should go. Applying it in the order Services, hashes, weight never sends traffic
// to an empty side.
type Route struct {
	// Main is for the stable or active Service, and Trial for the canary or preview Service.
	Main, Trial resourceplugin.Group
	// Weight is the router's share for the revision CanaryHash.
	Weight                 int32
	StableHash, CanaryHash string
	// Undivided says that every unit is on the stable revision, so subsets need not select one.
	Undivided  bool
	Additional []v1alpha1.WeightDestination
	// Steps are the header and mirror steps that should be in force, in order.
	Steps []int32
	// Serving names the groups that this route sends traffic to.
	Serving []string
}

func (d *decider) routed() bool {
	return d.spec.Strategy.Canary != nil && d.spec.Strategy.Canary.TrafficRouting != nil
}

func (d *decider) hasTraffic() bool {
	canary := d.spec.Strategy.Canary
	return canary == nil || d.routed() || canary.StableService != "" || canary.CanaryService != "" || canary.PingPong != nil
}

// route is nil until there is a stable revision to route to.
func (d *decider) route() *Route {
	switch {
	case !d.hasTraffic() || d.status.StableRS == "":
		return nil
	case d.spec.Strategy.BlueGreen != nil:
		return d.blueGreenRoute()
	case d.routed():
		return d.weightedRoute()
	}
	canary, total := d.spec.Strategy.Canary, d.workload.Total
	units, wanted := d.advancingUnits(), d.stable()
	if d.advancing() && units == total {
		wanted = d.target()
	}
	route := &Route{Main: d.mainFollowing(wanted, (total+1)/2)}
	if route.Trial = route.Main; units > 0 && d.target().Ready > 0 {
		route.Trial = d.target()
	}
	if canary.StableService != "" || canary.PingPong != nil {
		route.Serving = []string{route.Main.Name}
	}
	if canary.CanaryService != "" || canary.PingPong != nil {
		route.Serving = union(route.Serving, []string{route.Trial.Name})
	}
	return route
}

func (d *decider) advancingUnits() int32 {
	if !d.advancing() {
		return 0
	}
	return d.canaryUnits(d.step())
}

func (d *decider) groupNamed(name string) resourceplugin.Group {
	for _, group := range d.workload.Groups {
		if group.Name == name {
			return group
		}
	}
	return resourceplugin.Group{}
}

// mainFollowing moves the main Service to the wanted group once that has enough ready units, or as many as
// the group it is on. It never leaves the Service on an empty group while another could serve.
func (d *decider) mainFollowing(wanted resourceplugin.Group, enough int32) resourceplugin.Group {
	var current resourceplugin.Group
	if traffic := d.progress.Traffic; traffic != nil {
		current = d.groupNamed(traffic.Main)
	}
	switch {
	case wanted.Ready > 0 && wanted.Ready >= min(enough, current.Ready):
		return wanted
	case current.Ready > 0:
		return current
	}
	// With nothing ready, stay where the next ready unit is expected.
	best := wanted
	if wanted.Name == "" {
		best = d.stable()
	}
	for _, group := range d.workload.Groups {
		if group.Ready > best.Ready {
			best = group
		}
	}
	return best
}

// weightedRoute plans a router's weight for units that are replaced in place: a side gains units before it
// gains traffic, and loses its traffic before its last unit.
func (d *decider) weightedRoute() *Route {
	stable, side, full := d.stable(), d.target(), d.maxWeight()
	var applied v1alpha1.TrafficWeights
	if weights := d.status.Canary.Weights; weights != nil {
		applied = *weights
	}
	weight, units := applied.Canary.Weight, d.advancingUnits()
	var wanted int32
	if units > 0 {
		wanted = d.weightAt(d.step())
	}

	// An abandoned revision that still has traffic stays the canary until it is drained or its successor can take over.
	if hash := applied.Canary.PodTemplateHash; weight > 0 && hash != side.Revision && hash != stable.Revision {
		abandoned := d.workload.Group(hash)
		abandoned.Revision = hash
		outgrown := side.Ready >= abandoned.Ready || (d.workload.CannotRevert && units > 0 && side.Available >= units)
		if !d.updating() || side.Ready == 0 || !outgrown {
			side, wanted, units = abandoned, 0, 0
		}
	}

	route := &Route{Main: stable, StableHash: d.status.StableRS, CanaryHash: side.Revision}
	if side.Revision != stable.Revision {
		route.Weight = d.nextWeight(weight, wanted, units, stable, side)
	}
	// Some routers need endpoints behind the stable Service even at full weight.
	handedOver := units == d.workload.Total && weight == full && route.Weight == full && verified(applied)
	if side.Ready > 0 && (handedOver || stable.Ready == 0) {
		route.Main = side
	}
	if route.Trial = route.Main; side.Ready > 0 && (units > 0 || weight > 0 || route.Weight > 0) {
		route.Trial = side
	}
	route.Undivided = !d.updating() && route.Weight == 0 && !slices.ContainsFunc(d.workload.Groups, func(group resourceplugin.Group) bool {
		return group.Revision != stable.Revision && len(group.Units) > 0
	})
	if units > 0 && side.Ready > 0 && !d.hurried() {
		for index, step := range d.steps()[:min(d.step()+1, d.stepCount())] {
			if step.SetHeaderRoute != nil || step.SetMirrorRoute != nil {
				route.Steps = append(route.Steps, int32(index))
			}
		}
	}
	if experiment := d.in.Experiment; experiment != nil && d.status.Canary.CurrentExperiment != "" && experiment.Phase == v1alpha1.AnalysisPhaseRunning && route.Weight <= wanted {
		route.Additional = experiment.Destinations
	}
	if route.Serving = []string{route.Main.Name}; side.Name != "" && (route.Weight > 0 || len(route.Steps) > 0) {
		route.Serving = union(route.Serving, []string{side.Name})
	}
	return route
}

func (d *decider) nextWeight(weight, wanted, units int32, stable, side resourceplugin.Group) int32 {
	total, full := max(d.workload.Total, 1), d.maxWeight()
	share := func(n int32) int32 { return int32(min(int64(full)*int64(n)/int64(total), int64(full))) }
	switch {
	case side.Ready == 0 && stable.Ready == 0:
		return weight
	case side.Ready == 0:
		return 0
	case stable.Ready == 0:
		return full
	case wanted < weight && stable.Ready < total-units:
		// A unit may carry twice its share, as it does in a blue-green switch at half.
		return max(wanted, min(weight, full-share(2*stable.Ready)))
	case wanted <= weight || side.Available >= min(units, total-1):
		return wanted
	case side.Available > d.unitsForWeight(weight):
		return max(weight, min(wanted, share(side.Available)))
	}
	return weight
}

func verified(weights v1alpha1.TrafficWeights) bool {
	return weights.Verified == nil || *weights.Verified
}

// routeSettled reports whether the traffic is where the present step wants it, and if not says so.
func (d *decider) routeSettled() bool {
	route := d.route()
	if route == nil {
		return true
	}
	if !route.IsApplied(d.Rollout) {
		d.awaited = "waiting for the traffic to be moved"
		return false
	}
	if !d.routed() {
		return true
	}
	// A lone unit takes all the traffic or none.
	wanted := d.weightAt(d.step())
	if d.workload.Total > 1 && d.advancingUnits() > 0 && (route.Weight != wanted || route.CanaryHash != d.status.CurrentPodHash) {
		d.awaited = fmt.Sprintf("waiting for both revisions to have the ready pods for weight %d", wanted)
		return false
	}
	if !verified(*d.status.Canary.Weights) {
		d.awaited = fmt.Sprintf("waiting for the router to confirm weight %d", route.Weight)
		return false
	}
	return true
}
