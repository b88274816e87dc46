package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/validation"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/ambassador"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/appmesh"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/services"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
)

var routingPath = field.NewPath("spec", "strategy", "canary", "trafficRouting")

// Check looks at the objects that the strategy names. What is wrong with them is a pass.InvalidError.
// The Rollout is a stand-in.
func (r *Router) Check(ctx context.Context, rollout *v1alpha1.Rollout, workload resourceplugin.WorkloadState) error {
	err := r.check(ctx, rollout, workload)
	if isInvalid(err) {
		return pass.Invalid(err)
	}
	return err
}

// CanaryServiceIsBroken reports whether the canary Service has gone, is another Rollout's or cannot select the pods.
func (r *Router) CanaryServiceIsBroken(ctx context.Context, rollout *api.Rollout, workload resourceplugin.WorkloadState) bool {
	_, trial := rollout.Services()
	return slices.ContainsFunc(trial, func(name string) bool {
		return isInvalid(r.checkService(ctx, standin.Rollout(rollout, workload), workload, validation.CanaryService, name))
	})
}

func (r *Router) check(ctx context.Context, rollout *v1alpha1.Rollout, workload resourceplugin.WorkloadState) error {
	roles, names := serviceRoles(rollout.Spec.Strategy)
	for i, name := range names {
		if err := r.checkService(ctx, rollout, workload, roles[i], name); err != nil {
			return err
		}
	}
	var found validation.ReferencedResources
	routing := api.Routing(rollout)
	for _, name := range ingressNames(routing) {
		ingress, err := r.Ingresses.GetCached(rollout.Namespace, name)
		if err != nil {
			return missing(err, routingPath, "Ingress", name)
		}
		found.Ingresses = append(found.Ingresses, *ingress)
	}
	// Reads that no watch serves are made once for each spec.
	unchecked := r.checked != rollout.Generation
	if unchecked || r.Istio.VirtualServiceInformer.HasSynced() {
		virtualServices, err := r.Istio.GetReferencedVirtualServices(rollout)
		if err != nil {
			return err
		}
		found.VirtualServices = *virtualServices
	}
	if unchecked {
		if err := r.findUnwatched(ctx, rollout.Namespace, routing, &found); err != nil {
			return err
		}
	}
	if errs := validation.ValidateRolloutReferencedResources(rollout, found); len(errs) > 0 {
		return errs[0]
	}
	r.checked = rollout.Generation
	return nil
}

func missing(err error, path *field.Path, kind, name string) error {
	if apierrors.IsNotFound(err) {
		return field.Invalid(path, name, fmt.Sprintf("%s %q was not found: create it or correct the name", kind, name))
	}
	return err
}

// ingressNames lists ALB's Ingresses, or else NGINX's: upstream validates them all as one router's.
func ingressNames(routing v1alpha1.RolloutTrafficRouting) []string {
	var names []string
	if alb := routing.ALB; alb != nil {
		names = append([]string{alb.Ingress}, alb.Ingresses...)
	} else if nginx := routing.Nginx; nginx != nil {
		names = append([]string{nginx.StableIngress}, nginx.StableIngresses...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (r *Router) findUnwatched(ctx context.Context, namespace string, routing v1alpha1.RolloutTrafficRouting, found *validation.ReferencedResources) error {
	if routing.Ambassador != nil {
		path := routingPath.Child("ambassador", "mappings")
		for _, name := range routing.Ambassador.Mappings {
			mapping, err := ambassador.NewDynamicClient(r.Dynamic, namespace).Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return missing(err, path, "Mapping", name)
			}
			found.AmbassadorMappings = append(found.AmbassadorMappings, *mapping)
		}
	}
	mesh, path := routing.AppMesh, routingPath.Child("appMesh")
	if mesh == nil {
		return nil
	}
	client, name := appmesh.NewResourceClient(r.Dynamic), mesh.VirtualService.Name
	virtualService, err := client.GetVirtualServiceCR(ctx, namespace, name)
	if err != nil {
		return missing(err, path, "VirtualService", name)
	}
	virtualRouter, err := client.GetVirtualRouterCRForVirtualService(ctx, virtualService)
	if err != nil {
		return missing(err, path, "the VirtualRouter of VirtualService", name)
	}
	found.AppMeshResources = append(found.AppMeshResources, *virtualRouter)
	return nil
}

func serviceRoles(strategy v1alpha1.RolloutStrategy) (roles []validation.ServiceType, names []string) {
	add := func(role validation.ServiceType, name string) {
		if name != "" {
			roles, names = append(roles, role), append(names, name)
		}
	}
	canary, blueGreen := api.Canary(strategy), api.BlueGreen(strategy)
	add(validation.ActiveService, blueGreen.ActiveService)
	add(validation.PreviewService, blueGreen.PreviewService)
	add(validation.StableService, canary.StableService)
	add(validation.CanaryService, canary.CanaryService)
	if canary.PingPong != nil {
		add(validation.PingService, canary.PingPong.PingService)
		add(validation.PongService, canary.PingPong.PongService)
	}
	return roles, names
}

func (r *Router) checkService(ctx context.Context, rollout *v1alpha1.Rollout, workload resourceplugin.WorkloadState, role validation.ServiceType, name string) error {
	path := validation.GetServiceWithTypeFieldPath(role)
	service, err := r.service(ctx, rollout.Namespace, name, false)
	switch {
	case err != nil:
		return err
	case service == nil:
		return field.Invalid(path, name, fmt.Sprintf("Service %q was not found: create it or correct the name", name))
	case isAnothers(service, rollout.Name):
		return field.Invalid(path, name, fmt.Sprintf("Rollout %q already switches this Service: give each Rollout its own", services.NarrowedBy(service)))
	case !slices.ContainsFunc(workload.Groups, func(group resourceplugin.Group) bool { return len(group.Labels) > 0 }):
		return field.Invalid(path, name, "the plugin reports no labels by which a Service could select a revision: use a canary strategy that names no Service")
	}
	original, subject := services.Original(service), *rollout
	if len(subject.Spec.Template.Spec.Containers) == 0 {
		// With no template to compare, any selector will do.
		subject.Spec.Template.Labels = original.Spec.Selector
	}
	if errs := validation.ValidateService(validation.ServiceWithType{Service: original, Type: role}, &subject); len(errs) > 0 {
		return errs[0]
	}
	return nil
}

// isInvalid tells a fault of the Rollout, or of what it names, from a read that has failed.
func isInvalid(err error) bool { return errors.As(err, new(*field.Error)) }
