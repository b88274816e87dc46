package record

// This file records a route once it is in force. Only what has really been applied is stored, since the next weight
// and the units that may be taken both depend on it.

import (
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// setRoute also returns how long a group that has lost its traffic is still to keep its last unit.
func setRoute(next *api.Rollout, snapshot pass.Snapshot, plan pass.Plan, applied *pass.AppliedRoute) (events []pass.Event, untilDrained time.Duration) {
	if applied == nil {
		return nil, 0
	}
	route, status, before := plan.Route, &next.Status, plan.AppliedTraffic()
	traffic := &pluginapi.Traffic{Main: route.Main.Name, Trial: route.Trial.Name, AwaitedTargets: applied.AwaitedTargets, RouteSteps: route.Steps, Serving: route.Serving}
	next.PluginStatus.Traffic, status.Canary.Weights, status.ALB, status.ALBs = traffic, route.Weights.DeepCopy(), applied.ALB, applied.ALBs
	if weights := status.Canary.Weights; weights != nil {
		weights.Verified = applied.Verified
		if old := plan.Weights; old == nil || old.Canary != weights.Canary || old.Stable != weights.Stable {
			events = append(events, pass.Normalf(conditions.TrafficWeightUpdatedReason, conditions.TrafficWeightUpdatedMessage, fmt.Sprint("to ", weights.Canary.Weight)))
		}
	}
	if blueGreen := next.Spec.Strategy.BlueGreen; blueGreen != nil {
		status.BlueGreen.ActiveSelector, status.BlueGreen.PreviewSelector = route.Main.Revision, ""
		if blueGreen.PreviewService != "" {
			status.BlueGreen.PreviewSelector = route.Trial.Revision
		}
	}

	draining := slices.DeleteFunc(slices.Clone(before.Serving), func(name string) bool {
		hasReadyUnit := slices.ContainsFunc(snapshot.Workload.Groups, func(group resourceplugin.Group) bool { return group.Name == name && group.Ready > 0 })
		return slices.Contains(route.Serving, name) || !hasReadyUnit
	})
	since := before.DrainingSince
	if since == nil || !route.InForce(plan.Position) {
		since = new(metav1.NewMicroTime(applied.At))
	}
	switch left := applied.SettleDelay - applied.At.Sub(since.Time); {
	case len(draining) == 0:
	case !pass.Verified(status.Canary.Weights) || applied.AwaitedTargets != "":
		traffic.Serving = pass.Union(route.Serving, draining)
	case left > 0:
		traffic.Serving, traffic.DrainingSince, untilDrained = pass.Union(route.Serving, draining), since, left
	}
	traffic.Groups = before.Groups
	if snapshot.Reported {
		traffic.Groups = groupsToRemember(snapshot.Workload, plan.Position, traffic.Serving)
	}
	return events, untilDrained
}

// groupsToRemember says how to find the pods that have traffic or may get it, for when the plugin cannot.
func groupsToRemember(workload resourceplugin.WorkloadState, position pass.Position, serving []string) (groups []pluginapi.Group) {
	for _, group := range workload.Groups {
		labels := group.Labels
		if len(labels) == 0 && workload.UnitsArePods {
			labels = map[string]string{v1alpha1.DefaultRolloutUniqueLabelKey: group.Revision}
		}
		if inUse := group.Revision == position.Stable || group.Revision == position.New || slices.Contains(serving, group.Name); inUse && len(labels) > 0 {
			groups = append(groups, pluginapi.Group{Name: group.Name, Revision: group.Revision, Labels: labels, Temporary: group.Temporary})
		}
	}
	return groups
}
