package bench_test

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const (
	statefulSet = "StatefulSet"
	daemonSet   = "DaemonSet"
	// ordinary is a Rollout with a template of its own and no plugin.
	ordinary = "Rollout"

	fiveSteps = "steps: [{setWeight: 20}, {setWeight: 40}, {setWeight: 60}, {setWeight: 80}, {setWeight: 100}]"
)

// workload describes the like workloads that fill one namespace.
type workload struct {
	namespace, kind string
	// copies defaults to one. Each has this many pods.
	copies, pods int
	// canary is the inside of spec.strategy.canary. Without it there is no Rollout.
	canary string
	// plugin defaults to the built-in one for the kind.
	plugin string
	// node spares the scheduler its work.
	node string
	// startup is how long a pod takes to start, if not the cluster's usual time.
	startup string
	// asOne gives all the copies one Rollout, which has the name of the first.
	asOne bool
}

func (w workload) names() []string {
	names := make([]string, max(w.copies, 1))
	for i := range names {
		names[i] = fmt.Sprint("app", i)
	}
	return names
}

func (w workload) resource() string { return strings.ToLower(w.kind) + "s" }

func (w workload) yaml(name string) string {
	var annotations string
	if w.startup != "" {
		annotations = fmt.Sprintf(", annotations: {%s: %s}", kubelet.StartupAnnotation, w.startup)
	}
	pods := fmt.Sprintf(`selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}%[3]s}, spec: {nodeName: %[2]q, containers: [{name: app, image: "app:v1"}]}}`, name, w.node, annotations)
	if w.kind != daemonSet {
		pods += fmt.Sprint(", replicas: ", w.pods)
	}
	if w.kind == ordinary {
		return w.rollout(name, pods)
	}
	if w.kind == statefulSet {
		pods += ", podManagementPolicy: Parallel"
	}
	return document("apps/v1", w.kind, name, pods)
}

func (w workload) pluginRollout(name string) string {
	return w.rollout(name, fmt.Sprintf("resourcePlugin: {name: %s, workloadRef: {apiVersion: apps/v1, kind: %s, name: %s}}",
		cmp.Or(w.plugin, strings.ToLower(w.kind)), w.kind, name))
}

func (w workload) rollout(name, spec string) string {
	return document("argoproj.io/v1alpha1", ordinary, name, fmt.Sprintf("%s, strategy: {canary: {%s}}", spec, w.canary))
}

func document(apiVersion, kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", apiVersion, kind, name, spec)
}
