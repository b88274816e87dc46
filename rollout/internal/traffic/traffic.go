// Package traffic puts a decided route into force, through Services and upstream's routers.
package traffic

import (
	"context"
	"errors"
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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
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
	// labelChecks are by Service.
	labelChecks map[string]labelCheck
}

// Apply puts the plan's route into force. A route that is new to this process is applied from live reads; a known
// one is only repaired where a cache shows drift.
func (r *Router) Apply(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan) pass.Outcome {
	rollout, route, lastApplied := snapshot.Rollout, plan.Route, r.applied
	r.applied = ""
	if plan.ReleaseServices {
		return pass.Outcome{Err: r.restoreOtherServices(ctx, rollout, nil)}
	}
	if route == nil {
		return pass.Outcome{}
	}
	id := fmt.Sprint(rollout.Generation, snapshot.Sound(), plan.Step, plan.StablePingPong, route.Main.Labels, route.Trial.Labels, route.Weights, route.AllStable, route.Steps)
	dueForResync := r.Resync > 0 && time.Since(r.appliedAt) > r.Resync
	isNew := id != lastApplied || !route.InForce(plan.Position) || dueForResync
	verify := isNew || !pass.Verified(plan.Weights)

	// The ALB router writes what it finds into this copy.
	status := rollout.Status.DeepCopy()
	shown := standin.Rollout(rollout, snapshot.Workload)
	routers, err := r.routers(shown, status, verify)
	if err != nil {
		return failed(nil, err)
	}
	// An invalid Rollout may have lost its routing objects. No traffic goes through those, so it can still go back.
	routers.ignoreGone = !snapshot.Sound() && route.Weights != nil && route.Weights.Canary.Weight == 0
	// After a restart or a fault, a header or mirror route may have been set and not recorded.
	mayHaveUnrecordedSteps := isNew && route.Weights != nil && (lastApplied == "" || route.Weights.Canary.Weight == 0)
	removeSteps, addSteps := stepChanges(rollout, plan, mayHaveUnrecordedSteps)
	if removeSteps {
		if err := routers.each(router.RemoveManagedRoutes); err != nil {
			return failed(nil, err)
		}
	}
	events, refusal, err := r.narrowServices(ctx, snapshot, plan, isNew)
	// A refused Service does not hold up units that are going back, since it then selects every revision.
	isRefused := refusal != nil && !unitsAreGoingBack(snapshot, plan)
	if err == nil && isRefused && !lowersWeight(plan) {
		err = refusal
	}
	if err == nil {
		err = r.awaitEndpoints(ctx, snapshot, plan)
	}
	if err == nil {
		err = routers.each(func(router router) error { return r.drainCanaryNode(ctx, router, rollout, plan) })
	}
	if err == nil {
		err = routers.each(func(router router) error { return setRoute(router, shown, route, addSteps) })
	}
	if err == nil && isRefused {
		err = refusal
	}
	if err != nil {
		return failed(events, err)
	}

	verified := ptr.Deref(plan.Weights, v1alpha1.TrafficWeights{}).Verified
	if verify {
		var failures []pass.Event
		verified, failures = verifyWeight(routers, route.Weights)
		events = append(events, failures...)
	}
	r.applied = id
	if isNew {
		r.appliedAt = time.Now()
	}
	awaitedTargets, targetEvents := r.verifyTargets(ctx, rollout, plan)
	outcome := pass.Outcome{Events: slices.Concat(events, targetEvents), Route: &pass.AppliedRoute{
		Verified: verified, AwaitedTargets: awaitedTargets, ALB: status.ALB, ALBs: status.ALBs, At: time.Now(), SettleDelay: r.SettleDelay,
	}}
	if targetsHaveArrived := awaitedTargets == "" && plan.AwaitedTargets() != ""; !route.InForce(plan.Position) || targetsHaveArrived {
		outcome.RecheckAfter = pass.AtOnce
	} else if !ptr.Deref(verified, true) || awaitedTargets != "" {
		outcome.RecheckAfter = defaults.GetRolloutVerifyRetryInterval()
	}
	if refusal != nil {
		outcome.RecheckAfter = pass.Soonest(outcome.RecheckAfter, mismatchPoll)
	}
	return outcome
}

// lowersWeight is true of a route that takes traffic from the canary, which no refused Service may keep it from doing.
func lowersWeight(plan pass.Plan) bool {
	return plan.Route.Weights != nil && plan.Weights != nil && plan.Route.Weights.Canary.Weight < plan.Weights.Canary.Weight
}

func failed(events []pass.Event, err error) pass.Outcome {
	if errors.As(err, new(routerError)) && !apierrors.IsConflict(err) {
		events = append(events, pass.Warningf("TrafficRoutingError", "%v", err))
	}
	return pass.Outcome{Events: events, Err: err}
}

// stepChanges says whether the header and mirror routes must be removed, and which steps to apply then.
// Routers can add one such route, but remove only all of them.
func stepChanges(rollout *api.Rollout, plan pass.Plan, mayHaveUnrecordedSteps bool) (remove bool, add []v1alpha1.CanaryStep) {
	wanted := plan.Route.Steps
	inForce := plan.AppliedTraffic().RouteSteps
	onlyAdds := len(inForce) <= len(wanted) && slices.Equal(inForce, wanted[:len(inForce)])
	remove = !onlyAdds || (len(wanted) == 0 && mayHaveUnrecordedSteps)
	if onlyAdds {
		wanted = wanted[len(inForce):]
	}
	for _, index := range wanted {
		add = append(add, rollout.Spec.Strategy.Canary.Steps[index])
	}
	return remove, add
}

func setRoute(router router, shown *v1alpha1.Rollout, route *pass.Route, steps []v1alpha1.CanaryStep) error {
	weights := route.Weights
	canaryHash, stableHash := weights.Canary.PodTemplateHash, weights.Stable.PodTemplateHash
	if route.AllStable && router.Type() == istio.Type {
		// A subset then also takes in a pod that is re-created while we are not there to label it.
		canaryHash, stableHash = "", ""
	}
	if err := router.UpdateHash(canaryHash, stableHash, weights.Additional...); err != nil {
		return err
	}
	if err := setWeight(router, shown, weights.Canary.Weight, weights.Additional); err != nil {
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
func verifyWeight(routers routers, weights *v1alpha1.TrafficWeights) (all *bool, failures []pass.Event) {
	for _, router := range routers.all {
		verified, err := router.VerifyWeight(weights.Canary.Weight, weights.Additional...)
		if routers.isFailure(err) {
			verified, failures = new(false), append(failures, pass.Warningf(conditions.WeightVerifyErrorReason, conditions.WeightVerifyErrorMessage, err))
		}
		if verified != nil {
			all = new(*verified && ptr.Deref(all, true))
		}
	}
	return all, failures
}
