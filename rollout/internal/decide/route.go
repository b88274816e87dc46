package decide

// This file says which group each Service should select. The main Service is the stable or active one, and the
// trial Service the canary or preview one. Neither is left on a group with no ready unit while another could serve.

import (
	"slices"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// routeOf is nil until there is a stable revision to route to, and while nothing is known of the groups.
func routeOf(s state) *pass.Route {
	route, side := strategyRoute(s), pass.NewSide(s.Workload, unitsOf(s))
	// A main Service whose selector has changed along with the template can only be served by the new revision.
	isUnselected := func(group string) bool { return slices.Contains(s.Unselected, group) }
	if route != nil && s.Advancing() && side.Ready > 0 && isUnselected(route.Main.Name) {
		route.Main, route.Serving = side, pass.Union(slices.DeleteFunc(route.Serving, isUnselected), []string{side.Name})
	}
	return route
}

func strategyRoute(s state) *pass.Route {
	switch {
	case !s.Rollout.MovesTraffic() || s.Stable == "" || len(s.Workload.Groups) == 0:
		return nil
	case s.Rollout.Spec.Strategy.BlueGreen != nil:
		return blueGreenRoute(s)
	case s.canary().hasRouter():
		return weightedRoute(s)
	}
	total, units, wanted := s.Workload.Total, unitsOnNew(s), s.stableGroup()
	if s.Advancing() && units == total {
		wanted = s.newGroup()
	}
	main := mainGroup(s, wanted, (total+1)/2)
	if units > 0 && s.newGroup().Ready > 0 {
		return serviceRoute(s, main, s.newGroup())
	}
	return serviceRoute(s, main, main)
}

// serviceRoute is a route without a router. A group has traffic if the strategy names a Service for it.
func serviceRoute(s state, main, trial resourceplugin.Group) *pass.Route {
	route := &pass.Route{Main: main, Trial: trial}
	mainServices, trialServices := s.Rollout.Services()
	if len(mainServices) > 0 {
		route.Serving = []string{main.Name}
	}
	if len(trialServices) > 0 {
		route.Serving = pass.Union(route.Serving, []string{trial.Name})
	}
	return route
}

func blueGreenRoute(s state) *pass.Route {
	side, total := pass.NewSide(s.Workload, unitsOf(s)), s.Workload.Total
	var main resourceplugin.Group
	switch switched := s.Advancing() && (s.Stage == pluginapi.StageSwitched || s.Stage == pluginapi.StageReplacing); {
	case !switched:
		main = activeGroupBeforeSwitch(s)
	case s.Stage == pluginapi.StageReplacing && s.Workload.SideBySide:
		// The temporary group is at full size, so it can serve until the workload is whole again.
		main = mainGroup(s, side, total)
	default:
		main = mainGroup(s, side, total/2)
	}
	if s.Advancing() && s.Stage != pluginapi.StageReplacing && side.Ready > 0 {
		return serviceRoute(s, main, side)
	}
	return serviceRoute(s, main, main)
}

// activeGroupBeforeSwitch also serves an abort. The Service goes back at once while the old side is still as large
// as it was left at the switch.
func activeGroupBeforeSwitch(s state) resourceplugin.Group {
	total := s.Workload.Total
	kept := total
	if !s.Workload.SideBySide {
		kept -= blueGreenUnits(s, pluginapi.StageSwitched)
	}
	main := mainGroup(s, s.stableGroup(), min(kept, total/2))
	if !main.Temporary || !s.Workload.CannotRevert {
		return main
	}
	// The stable revision will not grow again, and the temporary group must not serve for good.
	lasting := slices.DeleteFunc(slices.Clone(s.Workload.Groups), func(group resourceplugin.Group) bool { return group.Temporary })
	return mainGroup(s, mostReady(s.stableGroup(), lasting), total/2)
}

// mainGroup moves the main Service to the wanted group once that has enough ready units, or as many as the group
// that the Service is on.
func mainGroup(s state, wanted resourceplugin.Group, enough int32) resourceplugin.Group {
	var current resourceplugin.Group
	if s.Traffic != nil {
		current = s.groupNamed(s.Traffic.Main)
	}
	switch {
	case wanted.Ready > 0 && wanted.Ready >= min(enough, current.Ready):
		return wanted
	case current.Ready > 0:
		return current
	}
	// Any group with a ready unit will do now. With none, the Service goes where the next one is expected.
	if wanted.Name == "" {
		wanted = s.stableGroup()
	}
	return mostReady(wanted, s.Workload.Groups)
}

// mostReady returns the group with the most ready units. A tie goes to the preferred one.
func mostReady(preferred resourceplugin.Group, others []resourceplugin.Group) resourceplugin.Group {
	return slices.MaxFunc(append([]resourceplugin.Group{preferred}, others...), func(a, b resourceplugin.Group) int { return int(a.Ready - b.Ready) })
}
