package traffic

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/argoproj/argo-rollouts/utils/ingress"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// router is a kind of router, set up for the StatefulSet "db".
type router struct {
	// routing is its entry in trafficRouting, and strategy the fields that it needs beside that.
	routing, strategy string
	services          []string
	objects           string
	resources         []schema.GroupVersionResource
	// shares reads from the router's own objects where it sends the traffic.
	shares func(*world) []share
}

// share is a weight and where it goes: to a Service, or to those of its pods that have the labels.
type share struct {
	weight  int
	service string
	labels  map[string]string
}

func resource(group, version, plural string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: group, Version: version, Resource: plural}
}

var (
	ingresses        = resource("networking.k8s.io", "v1", "ingresses")
	virtualServices  = resource("networking.istio.io", "v1alpha3", "virtualservices")
	destinationRules = resource("networking.istio.io", "v1alpha3", "destinationrules")

	stableAndCanary = []string{"stable", "canary"}
)

// byService reads a list of Services, each with its weight.
func byService(object, list, nameField string) func(*world) []share {
	return func(w *world) []share {
		var shares []share
		for _, name := range find[string](w, object, list+"[*]."+nameField) {
			weight := first[int](w, object, fmt.Sprintf("%s[?(@.%s==%q)].weight", list, nameField, name))
			shares = append(shares, share{weight: weight, service: name})
		}
		return shares
	}
}

var nginx = router{
	routing: `nginx: {stableIngress: web}`, strategy: services, services: stableAndCanary,
	resources: []schema.GroupVersionResource{ingresses},
	objects: `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: stable, port: {number: 80}}}}]}}]}`,
	shares: func(w *world) []share {
		const backend = ".spec.rules[0].http.paths[0].backend.service.name"
		annotations := first[map[string]string](w, "Ingress/db-web-canary", ".metadata.annotations")
		weight, _ := strconv.Atoi(annotations["nginx.ingress.kubernetes.io/canary-weight"]) // Absent means 0.
		total, err := strconv.Atoi(annotations["nginx.ingress.kubernetes.io/canary-weight-total"])
		if err != nil {
			total = 100
		}
		return []share{
			{weight: total - weight, service: first[string](w, "Ingress/web", backend)},
			{weight: weight, service: first[string](w, "Ingress/db-web-canary", backend)},
		}
	},
}

const primaryRoute = `.spec.http[?(@.name=="primary")].route`

var istioByHost = router{
	routing: `istio: {virtualService: {name: mesh, routes: [primary]}}`, strategy: services, services: stableAndCanary,
	resources: []schema.GroupVersionResource{virtualServices},
	objects: `
apiVersion: networking.istio.io/v1alpha3
kind: VirtualService
metadata: {name: mesh}
spec:
  hosts: [db]
  http: [{name: primary, route: [{destination: {host: stable}, weight: 100}, {destination: {host: canary}, weight: 0}]}]`,
	shares: byService("VirtualService/mesh", primaryRoute, "destination.host"),
}

var istioBySubset = router{
	routing:   `istio: {virtualService: {name: mesh, routes: [primary]}, destinationRule: {name: mesh, stableSubsetName: stable, canarySubsetName: canary}}`,
	services:  []string{"db"},
	resources: []schema.GroupVersionResource{virtualServices, destinationRules},
	objects: `
apiVersion: networking.istio.io/v1alpha3
kind: VirtualService
metadata: {name: mesh}
spec:
  hosts: [db]
  http: [{name: primary, route: [{destination: {host: db, subset: stable}, weight: 100}, {destination: {host: db, subset: canary}, weight: 0}]}]
---
apiVersion: networking.istio.io/v1alpha3
kind: DestinationRule
metadata: {name: mesh}
spec: {host: db, subsets: [{name: stable, labels: {app: db}}, {name: canary, labels: {app: db}}]}`,
	shares: func(w *world) []share {
		shares := byService("VirtualService/mesh", primaryRoute, "destination.subset")(w)
		for i, subset := range shares {
			shares[i].service = "db"
			shares[i].labels = first[map[string]string](w, "DestinationRule/mesh", fmt.Sprintf(".spec.subsets[?(@.name==%q)].labels", subset.service))
		}
		return shares
	},
}

var alb = router{
	routing: `alb: {ingress: balancer, rootService: root, servicePort: 80}`, strategy: services, services: stableAndCanary,
	resources: []schema.GroupVersionResource{ingresses},
	objects: `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: balancer, annotations: {kubernetes.io/ingress.class: alb}}
spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: root, port: {name: use-annotation}}}}]}}]}`,
	shares: func(w *world) []share {
		var action ingress.ALBAction
		annotation := first[map[string]string](w, "Ingress/balancer", ".metadata.annotations")["alb.ingress.kubernetes.io/actions.root"]
		if json.Unmarshal([]byte(annotation), &action) != nil {
			return nil
		}
		var shares []share
		for _, group := range action.ForwardConfig.TargetGroups {
			shares = append(shares, share{weight: int(*group.Weight), service: group.ServiceName})
		}
		return shares
	},
}

var albPingPong = router{
	routing: alb.routing, strategy: `pingPong: {pingService: ping, pongService: pong}`, services: []string{"ping", "pong"},
	resources: alb.resources, objects: alb.objects, shares: alb.shares,
}

var smi = router{
	routing: `smi: {trafficSplitName: split}`, strategy: services, services: stableAndCanary,
	resources: []schema.GroupVersionResource{resource("split.smi-spec.io", "v1alpha3", "trafficsplits")},
	shares:    byService("TrafficSplit/split", ".spec.backends", "service"),
}

var traefik = router{
	routing: `traefik: {weightedTraefikServiceName: split}`, strategy: services, services: stableAndCanary,
	resources: []schema.GroupVersionResource{resource("traefik.io", "v1alpha1", "traefikservices")},
	objects: `
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata: {name: split}
spec: {weighted: {services: [{name: stable, port: 80, weight: 100}, {name: canary, port: 80, weight: 0}]}}`,
	shares: byService("TraefikService/split", ".spec.weighted.services", "name"),
}

var apisix = router{
	routing: `apisix: {route: {name: split}}`, strategy: services, services: stableAndCanary,
	resources: []schema.GroupVersionResource{resource("apisix.apache.org", "v2", "apisixroutes")},
	objects: `
apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata: {name: split}
spec:
  http:
  - name: split
    match: {paths: [/*]}
    backends: [{serviceName: stable, servicePort: 80, weight: 100}, {serviceName: canary, servicePort: 80, weight: 0}]`,
	shares: byService("ApisixRoute/split", ".spec.http[0].backends", "serviceName"),
}

var ambassador = router{
	routing: `ambassador: {mappings: [web]}`, strategy: services, services: stableAndCanary,
	resources: []schema.GroupVersionResource{resource("getambassador.io", "v2", "mappings")},
	objects: `
apiVersion: getambassador.io/v2
kind: Mapping
metadata: {name: web}
spec: {prefix: /, service: stable}`,
	shares: func(w *world) []share {
		weight := first[int](w, "Mapping/web-canary", ".spec.weight")
		return []share{
			{weight: 100 - weight, service: first[string](w, "Mapping/web", ".spec.service")},
			{weight: weight, service: first[string](w, "Mapping/web-canary", ".spec.service")},
		}
	},
}

var appMesh = router{
	routing:  `appMesh: {virtualService: {name: mesh}, virtualNodeGroup: {stableVirtualNodeRef: {name: stable}, canaryVirtualNodeRef: {name: canary}}}`,
	strategy: services, services: stableAndCanary,
	resources: []schema.GroupVersionResource{resource("appmesh.k8s.aws", "v1beta2", "virtualrouters"), resource("appmesh.k8s.aws", "v1beta2", "virtualnodes")},
	objects: `
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualService
metadata: {name: mesh}
spec: {provider: {virtualRouter: {virtualRouterRef: {name: mesh}}}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualRouter
metadata: {name: mesh}
spec:
  routes:
  - name: primary
    httpRoute: {action: {weightedTargets: [{virtualNodeRef: {name: stable}, weight: 100}, {virtualNodeRef: {name: canary}, weight: 0}]}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata: {name: stable}
spec: {podSelector: {matchLabels: {app: db}}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata: {name: canary}
spec: {podSelector: {matchLabels: {app: db}}}`,
	shares: func(w *world) []share {
		shares := byService("VirtualRouter/mesh", ".spec.routes[0].httpRoute.action.weightedTargets", "virtualNodeRef.name")(w)
		for i, node := range shares {
			shares[i].labels = first[map[string]string](w, "VirtualNode/"+node.service, ".spec.podSelector.matchLabels")
		}
		return shares
	},
}
