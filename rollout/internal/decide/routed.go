package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/argoproj/argo-rollouts/utils/weightutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// weights is status.canary.weights for a route, or nil without a router.
func (r *Route) weights(rollout *v1alpha1.Rollout) *v1alpha1.TrafficWeights {
	if canary := rollout.Spec.Strategy.Canary; canary == nil || canary.TrafficRouting == nil {
		return nil
	}
	stableService, canaryService := trafficrouting.GetStableAndCanaryServices(rollout, true)
	weights := &v1alpha1.TrafficWeights{
		Canary:     v1alpha1.WeightDestination{Weight: r.Weight, ServiceName: canaryService, PodTemplateHash: r.CanaryHash},
		Stable:     v1alpha1.WeightDestination{Weight: weightutil.MaxTrafficWeight(rollout) - r.Weight, ServiceName: stableService, PodTemplateHash: r.StableHash},
		Additional: r.Additional,
	}
	for _, destination := range r.Additional {
		weights.Stable.Weight -= destination.Weight
	}
	return weights
}

// IsApplied reports whether the status says that this is the route in force.
func (r *Route) IsApplied(rollout *api.Rollout) bool {
	traffic := rollout.PluginStatus.Traffic
	if traffic == nil || traffic.Main != r.Main.Name || traffic.Trial != r.Trial.Name || !slices.Equal(traffic.RouteSteps, r.Steps) {
		return false
	}
	wanted, applied := r.weights(rollout.Rollout), rollout.Status.Canary.Weights
	if wanted == nil || applied == nil {
		return wanted == nil && applied == nil
	}
	return wanted.Canary == applied.Canary && wanted.Stable == applied.Stable && slices.Equal(wanted.Additional, applied.Additional)
}

// Applied is what became of a route.
type Applied struct {
	// Verified is nil if no router can verify a weight.
	Verified *bool
	Now      time.Time
	// SettleDelay is how long a group keeps its last unit after losing its traffic.
	SettleDelay time.Duration
}

// RecordRoute notes in the decision's status that its route is now in force. Only what has really been
// applied is ever stored, since the next weight and the units that may be taken both depend on it.
func (d *Decision) RecordRoute(workload resourceplugin.WorkloadState, applied Applied) {
	route, status := d.Route, &d.Rollout.Status
	before := d.Rollout.PluginStatus.Traffic
	if before == nil {
		before = &api.Traffic{}
	}
	after := &api.Traffic{Main: route.Main.Name, Trial: route.Trial.Name, RouteSteps: route.Steps, Serving: route.Serving}

	draining := slices.DeleteFunc(slices.Clone(before.Serving), func(name string) bool {
		return slices.Contains(route.Serving, name) || !slices.ContainsFunc(workload.Groups, func(group resourceplugin.Group) bool {
			return group.Name == name && group.Ready > 0
		})
	})
	if len(draining) > 0 {
		since := before.DrainingSince
		unverified := applied.Verified != nil && !*applied.Verified
		if since == nil || !route.IsApplied(d.Rollout) {
			since = new(metav1.NewMicroTime(applied.Now))
		}
		if remaining := applied.SettleDelay - applied.Now.Sub(since.Time); unverified {
			after.Serving = union(route.Serving, draining)
		} else if remaining > 0 {
			after.Serving, after.DrainingSince, d.After = union(route.Serving, draining), since, Sooner(d.After, remaining)
		}
	}

	weights := route.weights(d.Rollout.Rollout)
	if weights != nil {
		weights.Verified = applied.Verified
		if old := status.Canary.Weights; old == nil || old.Canary != weights.Canary || old.Stable != weights.Stable {
			d.Events = append(d.Events, Event{Reason: conditions.TrafficWeightUpdatedReason,
				Message: fmt.Sprintf(conditions.TrafficWeightUpdatedMessage, fmt.Sprint("to ", route.Weight))})
		}
	}
	status.Canary.Weights, d.Rollout.PluginStatus.Traffic = weights, after
	if blueGreen := d.Rollout.Spec.Strategy.BlueGreen; blueGreen != nil {
		if status.BlueGreen.ActiveSelector, status.BlueGreen.PreviewSelector = route.Main.Revision, ""; blueGreen.PreviewService != "" {
			status.BlueGreen.PreviewSelector = route.Trial.Revision
		}
	}
}

// Sooner returns the shorter of two delays, where 0 means never.
func Sooner(a, b time.Duration) time.Duration {
	if a <= 0 || (b > 0 && b < a) {
		return max(b, 0)
	}
	return a
}
