package faults_test

import (
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
)

// checkRoutes requires endpoints behind each Service that the Ingress sends traffic to. The guarantee watcher judges
// only a Service that loses its endpoints, and not a weight that moves to one without any.
func (r *run) checkRoutes() {
	weight, served := "", map[string]bool{}
	for _, change := range r.History().Changes {
		switch object := change.Object.(type) {
		case *unstructured.Unstructured:
			if value, isCanary := object.GetAnnotations()["nginx.ingress.kubernetes.io/canary-weight"]; isCanary {
				weight = value
			}
		case *discoveryv1.EndpointSlice:
			served[object.Labels[discoveryv1.LabelServiceName]] = slices.ContainsFunc(object.Endpoints,
				func(endpoint discoveryv1.Endpoint) bool { return ptr.Deref(endpoint.Conditions.Ready, true) })
		}
		if weight != "" && weight != "0" && (!served["canary"] || (weight != "100" && !served["stable"])) {
			r.T.Errorf("at resourceVersion %s the canary weight is %s, but the Services with endpoints are %v",
				change.Object.GetResourceVersion(), weight, served)
			return
		}
	}
}
