// Package validate checks a plugin Rollout without asking a cluster.
package validate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/validation"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/panics"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Checker is a plugin that can check a Rollout without a cluster. Only a built-in plugin can be one.
type Checker interface {
	// Check also names the volumes that the plugin adds to the pods of the Rollout's template.
	Check(*v1alpha1.Rollout, resourceplugin.ResourceContext) (addedVolumes []string, err error)
}

// Rollout returns the first reason why the Rollout cannot work as written, saying what to do about it.
func Rollout(rollout *api.Rollout, builtIn map[string]resourceplugin.ResourcePlugin) error {
	if rollout.Plugin == nil {
		return fmt.Errorf("spec.resourcePlugin is missing, probably because the released Rollout CRD has been applied over ours. "+
			"The workload is left as it is: apply our CRDs again, and then the Rollout's manifest. If this is meant to be an ordinary Rollout, remove its annotation %s", api.ClaimAnnotation)
	}
	if rollout.Plugin.Name == "" {
		return fmt.Errorf("spec.resourcePlugin.name is empty: use %s", PluginChoices(builtIn))
	}
	if err := limits(rollout); err != nil {
		return err
	}
	refs, err := rollout.Workloads()
	if err := cmp.Or(err, list(rollout)); err != nil {
		return err
	}
	var addedVolumes []string
	if plugin, ok := builtIn[api.CanonicalPluginName(rollout.Plugin.Name)].(Checker); ok {
		for _, ref := range refs {
			if addedVolumes, err = plugin.Check(rollout.Rollout, resourceplugin.ResourceContext{Config: rollout.Plugin.Config, Workload: ref}); err != nil {
				return err
			}
		}
	}
	if err := unsupported(rollout.Rollout); err != nil {
		return err
	}
	if err := application.Validate(rollout.Plugin.Application); err != nil {
		return err
	}
	if err := runs(rollout.Spec.Strategy); err != nil {
		return err
	}
	return panics.Catch(func() error { return upstreamRules(rollout.Rollout, refs[0], addedVolumes) })
}

// PluginChoices says what spec.resourcePlugin.name may be, for an error message.
func PluginChoices(builtIn map[string]resourceplugin.ResourcePlugin) string {
	return `"` + strings.Join(slices.Sorted(maps.Keys(builtIn)), `", "`) + `" or the <org>/<name> of a registered plugin`
}

// list refuses what cannot work with several workloads.
func list(rollout *api.Rollout) error {
	const refused = ` cannot be used with "spec.resourcePlugin.workloadRefs", because a Service selects one revision and each member has its own: `
	switch strategy := rollout.Spec.Strategy; {
	case !rollout.ListsWorkloads():
	case strategy.BlueGreen != nil:
		return errors.New("blue-green" + refused + "use a canary")
	case strategy.Canary != nil && rollout.MovesTraffic():
		return errors.New("traffic routing" + refused + "remove trafficRouting, stableService, canaryService and pingPong")
	}
	_, err := rollout.Settle()
	return err
}

func unsupported(rollout *v1alpha1.Rollout) error {
	canary, blueGreen := api.Canary(rollout.Spec.Strategy), api.BlueGreen(rollout.Spec.Strategy)
	if ref := rollout.Spec.WorkloadRef; ref != nil && ref.ScaleDown != "" && ref.ScaleDown != v1alpha1.ScaleDownNever {
		return fmt.Errorf(`"spec.workloadRef.scaleDown" is %q, but the workload itself runs the pods and is never scaled down: remove the field`, ref.ScaleDown)
	}
	if canary.AntiAffinity != nil || blueGreen.AntiAffinity != nil {
		return errors.New(`"antiAffinity" cannot apply, because it would have to change the workload's pod template: remove it, and put any affinity in that template`)
	}
	if limit := api.MaxUnavailable(rollout); limit != nil {
		if n, err := intstr.GetScaledValueFromIntOrPercent(limit, 100, true); err != nil || n < 0 {
			return fmt.Errorf(`"maxUnavailable" is %q: give a count or a percentage`, limit.String())
		}
	}
	if canary.ReplicaProgressThreshold != nil {
		return errors.New(`"spec.strategy.canary.replicaProgressThreshold" cannot apply, because each new pod costs an old one and so must become available: remove it`)
	}
	return steps(canary)
}

// steps also follows whether the new revision has any pod at each step. The latest setWeight decides that, unless a
// setCanaryScale overrides it.
func steps(canary v1alpha1.CanaryStrategy) error {
	var podsByWeight bool
	var podsByScale *bool
	for i, step := range canary.Steps {
		path := stepPath(i)
		actions := []bool{step.SetWeight != nil, step.Pause != nil, step.Analysis != nil, step.Experiment != nil,
			step.SetCanaryScale != nil, step.SetHeaderRoute != nil, step.SetMirrorRoute != nil, step.Plugin != nil}
		if len(slices.DeleteFunc(actions, func(set bool) bool { return !set })) > 1 {
			return fmt.Errorf("%q does more than one thing: give each its own step", path)
		}
		switch scale := step.SetCanaryScale; {
		case step.SetWeight != nil:
			if podsByWeight = *step.SetWeight > 0; canary.TrafficRouting == nil {
				podsByScale = nil
			}
		case scale != nil && scale.MatchTrafficWeight:
			podsByScale = nil
		case scale != nil:
			size := cmp.Or(scale.Replicas, scale.Weight)
			if size == nil || *size < 0 {
				return fmt.Errorf("%q needs replicas or weight, of 0 or more, or matchTrafficWeight", path+".setCanaryScale")
			}
			podsByScale = new(*size > 0)
		case step.Analysis != nil && !ptr.Deref(podsByScale, podsByWeight):
			return fmt.Errorf("%q would run with no pod on the new revision, and so could never pass: put a setWeight or setCanaryScale step before it", path+".analysis")
		}
	}
	return nil
}

// upstreamRules runs upstream's validation on a copy of the Rollout. The copy lacks what upstream refuses only
// because its own Rollouts run ReplicaSets.
func upstreamRules(original *v1alpha1.Rollout, ref resourceplugin.WorkloadRef, addedVolumes []string) error {
	rollout := original.DeepCopy()
	spec := &rollout.Spec
	if ref.FromTemplate {
		for _, name := range addedVolumes {
			spec.Template.Spec.Volumes = slices.DeleteFunc(spec.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
			spec.Template.Spec.Volumes = append(spec.Template.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
		}
	} else {
		spec.WorkloadRef = &v1alpha1.ObjectRef{}
	}
	if canary := spec.Strategy.Canary; canary != nil {
		canary.MaxSurge, canary.ScaleDownDelaySeconds, canary.DynamicStableScale = nil, nil, false
		for i := range canary.Steps {
			if canary.Steps[i].SetCanaryScale != nil {
				canary.Steps[i] = v1alpha1.CanaryStep{Pause: &v1alpha1.RolloutPause{}}
			}
		}
	}
	if errs := validation.ValidateRollout(rollout); len(errs) > 0 {
		return errs[0]
	}
	return Routing(rollout)
}
