package validate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

func TestLists(t *testing.T) {
	var refs []string
	for i := range api.MaxMembers + 1 {
		refs = append(refs, fmt.Sprintf("{apiVersion: apps/v1, kind: StatefulSet, name: db%d}", i))
	}
	list := func(fields string, refs ...string) string {
		return "resourcePlugin: {name: statefulset, workloadRefs: [" + strings.Join(refs, ", ") + "], " + fields + "}, "
	}
	assert.NoError(t, validate.Rollout(parse(t, list("settle: 0s", refs[:api.MaxMembers]...)+plain), builtin.Plugins(nil)))
	for spec, refusal := range map[string]string{
		list("", refs...) + plain:                                                                 "has 51 members, and the limit is 50",
		list("") + plain:                                                                          "no workload is named",
		list("", ref, refs[0], ref) + plain:                                                       `has the name "db" twice`,
		list("", ref, "{name: other}") + plain:                                                    `"spec.resourcePlugin.workloadRefs[1]" is incomplete`,
		list("workloadRef: "+ref, ref) + plain:                                                    "named more than once",
		list("", ref) + "workloadRef: " + ref:                                                     "named more than once",
		list("settle: soon", ref) + plain:                                                         `settle" is "soon"`,
		list("settle: -1s", ref) + plain:                                                          "from 0s to 1h",
		list("settle: 61m", ref) + plain:                                                          "from 0s to 1h",
		list("", ref) + "strategy: {blueGreen: {}}":                                               "blue-green cannot be used",
		list("", ref) + "template: {spec: {hostname: a}}":                                         `"spec.template" cannot be used`,
		list("", ref) + "strategy: {canary: {trafficRouting: {nginx: {}}}}":                       "traffic routing cannot be used",
		list("", ref, "{apiVersion: apps/v1, kind: DaemonSet, name: agent}") + plain:              `names a "DaemonSet"`,
		list("", ref, "{apiVersion: apps/v1, kind: StatefulSet, name: x, namespace: y1}") + plain: `workloadRefs[1].namespace is "y1"`,
	} {
		assert.ErrorContains(t, validate.Rollout(parse(t, spec), builtin.Plugins(nil)), refusal, spec)
	}
}
