// Package adopt proposes a Rollout for a workload that is already running. It reads no cluster.
package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/lint"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

// Workload is a running StatefulSet or DaemonSet.
type Workload struct {
	object *unstructured.Unstructured
	facts  workload.Facts
}

// Surroundings are the other objects that bear on the proposal.
type Surroundings struct {
	// Pods are those that the workloads select. Budgets and Rollouts are all of its namespace.
	Pods     []*corev1.Pod
	Budgets  workload.Budgets
	Rollouts []*unstructured.Unstructured
	// HasHoldPolicy says that no manifest can undo the hold.
	HasHoldPolicy bool
}

// Proposal is a Rollout as YAML, and what its user should know first.
type Proposal struct {
	Manifest string
	Warnings []string
}

// Read describes an object of a built-in plugin's kind.
func Read(object *unstructured.Unstructured) (Workload, error) {
	w := Workload{object: object}
	plugin, found := builtin.Plugins(nil)[api.CanonicalPluginName(w.plugin())].(workload.BuiltIn)
	if !found {
		return w, fmt.Errorf("no built-in plugin manages a %s", object.GetKind())
	}
	ref := resourceplugin.WorkloadRef{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Name: object.GetName()}
	var err error
	w.facts, _, err = plugin.Declared(&v1alpha1.Rollout{}, resourceplugin.ResourceContext{Workload: ref}, func(into runtime.Object) error {
		return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)
	})
	return w, err
}

// PodSelector selects the workload's pods.
func (w Workload) PodSelector() string { return w.facts.PodSelector().String() }

// Propose returns one Rollout for the workloads, which it updates in this order, unless one of them has a Rollout.
func Propose(members []Workload, around Surroundings) (Proposal, error) {
	if err := checkMembers(members, around); err != nil {
		return Proposal{}, err
	}
	first := members[0]
	preset, presetWarnings := first.preset()
	fields := rolloutFields{Namespace: first.object.GetNamespace(), Plugin: first.plugin(), Kind: first.object.GetKind(), Preset: preset}
	var sizes []int
	var warnings []string
	for _, w := range members {
		fields.Workloads, fields.HasClaims = append(fields.Workloads, w.object.GetName()), fields.HasClaims || w.facts.HasClaims
		fields.ReadsConfigMaps = fields.ReadsConfigMaps || len(podconfig.Names(&w.facts.Template.Spec, podconfig.ConfigMap)) > 0
		sizes, warnings = append(sizes, cmp.Or(w.size(), assumedSize)), slices.Concat(warnings, w.riskWarnings(around), w.clusterWarnings(around))
	}
	fields.Name, fields.Stages = freeName(sharedName(fields.Workloads), first.plugin(), around.Rollouts), stagesFor(sizes[0])
	if len(members) > 1 {
		fields.Stages = stagesForMembers(sizes)
	}
	manifest, err := render(fields)
	return Proposal{manifest, slices.Concat(warnings, budgetWarnings(around), presetWarnings)}, err
}

func checkMembers(members []Workload, around Surroundings) error {
	if len(members) > api.MaxMembers {
		return fmt.Errorf("a Rollout has at most %d members: use several Rollouts", api.MaxMembers)
	}
	for i, w := range members {
		switch holder := cmp.Or(w.namedBy(around.Rollouts), w.object.GetAnnotations()[api.RolloutAnnotation]); {
		case holder != "":
			return fmt.Errorf("%s already belongs to Rollout %q: edit that, or run \"release %[2]s\" first", w.title(), holder)
		case w.plugin() != members[0].plugin():
			return fmt.Errorf("%s and %s cannot share a Rollout, which has one plugin: adopt each kind by itself", members[0].title(), w.title())
		case slices.ContainsFunc(members[:i], func(earlier Workload) bool { return earlier.title() == w.title() }):
			return fmt.Errorf("%s is given twice", w.title())
		}
	}
	return nil
}

// sharedName is the words that the names begin with, less one such as "zone", or else the first name.
func sharedName(names []string) string {
	shared := strings.Split(names[0], "-")
	for _, name := range names[1:] {
		words, common := strings.Split(name, "-"), 0
		for common < min(len(shared), len(words)) && shared[common] == words[common] {
			common++
		}
		shared = shared[:common]
	}
	if len(names) > 1 && len(shared) > 1 && slices.Contains([]string{"zone", "rack", "pool", "shard"}, shared[len(shared)-1]) {
		shared = shared[:len(shared)-1]
	}
	return cmp.Or(strings.TrimRight(strings.Join(shared, "-"), "-"), names[0])
}

func (w Workload) plugin() string { return strings.ToLower(w.object.GetKind()) }

func (w Workload) title() string { return fmt.Sprintf("%s %q", w.object.GetKind(), w.object.GetName()) }

func (w Workload) size() int {
	if w.facts.PodPerNode {
		nodes, _, _ := unstructured.NestedInt64(w.object.Object, "status", "desiredNumberScheduled")
		return int(nodes)
	}
	return int(ptr.Deref(w.facts.Replicas, 1))
}

// namedBy returns the Rollout that asks for the workload. Its controller may not have marked the workload yet.
func (w Workload) namedBy(rollouts []*unstructured.Unstructured) string {
	for _, object := range rollouts {
		rollout, err := api.FromUnstructured(object)
		if err != nil || rollout.Plugin == nil {
			continue
		}
		refs, _ := rollout.Workloads()
		if slices.ContainsFunc(refs, func(ref resourceplugin.WorkloadRef) bool {
			return ref.Kind == w.object.GetKind() && ref.Name == w.object.GetName()
		}) {
			return rollout.Name
		}
	}
	return ""
}

// freeName is a name that no Rollout has, since applying the proposal would overwrite that one.
func freeName(name, plugin string, rollouts []*unstructured.Unstructured) string {
	for slices.ContainsFunc(rollouts, func(other *unstructured.Unstructured) bool { return other.GetName() == name }) {
		name += "-" + plugin
	}
	return name
}

func (w Workload) riskWarnings(around Surroundings) []string {
	risks := lint.Risks{Title: w.title(), Facts: w.facts, HasMinReadySeconds: w.facts.MinReadySeconds > 0}
	if !around.HasHoldPolicy {
		risks.ConflictingField = w.conflictingField()
	}
	return risks.Warnings()
}

// conflictingField cannot go by the live strategy alone, in which the API server has filled in the defaults.
func (w Workload) conflictingField() string {
	if workload.HasReadableManifest(w.object) {
		return workload.DeclaredConflict(w.object, w.facts)
	}
	live := w.facts.Strategy
	hasPartition := live.RollingUpdate != nil && ptr.Deref(live.RollingUpdate.Partition, 0) > 0
	if mayBeDefault := live.Type == "RollingUpdate" && !hasPartition; mayBeDefault {
		return ""
	}
	return w.facts.ConflictingField(live)
}

func (w Workload) clusterWarnings(around Surroundings) (warnings []string) {
	release := w.object.GetAnnotations()["meta.helm.sh/release-name"]
	field := w.facts.ConflictingField(w.facts.Strategy)
	if chartMayConflict := release != "" && field != "" && !workload.HasReadableManifest(w.object) && w.conflictingField() == ""; chartMayConflict && !around.HasHoldPolicy {
		warnings = append(warnings, fmt.Sprintf("%s does not show whether its chart declares %s, which would fight the hold: look in \"helm get manifest %s\"",
			w.title(), field, release))
	}
	if owner := metav1.GetControllerOf(w.object); owner != nil {
		warnings = append(warnings, fmt.Sprintf("%s is controlled by %s %q, which may undo the hold, so the Rollout will be refused: "+
			"set spec.resourcePlugin.config.allowOwned to true if it leaves updateStrategy alone", w.title(), owner.Kind, owner.Name))
	}
	if w.size() == 0 {
		warnings = append(warnings, fmt.Sprintf("%s has no pod, so the steps are for %d: fit them to its real size", w.title(), assumedSize))
	}
	return warnings
}

// budgetWarnings names each obstacle once, with the first pod that meets it.
func budgetWarnings(around Surroundings) (warnings []string) {
	seen := map[string]bool{}
	for _, pod := range around.Pods {
		if obstacle := around.Budgets.LastingObstacle(&workload.Pod{Pod: pod}); obstacle != "" && !seen[obstacle] {
			seen[obstacle] = true
			warnings = append(warnings, fmt.Sprintf("an update would stop at pod %s: %s. Change that, or set spec.resourcePlugin.config.disruptionBudgets to \"ignore\"",
				pod.Name, obstacle))
		}
	}
	return warnings
}
