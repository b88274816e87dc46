package validate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

func TestEachLimitIsExact(t *testing.T) {
	filling := func(format string) func(int) string {
		return func(n int) string { return fmt.Sprintf(format, n) }
	}
	for path, limit := range map[string]struct {
		most int
		spec func(int) string
	}{
		"spec.replicas":           {100_000, filling(withCanary("") + ", replicas: %d")},
		"previewReplicaCount":     {100_000, filling(block + ", strategy: {blueGreen: {activeService: db, previewReplicaCount: %d}}")},
		"minPodsPerReplicaSet":    {100_000, filling(withCanary("minPodsPerReplicaSet: %d"))},
		"setCanaryScale.replicas": {100_000, filling(withCanary("steps: [{setCanaryScale: {replicas: %d}}]"))},
		"templates[0].replicas":   {100_000, filling(withCanary("steps: [{experiment: {templates: [{name: a, specRef: canary, replicas: %d}]}}]"))},
		"spec.strategy.canary.steps": {1000, func(n int) string {
			return withCanary("steps: [" + strings.Repeat("{pause: {}},", n) + "]")
		}},
		"spec.resourcePlugin.config": {128<<10 - len(`{"a":""}`), func(n int) string {
			return "resourcePlugin: {name: acme/db, config: {a: " + strings.Repeat("x", n) + "}, workloadRef: " + ref + "}, " + plain
		}},
		"spec.strategy": {128<<10 - len(`{"canary":{"stableService":""}}`), func(n int) string {
			return withCanary("stableService: " + strings.Repeat("x", n))
		}},
	} {
		assert.NoError(t, validate.Rollout(parse(t, limit.spec(limit.most)), builtin.Plugins(nil)), path)
		err := validate.Rollout(parse(t, limit.spec(limit.most+1)), builtin.Plugins(nil))
		assert.ErrorContains(t, err, path+`"`)
		assert.ErrorContains(t, err, "the limit is")
	}
}
