package guarantee

// This file says whether a Service has traffic, from the objects that the routers themselves read.

import (
	"cmp"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Routes are the resources whose weights are read. Under any other router, every Service is taken to have traffic.
var Routes = []schema.GroupVersionResource{
	{Group: "networking.k8s.io", Version: "v1", Resource: "ingresses"},
	{Group: "traefik.io", Version: "v1alpha1", Resource: "traefikservices"},
}

func (r *replay) hasTraffic(service string) bool {
	for _, rollout := range r.rollouts {
		canary := rollout.Spec.Strategy.Canary
		if canary == nil || canary.TrafficRouting == nil || (service != canary.StableService && service != canary.CanaryService) {
			continue
		}
		switch routing := canary.TrafficRouting; {
		case routing.Nginx != nil:
			return r.nginxSendsTo(service == canary.CanaryService, rollout.Name+"-"+routing.Nginx.StableIngress+"-canary", routing.Nginx)
		case routing.Traefik != nil:
			return r.traefikSendsTo(service, routing.Traefik.WeightedTraefikServiceName)
		}
	}
	return true
}

func (r *replay) nginxSendsTo(canary bool, canaryIngress string, nginx *v1alpha1.NginxTrafficRouting) bool {
	var annotations map[string]string
	if ingress := r.routes["Ingress/"+canaryIngress]; ingress != nil {
		annotations = ingress.GetAnnotations()
	}
	key := cmp.Or(nginx.AnnotationPrefix, "nginx.ingress.kubernetes.io") + "/canary-weight"
	weight := cmp.Or(annotations[key], "0")
	if canary {
		return weight != "0"
	}
	return weight != cmp.Or(annotations[key+"-total"], "100")
}

func (r *replay) traefikSendsTo(service, name string) bool {
	split := r.routes["TraefikService/"+name]
	if split == nil {
		return true
	}
	backends, _, _ := unstructured.NestedSlice(split.Object, "spec", "weighted", "services")
	return slices.ContainsFunc(backends, func(item any) bool {
		backend, _ := item.(map[string]any)
		return backend["name"] == service && backend["weight"] != int64(0)
	})
}
