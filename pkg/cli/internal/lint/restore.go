package lint

import (
	"fmt"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
)

// unreadRestoreNames warns of each name in config.restore that none of a Rollout's workloads reads.
func unreadRestoreNames(workloads []*declared) (warnings []string) {
	check := func(field, kind string, names []string) {
		for _, name := range names {
			readsIt := func(w *declared) bool { return slices.Contains(podconfig.Names(&w.facts.Template.Spec, kind), name) }
			if name != "*" && !slices.ContainsFunc(workloads, readsIt) {
				warnings = append(warnings, fmt.Sprintf("spec.resourcePlugin.config.restore.%s has %q, but no container mounts a %s of that name "+
					"or has it in its environment: correct the name, or remove it", field, name, kind))
			}
		}
	}
	restore := workloads[0].config.Restore
	check("configMaps", podconfig.ConfigMap, restore.ConfigMaps)
	check("secrets", podconfig.Secret, restore.Secrets)
	return warnings
}
