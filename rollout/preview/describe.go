package preview

// This file reads a step's counts and traffic off the world.

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
)

func (w *world) describe(step forecast.Step) forecast.Step {
	snapshot := w.observe()
	workload := snapshot.Workload
	step.TotalUnits, step.Traffic = workload.Total, w.traffic()
	// In a list, the weights count only the members whose template has changed.
	if changed := api.ChangedUnits(snapshot.List.Statuses()); changed > 0 {
		step.TotalUnits = changed
	}
	for _, group := range workload.Groups {
		switch {
		case group.Temporary:
			step.PreviewUnits += int32(len(group.Units))
		case group.Revision == workload.Revision:
			step.NewUnits += int32(len(group.Units))
		}
	}
	return step
}

// sameState reports whether a step leaves the pods and the traffic as the one before it did.
func sameState(before, step forecast.Step) bool {
	return len(step.Moves) == 0 && before.PreviewUnits == step.PreviewUnits && equality.Semantic.DeepEqual(before.Traffic, step.Traffic)
}

func (w *world) traffic() *forecast.Traffic {
	route, status := w.rollout.PluginStatus.Traffic, w.rollout.Status
	if route == nil {
		return nil
	}
	traffic, groups := &forecast.Traffic{Services: []forecast.Service{}, Routes: []string{}}, w.observe().Workload.Groups
	add := func(services []string, groupName string) {
		side := forecast.Stable
		for _, group := range groups {
			if group.Name == groupName && group.Revision != status.StableRS {
				side = forecast.New
			}
		}
		for _, name := range services {
			traffic.Services = append(traffic.Services, forecast.Service{Name: name, Selects: side})
		}
	}
	main, trial := w.rollout.Services()
	add(main, route.Main)
	add(trial, route.Trial)
	if weights := status.Canary.Weights; weights != nil {
		traffic.Weight = new(weights.Canary.Weight)
	}
	for _, index := range route.RouteSteps {
		var name string
		var matches bool
		switch step := w.rollout.Spec.Strategy.Canary.Steps[index]; {
		case step.SetHeaderRoute != nil:
			name, matches = step.SetHeaderRoute.Name, len(step.SetHeaderRoute.Match) > 0
		case step.SetMirrorRoute != nil:
			name, matches = step.SetMirrorRoute.Name, len(step.SetMirrorRoute.Match) > 0
		}
		// A step that matches nothing removes the route of its name.
		if traffic.Routes = slices.DeleteFunc(traffic.Routes, func(earlier string) bool { return earlier == name }); matches {
			traffic.Routes = append(traffic.Routes, name)
		}
	}
	return traffic
}
