package lint

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// Risks is what can make an update of a valid workload unsafe, whether that is read from a file or from a cluster.
type Risks struct {
	// Title is the workload's kind and name.
	Title string
	Facts workload.Facts
	// ConflictingField is the field of its manifest that would undo the hold, if there is one.
	ConflictingField                 string
	HasMinReadySeconds, ChoseOnAbort bool
	// ChoseRestore says that config.restore.configMaps is given, even as an empty list.
	ChoseRestore bool
}

// Warnings names each risk and its remedy.
func (r Risks) Warnings() (warnings []string) {
	if r.ConflictingField != "" {
		warnings = append(warnings, fmt.Sprintf("%s declares %s, so applying it again fights the hold and can update pods without any step: "+
			"remove that field, unless the cluster has the hold policy", r.Title, r.ConflictingField))
	}
	if !reportsReadiness(r.Facts.Template.Spec) {
		warnings = append(warnings, r.Title+" has no readiness probe, so a broken pod counts as available once it starts: add one")
	}
	if !r.HasMinReadySeconds {
		warnings = append(warnings, r.Title+" has no minReadySeconds, so a pod that crashes soon after it is ready can pass a step first: "+
			"set spec.minReadySeconds, on the workload or the Rollout, to longer than a bad image takes to crash")
	}
	if r.Facts.HasClaims && !r.ChoseOnAbort {
		warnings = append(warnings, r.Title+` has volume claims, and an abort would run the old revision on data that the new one has written: `+
			`set spec.resourcePlugin.config.onAbort to "rollback" if that is safe, or to "hold"`)
	}
	if names := podconfig.Names(&r.Facts.Template.Spec, podconfig.ConfigMap); len(names) > 0 && !r.ChoseRestore {
		warnings = append(warnings, fmt.Sprintf(`%s reads ConfigMaps (%s), and an abort would start the old revision on their new content: `+
			`set spec.resourcePlugin.config.restore.configMaps to ["*"], or to [] to go without`, r.Title, strings.Join(names, ", ")))
	}
	return warnings
}

func reportsReadiness(pod corev1.PodSpec) bool {
	return len(pod.ReadinessGates) > 0 ||
		slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), func(c corev1.Container) bool { return c.ReadinessProbe != nil })
}
