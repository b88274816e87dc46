package traffic

// This file honours --aws-verify-target-group. An AWS load balancer that targets pod addresses follows a Service's
// selector only after a while. So once the main Service has switched, the pods that it had before are kept until every
// target group of the Service has the new ones.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/utils/aws"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	logutil "github.com/argoproj/argo-rollouts/utils/log"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// targetGroupTimeout is short, because an abort of the same Rollout waits for the pass to end.
const targetGroupTimeout = 5 * time.Second

// verifyTargets returns what the update has to wait for, or "". An abort never waits for AWS.
func (r *Router) verifyTargets(ctx context.Context, rollout *api.Rollout, plan pass.Plan) (waitingFor string, events []pass.Event) {
	mayUseAWS := defaults.VerifyTargetGroup() && (rollout.Spec.Strategy.BlueGreen != nil || api.Routing(rollout.Rollout).ALB != nil)
	route, before := plan.Route, plan.Traffic
	if !mayUseAWS || !plan.Advancing() || before == nil || (before.Main == route.Main.Name && before.AwaitedTargets == "") {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, targetGroupTimeout)
	defer cancel()
	names, trial := rollout.Services()
	// With a router, the canary Service has the traffic at that moment.
	if route.Weights != nil && route.Trial.Name == route.Main.Name {
		names = slices.Concat(names, trial)
	}
	for _, name := range names {
		waitingFor, err := r.unregisteredTargets(ctx, rollout, name, route.Main)
		if err != nil {
			return fmt.Sprintf("waiting to verify the target groups of Service %q, which has failed", name),
				[]pass.Event{pass.Warningf(conditions.TargetGroupVerifyErrorReason, "Verifying the target groups of Service %q: %v", name, err)}
		}
		if waitingFor != "" {
			return waitingFor, nil
		}
	}
	if before.AwaitedTargets != "" {
		events = append(events, pass.Normalf(conditions.TargetGroupVerifiedReason, "The pods of revision %s are registered in their target groups", route.Main.Revision))
	}
	return "", events
}

func (r *Router) unregisteredTargets(ctx context.Context, rollout *api.Rollout, name string, group resourceplugin.Group) (string, error) {
	service, err := r.service(ctx, rollout.Namespace, name, false)
	if service == nil {
		return "", err
	}
	bindings, err := aws.GetTargetGroupBindingsByService(ctx, r.Dynamic, *service)
	bindings = slices.DeleteFunc(bindings, func(binding aws.TargetGroupBinding) bool {
		return ptr.Deref(binding.Spec.TargetType, "") != aws.TargetTypeIP
	})
	switch {
	case apierrors.IsNotFound(err):
		// The cluster has no AWS load balancer controller.
		return "", nil
	case err != nil || len(bindings) == 0:
		return "", err
	}
	endpointSlices, err := r.endpointSlices(ctx, rollout.Namespace, name)
	if err != nil {
		return "", err
	}
	// Just after the switch, the Service may still list the old pods, and those are registered.
	addresses := addressesOf(endpointSlices, group)
	if len(addresses) < int(group.Ready) {
		return fmt.Sprintf("waiting for Service %q to list the ready pods of revision %s", name, group.Revision), nil
	}
	client, err := aws.NewClient()
	if err != nil {
		return "", err
	}
	endpoints := &corev1.Endpoints{Subsets: []corev1.EndpointSubset{{Addresses: addresses}}} //nolint:staticcheck // Upstream's check takes this type.
	for _, binding := range bindings {
		result, err := aws.VerifyTargetGroupBinding(ctx, logutil.WithRollout(rollout.Rollout), client, binding, endpoints, withPortNumbers(service, endpointSlices))
		if err != nil {
			return "", err
		}
		if result != nil && !result.Verified {
			return fmt.Sprintf("waiting for the target group of TargetGroupBinding %q, which has %d of the %d pods of Service %q",
				binding.Name, result.EndpointsRegistered, result.EndpointsTotal, name), nil
		}
	}
	return "", nil
}

// addressesOf returns one address for each pod of the group that takes requests.
func addressesOf(endpointSlices []discoveryv1.EndpointSlice, group resourceplugin.Group) (addresses []corev1.EndpointAddress) {
	seen := map[string]bool{}
	for _, slice := range endpointSlices {
		for _, endpoint := range slice.Endpoints {
			if servesFrom(endpoint, group) && !seen[endpoint.TargetRef.Name] {
				seen[endpoint.TargetRef.Name] = true
				addresses = append(addresses, corev1.EndpointAddress{IP: endpoint.Addresses[0]})
			}
		}
	}
	return addresses
}

// withPortNumbers returns a copy of the Service in which each named target port is the number that it stands for.
func withPortNumbers(service *corev1.Service, endpointSlices []discoveryv1.EndpointSlice) *corev1.Service {
	numbers := map[string]int32{}
	for _, slice := range endpointSlices {
		for _, port := range slice.Ports {
			numbers[ptr.Deref(port.Name, "")] = ptr.Deref(port.Port, 0)
		}
	}
	service = service.DeepCopy()
	for i, port := range service.Spec.Ports {
		service.Spec.Ports[i].TargetPort = intstr.FromInt32(numbers[port.Name])
	}
	return service
}
