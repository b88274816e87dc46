// Package lint checks the plugin Rollouts of a file, against each other and the rest of it, without a cluster.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rolloutplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/manifest"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

// Report is what was found, in the order of the file. Each entry starts with the kind and name of its Rollout.
type Report struct {
	Errors   []error
	Warnings []string
}

// Check lints every plugin Rollout and RolloutPlugin. The namespace is for objects that name none, and may be empty.
func Check(objects []*unstructured.Unstructured, namespace string) Report {
	f := file{
		objects: map[identity][]*unstructured.Unstructured{}, firstOfKind: map[schema.GroupKind]string{},
		namespace: namespace, plugins: builtin.Plugins(nil), claimedBy: map[string]string{},
	}
	for _, object := range objects {
		id := identity{object.GroupVersionKind().GroupKind(), object.GetName()}
		f.objects[id] = append(f.objects[id], object)
		f.firstOfKind[id.kind] = cmp.Or(f.firstOfKind[id.kind], id.name)
	}
	var report Report
	for _, object := range objects {
		if !manifest.UsesPlugin(object) {
			continue
		}
		about := func(message string) string {
			if object.GetKind() == pluginapi.RolloutPluginKind {
				message = rolloutplugin.Reword(message)
			}
			return fmt.Sprintf("%s %q: %s", object.GetKind(), object.GetName(), message)
		}
		warnings, err := f.check(object)
		for _, warning := range warnings {
			report.Warnings = append(report.Warnings, about(warning))
		}
		if err != nil {
			report.Errors = append(report.Errors, errors.New(about(err.Error())))
		}
	}
	return report
}

type identity struct {
	kind schema.GroupKind
	name string
}

type file struct {
	objects     map[identity][]*unstructured.Unstructured
	firstOfKind map[schema.GroupKind]string
	namespace   string
	plugins     map[string]resourceplugin.ResourcePlugin
	// claimedBy names the Rollout of each workload met so far.
	claimedBy map[string]string
}

// find returns nil unless the file has the object where the Rollout would look for it. An unknown namespace may be any.
func (f file) find(rollout *api.Rollout, group, kind, name string) *unstructured.Unstructured {
	var possible *unstructured.Unstructured
	for _, object := range f.objects[identity{schema.GroupKind{Group: group, Kind: kind}, name}] {
		switch namespace := cmp.Or(object.GetNamespace(), f.namespace); {
		case namespace == rollout.Namespace:
			return object
		case namespace == "" || rollout.Namespace == "":
			possible = object
		}
	}
	return possible
}

// check returns the warnings, and the first reason why the controller would refuse the object.
func (f file) check(object *unstructured.Unstructured) ([]string, error) {
	rollout, err := ReadRollout(object, f.namespace)
	if err != nil {
		return nil, err
	}
	if err := validate.Rollout(rollout, f.plugins); err != nil {
		return nil, err
	}
	// Validation has already refused a Rollout that names no workload.
	refs, _ := rollout.Workloads()
	problems := []error{f.checkPluginName(rollout.Plugin.Name)}
	for _, ref := range refs {
		problems = append(problems, f.claimWorkload(rollout, ref))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	var warnings []string
	for _, warning := range validate.Warnings(rollout) {
		warnings = append(warnings, warning.Message)
	}
	aboutWorkloads, err := f.checkWorkloads(rollout, refs)
	if warnings = append(warnings, aboutWorkloads...); err != nil {
		return warnings, err
	}
	aboutSecret, err := f.checkSecret(rollout)
	return append(warnings, aboutSecret...), cmp.Or(err, f.checkRoutes(rollout))
}

// nearMisses warns of a likely misspelling: the file has workloads of the right kind, but none of the right name.
func (f file) nearMisses(ref resourceplugin.WorkloadRef) []string {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	if other, found := f.firstOfKind[kind]; found && f.objects[identity{kind, ref.Name}] == nil {
		return []string{fmt.Sprintf("%s %q is not in the file and was not checked, but %q is: make sure that the name is right", ref.Kind, ref.Name, other)}
	}
	return nil
}

func (f file) checkPluginName(name string) error {
	if f.plugins[api.CanonicalPluginName(name)] != nil || strings.Contains(name, "/") {
		return nil
	}
	return fmt.Errorf("spec.resourcePlugin.name is %q: use %s", name, validate.PluginChoices(f.plugins))
}

// claimWorkload records that the Rollout names the workload, and fails if an earlier Rollout of the file does too.
func (f file) claimWorkload(rollout *api.Rollout, ref resourceplugin.WorkloadRef) error {
	if ref.FromTemplate {
		return nil
	}
	key := strings.Join([]string{rollout.Namespace, ref.APIVersion, ref.Kind, ref.Name}, "/")
	if earlier, claimed := f.claimedBy[key]; claimed && earlier != rollout.Name {
		return fmt.Errorf("%s %q is also named by %q, and a workload has one Rollout: remove one of the two", ref.Kind, ref.Name, earlier)
	}
	f.claimedBy[key] = rollout.Name
	return nil
}
