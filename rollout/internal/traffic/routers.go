package traffic

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/alb"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/ambassador"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/apisix"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/appmesh"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/istio"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/nginx"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/plugin"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/smi"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/traefik"
	apisixutil "github.com/argoproj/argo-rollouts/utils/apisix"
	ingressutil "github.com/argoproj/argo-rollouts/utils/ingress"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
)

type router = trafficrouting.TrafficRoutingReconciler

// routers are those of one strategy.
type routers struct {
	all []router
	// ignoreGone says that a router whose objects have been deleted has nothing left to do.
	ignoreGone bool
}

// routerError is a fault of one of upstream's routers.
type routerError struct{ error }

func (e routerError) Unwrap() error { return e.error }

func (r routers) isFailure(err error) bool { return err != nil && (!r.ignoreGone || !isGone(err)) }

func (r routers) each(do func(router) error) error {
	for _, router := range r.all {
		if err := do(router); r.isFailure(err) {
			return routerError{fmt.Errorf("router %s: %w", router.Type(), err)}
		}
	}
	return nil
}

// liveIngresses answers the routers' cache reads from the API server, since a stale Ingress that looks right
// would be left at the wrong weight.
type liveIngresses struct{ *ingressutil.IngressWrap }

func (l liveIngresses) GetCached(namespace, name string) (*ingressutil.Ingress, error) {
	return l.Get(context.Background(), namespace, name, metav1.GetOptions{})
}

// routers returns the strategy's routers, reading live. Without live it returns only those that can work from
// a cache. ALB writes what it verifies into the status.
func (n *Network) routers(rollout *v1alpha1.Rollout, status *v1alpha1.RolloutStatus, live bool) (routers, error) {
	routing, namespace, events := api.Routing(rollout), rollout.Namespace, n.Recorder
	var ingresses nginx.IngressWrapper = n.Ingresses
	if live {
		ingresses = liveIngresses{n.Ingresses}
	}
	var built routers
	var failure error
	add := func(router router, err error) {
		built.all, failure = append(built.all, router), cmp.Or(failure, err)
	}
	if routing.Istio != nil && live {
		add(istio.NewReconciler(rollout, n.Istio.DynamicClientSet, events, nil, nil, nil), nil)
	} else if routing.Istio != nil && n.Istio.VirtualServiceInformer.HasSynced() && n.Istio.DestinationRuleInformer.HasSynced() {
		add(istio.NewReconciler(rollout, n.Istio.DynamicClientSet, events, n.Istio.VirtualServiceLister, n.Istio.DestinationRuleLister, nil), nil)
	}
	if routing.Nginx != nil {
		add(nginx.NewReconciler(nginx.ReconcilerConfig{Rollout: rollout, Client: n.Kube, Recorder: events, ControllerKind: standin.RolloutKind, IngressWrapper: ingresses}), nil)
	}
	if routing.ALB != nil {
		add(alb.NewReconciler(alb.ReconcilerConfig{Rollout: rollout, Client: n.Kube, Recorder: events, ControllerKind: standin.RolloutKind, IngressWrapper: ingresses, Status: status}))
	}
	if routing.SMI != nil && live {
		add(smi.NewReconciler(smi.ReconcilerConfig{Rollout: rollout, Client: n.SMI, Recorder: events, ControllerKind: standin.RolloutKind}))
	}
	if routing.Ambassador != nil && live {
		add(ambassador.NewReconciler(rollout, ambassador.NewDynamicClient(n.Dynamic, namespace), events), nil)
	}
	if routing.AppMesh != nil && live {
		add(appmesh.NewReconciler(appmesh.ReconcilerConfig{Rollout: rollout, Client: n.Dynamic, Recorder: events}), nil)
	}
	if routing.Traefik != nil && live {
		add(traefik.NewReconciler(&traefik.ReconcilerConfig{Rollout: rollout, Client: traefik.NewDynamicClient(n.Dynamic, namespace), Recorder: events}), nil)
	}
	if routing.Apisix != nil && live {
		add(apisix.NewReconciler(&apisix.ReconcilerConfig{Rollout: rollout, Client: apisixutil.NewDynamicClient(n.Dynamic, namespace), Recorder: events}), nil)
	}
	for _, name := range slices.Sorted(maps.Keys(routing.Plugins)) {
		if live && failure == nil {
			add(plugin.NewReconciler(&plugin.ReconcilerConfig{Rollout: rollout, PluginName: name, Client: n.Kube, Recorder: events}))
		}
	}
	if failure != nil {
		return routers{}, routerError{fmt.Errorf("starting a router: %w", failure)}
	}
	return built, nil
}

// SelectsOnHash reports whether a mesh finds the Rollout's pods by the label that we put on them.
func SelectsOnHash(rollout *v1alpha1.Rollout) bool {
	routing := api.Routing(rollout)
	return routing.AppMesh != nil || (routing.Istio != nil && routing.Istio.DestinationRule != nil)
}
