package bench_test

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const (
	statefulSet = "StatefulSet"
	daemonSet   = "DaemonSet"
	// ordinary is a Rollout with a template of its own and no plugin.
	ordinary = "Rollout"

	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {MODE: fast}\n"

	twoSteps  = "steps: [{setWeight: 34}, {setWeight: 67}]"
	pausing   = "steps: [{setWeight: 50}, {pause: {}}]"
	fiveSteps = "steps: [{setWeight: 20}, {setWeight: 40}, {setWeight: 60}, {setWeight: 80}, {setWeight: 100}]"
)

// workload describes the like workloads that fill one namespace.
type workload struct {
	namespace, kind string
	// copies defaults to one. Each has this many pods.
	copies, pods int
	// only, if set, names the copies that are worked on.
	only []string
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
	// settings are further fields of spec.resourcePlugin.
	settings string
	// instanceID, if set, keeps the Rollouts from every controller but the one that has it.
	instanceID string
	// readsConfig gives the pods a ConfigMap, and isDatabase the port of the simulated database.
	readsConfig, isDatabase bool
}

func (w workload) names() []string {
	if w.only != nil {
		return w.only
	}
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
	container := `name: app, image: "app:v1"`
	if w.readsConfig {
		container += ", envFrom: [{configMapRef: {name: settings}}]"
	}
	if w.isDatabase {
		container += fmt.Sprintf(", ports: [{name: http, containerPort: %d}]", database.HTTPPort)
	}
	pods := fmt.Sprintf(`selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}%[3]s}, spec: {nodeName: %[2]q, containers: [{%[4]s}]}}`, name, w.node, annotations, container)
	if w.kind != daemonSet {
		pods += fmt.Sprint(", replicas: ", w.pods)
	}
	if w.kind == ordinary {
		return w.rollout(name, pods)
	}
	if w.kind == statefulSet {
		pods += ", podManagementPolicy: Parallel"
	}
	return document("apps/v1", w.kind, "name: "+name, pods)
}

func (w workload) pluginRollout(name string) string {
	return w.rollout(name, fmt.Sprintf("resourcePlugin: {name: %s, workloadRef: {apiVersion: apps/v1, kind: %s, name: %s}, %s}",
		cmp.Or(w.plugin, strings.ToLower(w.kind)), w.kind, name, w.settings))
}

func (w workload) listRollout() string {
	var refs []string
	for _, name := range w.names() {
		refs = append(refs, fmt.Sprintf("{apiVersion: apps/v1, kind: %s, name: %s}", w.kind, name))
	}
	return w.rollout(w.names()[0], fmt.Sprintf("resourcePlugin: {name: %s, workloadRefs: [%s], %s}", strings.ToLower(w.kind), strings.Join(refs, ", "), w.settings))
}

func (w workload) rollout(name, spec string) string {
	metadata := "name: " + name
	if w.instanceID != "" {
		metadata += fmt.Sprintf(", labels: {%s: %s}", v1alpha1.LabelKeyControllerInstanceID, w.instanceID)
	}
	return document("argoproj.io/v1alpha1", ordinary, metadata, fmt.Sprintf("%s, strategy: {canary: {%s}}", spec, w.canary))
}

func document(apiVersion, kind, metadata, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\nspec: {%s}\n", apiVersion, kind, metadata, spec)
}
