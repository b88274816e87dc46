package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/utils/weightutil"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/services"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// narrowedByIndex files each narrowed Service under its Rollout.
const narrowedByIndex = "resourcePluginNarrowedBy"

// WatchServices wakes a Rollout when a Service that it has narrowed changes. Call it before the informer starts.
func (n *Network) WatchServices(wake func(cache.ObjectName)) error {
	announce := func(item any) {
		if rollout, narrowed := rolloutOf(item); narrowed {
			wake(rollout)
		}
	}
	index := func(item any) ([]string, error) {
		if rollout, narrowed := rolloutOf(item); narrowed {
			return []string{rollout.String()}, nil
		}
		return nil, nil
	}
	_, err := n.Services.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: announce, DeleteFunc: announce,
		UpdateFunc: func(before, after any) { announce(before); announce(after) },
	})
	return errors.Join(err, n.Services.AddIndexers(cache.Indexers{narrowedByIndex: index}))
}

// rolloutOf names the Rollout that has narrowed an informer's Service, if one has.
func rolloutOf(item any) (rollout cache.ObjectName, narrowed bool) {
	if tombstone, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = tombstone.Obj
	}
	if service, ok := item.(*corev1.Service); ok {
		rollout = cache.NewObjectName(service.Namespace, services.NarrowedBy(service))
	}
	return rollout, rollout.Name != ""
}

// service returns nil if there is none of that name.
func (r *Router) service(ctx context.Context, namespace, name string, live bool) (*corev1.Service, error) {
	if item, found, _ := r.Services.GetIndexer().GetByKey(cache.NewObjectName(namespace, name).String()); found && !live {
		return r.written.Newest(item.(*corev1.Service)), nil
	}
	service, err := r.Kube.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading Service %q: %w", name, err)
	}
	r.written.Record(service)
	return service, nil
}

func isAnothers(service *corev1.Service, rollout string) bool {
	return services.NarrowedBy(service) != "" && services.NarrowedBy(service) != rollout
}

func (r *Router) write(ctx context.Context, service, wanted *corev1.Service) (*corev1.Service, error) {
	written, err := services.Write(ctx, r.Kube, service, wanted)
	if err == nil && written != service {
		r.written.Record(written)
	}
	return written, err
}

func (r *Router) restoreOtherServices(ctx context.Context, rollout *api.Rollout, kept []string) error {
	narrowed, err := r.Services.GetIndexer().ByIndex(narrowedByIndex, cache.MetaObjectToName(rollout).String())
	if err != nil {
		return err
	}
	for _, item := range narrowed {
		if service := r.written.Newest(item.(*corev1.Service)); !slices.Contains(kept, service.Name) {
			if _, err := r.write(ctx, service, services.Original(service)); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	return nil
}

// awaitEndpoints delays a side's first traffic until its Service really lists one of its pods.
func (r *Router) awaitEndpoints(ctx context.Context, snapshot pass.Snapshot, plan pass.Plan) error {
	rollout, route, applied := snapshot.Rollout, plan.Route, plan.Weights
	if applied == nil || route.Weights == nil || !snapshot.Workload.UnitsArePods {
		return nil
	}
	main, trial := rollout.Services()
	var names []string
	var group resourceplugin.Group
	switch full := weightutil.MaxTrafficWeight(rollout.Rollout); {
	case applied.Canary.Weight == 0 && route.Weights.Canary.Weight > 0:
		names, group = trial, route.Trial
	case applied.Canary.Weight == full && route.Weights.Canary.Weight < full:
		names, group = main, route.Main
	}
	if group.Ready == 0 {
		return nil
	}
	for _, name := range names {
		endpointSlices, err := r.endpointSlices(ctx, rollout.Namespace, name)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(endpointSlices, func(slice discoveryv1.EndpointSlice) bool { return serves(slice, group) }) {
			return pass.Waiting(fmt.Sprintf("waiting for a ready endpoint of revision %s in Service %q", group.Revision, name))
		}
	}
	return nil
}

func (r *Router) endpointSlices(ctx context.Context, namespace, service string) ([]discoveryv1.EndpointSlice, error) {
	list, err := r.Kube.DiscoveryV1().EndpointSlices(namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service})
	if err != nil {
		return nil, fmt.Errorf("reading the endpoints of Service %q: %w", service, err)
	}
	return list.Items, nil
}

func serves(slice discoveryv1.EndpointSlice, group resourceplugin.Group) bool {
	return slices.ContainsFunc(slice.Endpoints, func(endpoint discoveryv1.Endpoint) bool { return servesFrom(endpoint, group) })
}

func servesFrom(endpoint discoveryv1.Endpoint, group resourceplugin.Group) bool {
	// With publishNotReadyAddresses an endpoint is always ready, and only serving says how its pod is.
	takesRequests := ptr.Deref(endpoint.Conditions.Ready, true) && ptr.Deref(endpoint.Conditions.Serving, true) && !ptr.Deref(endpoint.Conditions.Terminating, false)
	return takesRequests && endpoint.TargetRef != nil && slices.Contains(group.Units, endpoint.TargetRef.Name)
}
