package lint

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// declared is a built-in plugin's workload as the file has it.
type declared struct {
	ref    resourceplugin.WorkloadRef
	title  string
	facts  workload.Facts
	config workload.Config
}

// readWorkload returns nil for a third-party plugin's workload, and for one that is not in the file.
func (f file) readWorkload(rollout *api.Rollout, ref resourceplugin.WorkloadRef) (*declared, error) {
	plugin, builtIn := f.plugins[api.CanonicalPluginName(rollout.Plugin.Name)].(workload.BuiltIn)
	object := f.find(rollout, appsv1.GroupName, ref.Kind, ref.Name)
	if !builtIn || (object == nil && !ref.FromTemplate) {
		return nil, nil
	}
	title := fmt.Sprintf("%s %q", plugin.Kind().Name, ref.Name)
	input := resourceplugin.ResourceContext{Config: rollout.Plugin.Config, Workload: ref}
	facts, config, err := plugin.Declared(rollout.Rollout, input, func(into runtime.Object) error { return decodeStrictly(object, into) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", title, err)
	}
	return &declared{ref, title, facts, config}, nil
}

// checkWorkloads checks the Rollout against those of its workloads that can be read.
func (f file) checkWorkloads(rollout *api.Rollout, refs []resourceplugin.WorkloadRef) (warnings []string, _ error) {
	var read []*declared
	for _, ref := range refs {
		w, err := f.readWorkload(rollout, ref)
		if err != nil {
			return warnings, err
		}
		if w == nil {
			warnings = append(warnings, f.nearMisses(ref)...)
			continue
		}
		aboutWorkload, err := f.checkWorkload(rollout, w)
		if warnings, read = append(warnings, aboutWorkload...), append(read, w); err != nil {
			return warnings, err
		}
	}
	// A workload that is not in the file may read anything.
	if len(read) == len(refs) {
		warnings = append(warnings, unreadRestoreNames(read)...)
	}
	return warnings, nil
}

func (f file) checkWorkload(rollout *api.Rollout, w *declared) (warnings []string, _ error) {
	ref, title, facts, config := w.ref, w.title, w.facts, w.config
	risks := Risks{
		Title: title, Facts: facts, ChoseOnAbort: config.OnAbort != "", ChoseRestore: config.Restore.ConfigMaps != nil,
		HasMinReadySeconds: rollout.Spec.MinReadySeconds > 0 || facts.MinReadySeconds > 0,
	}
	if !ref.FromTemplate {
		risks.ConflictingField = facts.ConflictingField(facts.Strategy)
	}
	warnings = risks.Warnings()
	if usesReplicas := ref.FromTemplate && !facts.PodPerNode; rollout.Spec.Replicas != nil && !usesReplicas {
		warnings = append(warnings, "spec.replicas has no effect on "+title+": remove it")
	}
	if config.MostUnavailable(int(ptr.Deref(facts.Replicas, 1))) > 1 && facts.StartsInOrder {
		warnings = append(warnings, "spec.resourcePlugin.config.maxUnavailable has no effect on "+title+", whose podManagementPolicy OrderedReady "+
			"has Kubernetes create pods one at a time: remove it, or create the StatefulSet with Parallel")
	}

	if marksEveryPodAsLeader(rollout, facts.Template.Labels) {
		warnings = append(warnings, "spec.resourcePlugin.application.leader.matchLabels matches every new pod of "+title+": give labels that only a leader has")
	}
	// This is what the plugin would report of the workload, as far as validation reads it.
	state := resourceplugin.WorkloadState{
		Selector: facts.Selector, UnitsArePods: true, ObeysPermit: true,
		SideBySide: config.SideBySide(), ProtectedServices: []string{facts.GoverningService},
		Groups: []resourceplugin.Group{{Template: facts.Template, Labels: map[string]string{appsv1.ControllerRevisionHashLabelKey: ""}}},
	}
	if err := validate.Workload(rollout, state); err != nil {
		return warnings, err
	}
	if err := checkPorts(rollout, title, &facts.Template.Spec); err != nil {
		return warnings, err
	}
	aboutServices, err := f.checkServices(rollout, facts.Template.Labels)
	return append(warnings, aboutServices...), err
}
