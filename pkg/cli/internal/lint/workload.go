package lint

import (
	"fmt"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/plugins/daemonset"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/plugins/statefulset"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// unknownTotal stands for a size that the nodes or an autoscaler decide. No rule finds it too small.
const unknownTotal = math.MaxInt32

// declared is a built-in plugin's workload as the file has it, and what the plugin would report of it.
type declared struct {
	workload.Facts
	title     string
	config    workload.Config
	hasClaims bool
	state     resourceplugin.WorkloadState
}

// workloadOf returns nil for another plugin's workload, and for one that is not in the file.
func (f file) workloadOf(rollout *api.Rollout) (*declared, error) {
	ref, err := rollout.Workload()
	if err != nil {
		return nil, err
	}
	input := resourceplugin.ResourceContext{Config: rollout.Plugin.Config, Workload: ref}
	var w *declared
	switch api.CanonicalPluginName(rollout.Plugin.Name) {
	case api.StatefulSetPlugin:
		w, err = f.statefulSet(rollout, input)
	case api.DaemonSetPlugin:
		w, err = f.daemonSet(rollout, input)
	}
	if w != nil {
		w.state.Selector, w.state.UnitsArePods, w.state.SideBySide = w.Selector, true, w.config.SideBySide()
		w.state.Groups = []resourceplugin.Group{{Template: w.Template, Labels: map[string]string{appsv1.ControllerRevisionHashLabelKey: ""}}}
	}
	return w, err
}

func (f file) statefulSet(rollout *api.Rollout, input resourceplugin.ResourceContext) (*declared, error) {
	config, err := statefulset.Check(rollout.Rollout, input)
	if err != nil {
		return nil, err
	}
	set, ref := &appsv1.StatefulSet{}, input.Workload
	if ref.FromTemplate {
		set.Spec = appsv1.StatefulSetSpec{
			Replicas: new(ptr.Deref(rollout.Spec.Replicas, 1)), Selector: rollout.Spec.Selector, Template: rollout.Spec.Template,
			ServiceName: config.ServiceName, VolumeClaimTemplates: config.VolumeClaimTemplates,
		}
	} else if set, err = lookUp[appsv1.StatefulSet](f, rollout, appsv1.GroupName, ref.Kind, ref.Name); set == nil {
		return nil, err
	}
	return &declared{
		Facts: statefulset.Describe(set), title: fmt.Sprintf("StatefulSet %q", ref.Name), config: config, hasClaims: len(set.Spec.VolumeClaimTemplates) > 0,
		state: resourceplugin.WorkloadState{
			Total: ptr.Deref(set.Spec.Replicas, unknownTotal), UsesReplicas: ref.FromTemplate, ProtectedServices: []string{set.Spec.ServiceName},
		},
	}, nil
}

func (f file) daemonSet(rollout *api.Rollout, input resourceplugin.ResourceContext) (*declared, error) {
	config, err := daemonset.Check(rollout.Rollout, input)
	if err != nil {
		return nil, err
	}
	set, ref := &appsv1.DaemonSet{}, input.Workload
	if ref.FromTemplate {
		set.Spec = appsv1.DaemonSetSpec{Selector: rollout.Spec.Selector, Template: rollout.Spec.Template}
	} else if set, err = lookUp[appsv1.DaemonSet](f, rollout, appsv1.GroupName, ref.Kind, ref.Name); set == nil {
		return nil, err
	}
	return &declared{
		Facts: daemonset.Describe(set), title: fmt.Sprintf("DaemonSet %q", ref.Name), config: config,
		state: resourceplugin.WorkloadState{Total: unknownTotal},
	}, nil
}

func (w *declared) warnings(rollout *api.Rollout) []string {
	var warnings []string
	if field := w.Contested(w.Strategy); field != "" {
		warnings = append(warnings, fmt.Sprintf("%s declares %s, so applying it again fights the hold and can update pods without any step: remove that field", w.title, field))
	}
	if !reportsReadiness(w.Template.Spec) {
		warnings = append(warnings, w.title+" has no readiness probe, so a broken pod counts as available once it starts: add one")
	}
	if w.hasClaims && w.config.OnAbort == "" {
		warnings = append(warnings, w.title+` has volume claims, and an abort would run the old revision on data that the new one has written: `+
			`set spec.resourcePlugin.config.onAbort to "rollback" if that is safe, or to "hold"`)
	}
	if rollout.Spec.Replicas != nil && !w.state.UsesReplicas {
		warnings = append(warnings, "spec.replicas has no effect on "+w.title+": remove it")
	}
	return warnings
}

func reportsReadiness(pod corev1.PodSpec) bool {
	return len(pod.ReadinessGates) > 0 ||
		slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), func(c corev1.Container) bool { return c.ReadinessProbe != nil })
}
