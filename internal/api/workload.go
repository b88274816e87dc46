package api

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// MaxReplicas is the size of the largest workload that we drive. Plugins keep a little memory for every replica.
const MaxReplicas = 100_000

// CanonicalPluginName maps both spellings of a built-in plugin, with and without "-plugin", to the shorter.
// Any other plugin is called <org>/<name>, and keeps its name.
func CanonicalPluginName(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	return strings.TrimSuffix(name, "-plugin")
}

// MovesForward reports whether there is a goal, and it asks for units on a revision that is not yet the stable one.
func MovesForward(goal *resourceplugin.Goal) bool {
	return goal != nil && !goal.Paused && goal.NewUnits > 0 && goal.StableRevision != goal.NewRevision
}

// MaxUnavailable is the limit that the Rollout's strategy sets, or nil.
func MaxUnavailable(rollout *v1alpha1.Rollout) *intstr.IntOrString {
	return cmp.Or(Canary(rollout.Spec.Strategy).MaxUnavailable, BlueGreen(rollout.Spec.Strategy).MaxUnavailable)
}

const templateField = "spec.template"

// Workload returns the one workload that the spec names, or says why it does not name one. See also Workloads.
func (r *Rollout) Workload() (resourceplugin.WorkloadRef, error) {
	var none resourceplugin.WorkloadRef
	switch ways, ref := r.waysOfNaming(); {
	case len(ways) == 0:
		return none, errors.New(`no workload is named: set "spec.resourcePlugin.workloadRef", or "spec.template" and "spec.selector"`)
	case len(ways) > 1:
		return none, namedMoreThanOnce(ways)
	case r.ListsWorkloads():
		return none, fmt.Errorf("%q is a list of workloads, and this needs a single one", listField)
	case ref == nil:
		return resourceplugin.WorkloadRef{Name: r.Name, FromTemplate: true}, nil
	default:
		return r.checkedRef(ways[0], *ref)
	}
}

// waysOfNaming returns the fields that name a workload, and the reference among them if there is one.
func (r *Rollout) waysOfNaming() (ways []string, ref *pluginapi.WorkloadRef) {
	if r.Plugin != nil && r.Plugin.WorkloadRef != nil {
		ways, ref = append(ways, "spec.resourcePlugin.workloadRef"), r.Plugin.WorkloadRef
	}
	if r.ListsWorkloads() {
		ways = append(ways, listField)
	}
	if plain := r.Spec.WorkloadRef; plain != nil {
		ways = append(ways, "spec.workloadRef")
		ref = &pluginapi.WorkloadRef{APIVersion: plain.APIVersion, Kind: plain.Kind, Name: plain.Name, Namespace: r.workloadRefNamespace}
	}
	// The first test only saves the time of the second, which also takes a template of empty fields for none.
	if template := &r.Spec.Template; !reflect.ValueOf(template).Elem().IsZero() && !equality.Semantic.DeepEqual(template, &corev1.PodTemplateSpec{}) {
		ways = append(ways, templateField)
	}
	return ways, ref
}

func namedMoreThanOnce(ways []string) error {
	return fmt.Errorf(`the workload is named more than once, in "%s": keep one`, strings.Join(ways, `" and "`))
}

func (r *Rollout) checkedRef(field string, ref pluginapi.WorkloadRef) (resourceplugin.WorkloadRef, error) {
	var none resourceplugin.WorkloadRef
	switch {
	case ref.APIVersion == "" || ref.Kind == "" || ref.Name == "":
		return none, fmt.Errorf("%q is incomplete: set its apiVersion, kind and name", field)
	case ref.Namespace != "" && ref.Namespace != r.Namespace:
		return none, fmt.Errorf("%s.namespace is %q, but a Rollout only manages workloads of its own namespace: create it in %q",
			field, ref.Namespace, ref.Namespace)
	}
	return resourceplugin.WorkloadRef{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name}, nil
}

// MovesTraffic reports whether the strategy names a Service or a router.
func (r *Rollout) MovesTraffic() bool {
	canary := r.Spec.Strategy.Canary
	return canary == nil || canary.TrafficRouting != nil || canary.StableService != "" || canary.CanaryService != "" || canary.PingPong != nil
}

// Services returns the names of the strategy's stable or active Services, and of its canary or preview ones.
func (r *Rollout) Services() (main, trial []string) {
	if blueGreen := r.Spec.Strategy.BlueGreen; blueGreen != nil {
		main, trial = []string{blueGreen.ActiveService}, []string{blueGreen.PreviewService}
	} else if canary := r.Spec.Strategy.Canary; canary != nil {
		main, trial = []string{canary.StableService}, []string{canary.CanaryService}
		if canary.PingPong != nil {
			stable, other := trafficrouting.GetStableAndCanaryServices(r.Rollout, true)
			main, trial = append(main, stable), append(trial, other)
		}
	}
	unnamed := func(name string) bool { return name == "" }
	return slices.DeleteFunc(main, unnamed), slices.DeleteFunc(trial, unnamed)
}

// SelectorOf parses a report's selector, which has been checked with the rest of the plugin's reply. A missing one selects everything.
func SelectorOf(report resourceplugin.WorkloadState) labels.Selector {
	selector, _ := metav1.LabelSelectorAsSelector(cmp.Or(report.Selector, &metav1.LabelSelector{}))
	return selector
}
