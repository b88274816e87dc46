package validate_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

func TestARouterWithAMissingPartIsRefusedByName(t *testing.T) {
	const service, stable, canary = "virtualService: {name: a}", "stableVirtualNodeRef: {name: s}", "canaryVirtualNodeRef: {name: c}"
	mesh := func(service, nodes string) string { return "virtualNodeGroup: {" + nodes + "}, " + service }
	for router, blocks := range map[string]struct {
		whole  string
		broken []string
	}{
		"alb":        {"ingress: a, servicePort: 80", []string{"servicePort: 80"}},
		"ambassador": {"mappings: [a]", []string{"mappings: []", `mappings: [""]`}},
		"apisix":     {"route: {name: a}", []string{"route: {}", "route: {rules: [a]}"}},
		"appMesh":    {mesh(service, stable+", "+canary), []string{service, mesh("", stable+", "+canary), mesh(service, stable), mesh(service, canary)}},
		"istio":      {"virtualService: {name: a}", []string{"destinationRule: {name: a}"}},
		"nginx":      {"stableIngress: a", []string{"annotationPrefix: a"}},
		"traefik":    {"weightedTraefikServiceName: a", nil},
	} {
		routed := func(fields string) string {
			return withCanary(fmt.Sprintf("stableService: s, canaryService: c, trafficRouting: {%s: {%s}}", router, fields))
		}
		assert.NoError(t, validate.Rollout(parse(t, routed(blocks.whole)), builtin.Plugins(nil)), router)
		for _, fields := range append(blocks.broken, "") {
			rollout := parse(t, routed(fields))
			assert.ErrorContains(t, validate.Rollout(rollout, builtin.Plugins(nil)), "trafficRouting."+router, fields)
			assert.Error(t, validate.Routing(rollout.Rollout), "a release would call router %s with {%s}", router, fields)
		}
	}
}

func TestStepsThatUpstreamCannotRunAreRefused(t *testing.T) {
	const (
		routed    = "stableService: s, canaryService: c, trafficRouting: {apisix: {route: {name: a}}, managedRoutes: [{name: r}]}, "
		negative  = `args: [{name: image, valueFrom: {fieldRef: {fieldPath: "spec.template.spec.containers[-1].image"}}}]`
		templates = "templates: [{name: a, specRef: canary}]"
	)
	for spec, want := range map[string]string{
		withCanary(routed + "steps: [{setHeaderRoute: {name: r, match: [{headerName: a}]}}]"):                                    "match[0]",
		withCanary("steps: [{experiment: {templates: [{name: a, specRef: canary, selector: {}, metadata: {labels: {a: b}}}]}}]"): "templates[0].selector",
		withCanary("steps: [{setWeight: 10}, {analysis: {" + negative + "}}]"):                                                   "negative index",
		withCanary("steps: [{experiment: {" + templates + ", analyses: [{name: a, " + negative + "}]}}]"):                        "negative index",
		withCanary("analysis: {" + negative + "}"):                                                                               "negative index",
		block + ", strategy: {blueGreen: {activeService: db, postPromotionAnalysis: {" + negative + "}}}":                        "negative index",
	} {
		assert.ErrorContains(t, validate.Rollout(parse(t, spec), builtin.Plugins(nil)), want, spec)
	}
	const fine = `args: [{name: a, valueFrom: {fieldRef: {fieldPath: "spec.template.spec.containers[0].image"}}}, {name: b, valueFrom: {fieldRef: {fieldPath: "spec.selector.matchLabels.zone-1"}}}]`
	assert.NoError(t, validate.Rollout(parse(t, withCanary("analysis: {"+fine+"}")), builtin.Plugins(nil)))
}
