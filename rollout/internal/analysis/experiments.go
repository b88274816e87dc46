package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	upstream "github.com/argoproj/argo-rollouts/rollout"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	experimentutil "github.com/argoproj/argo-rollouts/utils/experiment"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/traffic"
)

// ObserveExperiment returns the Experiment that the status names, or nil if there is none.
func (r *Runner) ObserveExperiment(ctx context.Context, rollout *api.Rollout) (*pass.Run, error) {
	name := rollout.Status.Canary.CurrentExperiment
	if name == "" {
		return nil, nil
	}
	experiment, err := r.experiments(rollout.Namespace).find(ctx, rollout, name)
	if experiment == nil {
		return nil, err
	}
	return summariseExperiment(rollout.Rollout, experiment), nil
}

func summariseExperiment(rollout *v1alpha1.Rollout, experiment *v1alpha1.Experiment) *pass.Run {
	step, _ := strconv.ParseUint(experiment.Labels[v1alpha1.RolloutCanaryStepIndexLabel], 10, 31)
	run := &pass.Run{Phase: experiment.Status.Phase, Message: experiment.Status.Message, Step: int32(step)}
	canary := rollout.Spec.Strategy.Canary
	if canary == nil || int(step) >= len(canary.Steps) || canary.Steps[step].Experiment == nil {
		return run
	}
	for _, template := range canary.Steps[step].Experiment.Templates {
		status := experimentutil.GetTemplateStatus(experiment.Status, template.Name)
		if status == nil || template.Weight == nil {
			continue
		}
		service := status.ServiceName
		// Upstream records the Service only as it creates it, and can lose that to its own stale cache. A mesh
		// that selects on the hash cannot do without the record.
		if service == "" && status.Status == v1alpha1.TemplateStatusRunning && !traffic.SelectsOnHash(rollout) {
			service = expectedService(experiment, template.Name)
		}
		if service != "" {
			run.Destinations = append(run.Destinations, v1alpha1.WeightDestination{Weight: *template.Weight, ServiceName: service, PodTemplateHash: status.PodTemplateHash})
		}
	}
	return run
}

// expectedService names the Service that a running template has, or is empty if it gets none.
func expectedService(experiment *v1alpha1.Experiment, name string) string {
	hasPorts := func(container corev1.Container) bool { return len(container.Ports) > 0 }
	for _, template := range experiment.Spec.Templates {
		if template.Name == name && template.Service != nil && slices.ContainsFunc(template.Template.Spec.Containers, hasPorts) {
			return cmp.Or(template.Service.Name, experiment.Name+"-"+name)
		}
	}
	return ""
}

// StartExperiment creates the current step's Experiment in the way that Start does an AnalysisRun.
func (r *Runner) StartExperiment(ctx context.Context, rollout *api.Rollout, workload resourceplugin.WorkloadState, reserved string) (string, error) {
	wanted, err := buildExperiment(standin.Rollout(rollout, workload), workload)
	if err != nil {
		return "", fmt.Errorf("preparing the Experiment: %w", err)
	}
	return r.experiments(rollout.Namespace).reserveOrCreate(ctx, wanted, reserved)
}

func buildExperiment(rollout *v1alpha1.Rollout, workload resourceplugin.WorkloadState) (*v1alpha1.Experiment, error) {
	hash, step := rollout.Status.CurrentPodHash, ptr.Deref(rollout.Status.CurrentStepIndex, 0)
	stable, stableErr := replicaSet(rollout, workload, rollout.Status.StableRS)
	canary, canaryErr := replicaSet(rollout, workload, hash)
	if err := errors.Join(stableErr, canaryErr); err != nil {
		return nil, err
	}
	experiment, err := upstream.GetExperimentFromTemplate(rollout, stable, canary)
	if err != nil {
		return nil, err
	}
	// Upstream has named it after a hash of its own.
	experiment.Name = fmt.Sprintf("%s-%s-%s-%d", rollout.Name, hash, rollout.Annotations[annotations.RevisionAnnotation], step)
	experiment.Labels[v1alpha1.DefaultRolloutUniqueLabelKey] = hash
	experiment.Labels[v1alpha1.RolloutCanaryStepIndexLabel] = fmt.Sprint(step)
	return experiment, nil
}

func replicaSet(rollout *v1alpha1.Rollout, workload resourceplugin.WorkloadState, hash string) (*appsv1.ReplicaSet, error) {
	template := workload.Group(hash).Template
	if template == nil {
		return nil, fmt.Errorf("the plugin reports no pod template for revision %s", hash)
	}
	set := standin.ReplicaSet(hash)
	set.Spec = appsv1.ReplicaSetSpec{Template: *template.DeepCopy(), Selector: rollout.Spec.Selector.DeepCopy(), MinReadySeconds: rollout.Spec.MinReadySeconds}
	set.Spec.Template.Labels = labels.Merge(template.Labels, set.Labels)
	set.Spec.Selector.MatchLabels = labels.Merge(set.Spec.Selector.MatchLabels, set.Labels)
	return set, nil
}
