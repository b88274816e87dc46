// Package traffic puts a decided route into force, through Services and upstream's routers.
package traffic

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/istio"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	ingressutil "github.com/argoproj/argo-rollouts/utils/ingress"
	"github.com/argoproj/argo-rollouts/utils/record"
	smiclient "github.com/servicemeshinterface/smi-sdk-go/pkg/gen/client/split/clientset/versioned"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
)

// Network is what traffic is moved with. It serves every plugin Rollout.
type Network struct {
	Kube      kubernetes.Interface
	Dynamic   dynamic.Interface
	SMI       smiclient.Interface
	Services  cache.SharedIndexInformer
	Ingresses *ingressutil.IngressWrap
	// Istio is never run. It carries the client, informers and listers.
	Istio    *istio.IstioController
	Recorder record.EventRecorder
	// SettleDelay is how long a group keeps its last pod after losing its traffic.
	SettleDelay time.Duration
	// Resync is how often routers that nobody watches are set again. Zero is never.
	Resync time.Duration
}

// Router moves the traffic of one Rollout. What it remembers only saves requests.
type Router struct {
	*Network

	// applied identifies the route that this process last put into force without a fault.
	applied   string
	appliedAt time.Time
	// checked is the generation whose unwatched routing objects were found in order.
	checked int64
	written watch.Writes[*corev1.Service]
}

// Apply puts the decision's route into force and records it there. A route that is new to this process is
// applied from live reads; a known one is only repaired where a cache shows drift.
func (r *Router) Apply(ctx context.Context, decision *decide.Decision, workload resourceplugin.WorkloadState) error {
	rollout, route := decision.Rollout, decision.Route
	if route == nil {
		r.applied = ""
		return r.releaseOtherServices(ctx, rollout, nil)
	}
	id := fmt.Sprint(rollout.Generation, ptr.Deref(rollout.Status.CurrentStepIndex, 0), rollout.Status.Canary.StablePingPong, route.Main.Labels, route.Trial.Labels,
		route.Weight, route.StableHash, "/", route.CanaryHash, route.Undivided, route.Additional, route.Steps)
	before := r.applied
	fresh := id != before || !route.IsApplied(rollout) || (r.Resync > 0 && time.Since(r.appliedAt) > r.Resync)
	r.applied = ""

	verified := ptr.Deref(rollout.Status.Canary.Weights, v1alpha1.TrafficWeights{}).Verified
	verify := fresh || !ptr.Deref(verified, true)
	routers, err := r.routers(standin.Rollout(rollout, workload), &rollout.Status, verify)
	if err != nil {
		return err
	}
	remove, add := stepChanges(decision, fresh, before == "")
	if remove {
		if err := routers.each(router.RemoveManagedRoutes); err != nil {
			return err
		}
	}
	if err := r.narrowServices(ctx, decision, fresh); err != nil {
		return err
	}
	if err := r.awaitEndpoints(ctx, decision, workload); err != nil {
		return err
	}
	if err := routers.each(func(router router) error { return r.drainCanaryNode(ctx, router, decision) }); err != nil {
		return err
	}
	if err := routers.each(func(router router) error { return setRoute(router, route, add) }); err != nil {
		return err
	}
	if verify {
		verified = verifyWeight(routers, decision)
	}
	if r.applied = id; fresh {
		r.appliedAt = time.Now()
	}
	decision.RecordRoute(workload, decide.Applied{Verified: verified, Now: time.Now(), SettleDelay: r.SettleDelay})
	return nil
}

// stepChanges says whether the header and mirror routes must be removed, and which steps to apply then.
func stepChanges(decision *decide.Decision, fresh, unsure bool) (remove bool, add []v1alpha1.CanaryStep) {
	wanted := decision.Route.Steps
	var inForce []int32
	if traffic := decision.Rollout.PluginStatus.Traffic; traffic != nil {
		inForce = traffic.RouteSteps
	}
	if len(inForce) <= len(wanted) && slices.Equal(inForce, wanted[:len(inForce)]) {
		// A route may have been set and not recorded.
		remove = len(wanted) == 0 && fresh && (unsure || decision.Route.Weight == 0)
		wanted = wanted[len(inForce):]
	} else {
		remove = true
	}
	for _, index := range wanted {
		add = append(add, decision.Rollout.Spec.Strategy.Canary.Steps[index])
	}
	return remove, add
}

func setRoute(router router, route *decide.Route, steps []v1alpha1.CanaryStep) error {
	canaryHash, stableHash := route.CanaryHash, route.StableHash
	if route.Undivided && router.Type() == istio.Type {
		// A subset then also takes in a pod that is re-created while we are not there to label it.
		canaryHash, stableHash = "", ""
	}
	if err := router.UpdateHash(canaryHash, stableHash, route.Additional...); err != nil {
		return err
	}
	if err := router.SetWeight(route.Weight, route.Additional...); err != nil {
		return err
	}
	for _, step := range steps {
		var err error
		if step.SetHeaderRoute != nil {
			err = router.SetHeaderRoute(step.SetHeaderRoute)
		} else {
			err = router.SetMirrorRoute(step.SetMirrorRoute)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// verifyWeight returns nil if no router can tell, and else whether all that can agree.
func verifyWeight(routers routers, decision *decide.Decision) *bool {
	var all *bool
	for _, router := range routers {
		verified, err := router.VerifyWeight(decision.Route.Weight, decision.Route.Additional...)
		if err != nil {
			verified = new(false)
			decision.Events = append(decision.Events, decide.Event{Warning: true, Reason: conditions.WeightVerifyErrorReason, Message: fmt.Sprintf(conditions.WeightVerifyErrorMessage, err)})
		}
		if verified != nil {
			all = new(*verified && ptr.Deref(all, true))
		}
	}
	if !ptr.Deref(all, true) {
		decision.After = decide.Sooner(decision.After, defaults.GetRolloutVerifyRetryInterval())
	}
	return all
}
