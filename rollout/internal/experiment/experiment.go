// Package experiment starts, reads and stops the Experiments of a plugin Rollout. Upstream's controller runs them.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	argoclient "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned/typed/rollouts/v1alpha1"
	upstream "github.com/argoproj/argo-rollouts/rollout"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	experimentutil "github.com/argoproj/argo-rollouts/utils/experiment"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/reserve"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/traffic"
)

// Runner serves every plugin Rollout.
type Runner struct {
	Client      argoclient.ExperimentsGetter
	Experiments watch.Owned[*v1alpha1.Experiment]
}

// Observe returns the Experiment that the status names, or nil if there is none.
func (r *Runner) Observe(ctx context.Context, rollout *api.Rollout) (*pass.Run, error) {
	name := rollout.Status.Canary.CurrentExperiment
	if name == "" {
		return nil, nil
	}
	experiment := r.Experiments.By(rollout)[name]
	if experiment == nil {
		// The cache may not have heard of it yet.
		var err error
		if experiment, err = r.Client.Experiments(rollout.Namespace).Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading Experiment %s: %w", name, err)
		}
	}
	return summarise(rollout.Rollout, experiment), nil
}

func summarise(rollout *v1alpha1.Rollout, experiment *v1alpha1.Experiment) *pass.Run {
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

// Start creates the current step's Experiment under the reserved name or, if that is not one for this step, only
// finds a name to reserve. The name is valid even with an error, unless it is empty.
func (r *Runner) Start(ctx context.Context, rollout *api.Rollout, workload resourceplugin.WorkloadState, reserved string) (string, error) {
	wanted, err := build(standin.Rollout(rollout, workload), workload)
	if err != nil {
		return "", fmt.Errorf("preparing the Experiment: %w", err)
	}
	name, err := reserve.OrCreate(ctx, r.Client.Experiments(rollout.Namespace), wanted, "-", reserved)
	if err != nil {
		err = fmt.Errorf("creating Experiment %s: %w", wanted.Name, err)
	}
	return name, err
}

func isLive(experiment *v1alpha1.Experiment) bool {
	return !experiment.Spec.Terminate && !experimentutil.HasFinished(experiment)
}

func build(rollout *v1alpha1.Rollout, workload resourceplugin.WorkloadState) (*v1alpha1.Experiment, error) {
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

// Tidy stops the Experiments that the stored status does not name, and deletes those beyond the history limits.
func (r *Runner) Tidy(ctx context.Context, rollout *api.Rollout) error {
	past, client := r.Experiments.By(rollout), r.Client.Experiments(rollout.Namespace)
	delete(past, rollout.Status.Canary.CurrentExperiment)
	var errs []error
	for name, experiment := range past {
		if isLive(experiment) {
			errs = append(errs, experimentutil.Terminate(client, name))
		}
	}
	for _, experiment := range experimentutil.FilterExperimentsToDelete(standin.WithDistinctAges(past), standin.History(rollout),
		defaults.GetAnalysisRunSuccessfulHistoryLimitOrDefault(rollout.Rollout), defaults.GetAnalysisRunUnsuccessfulHistoryLimitOrDefault(rollout.Rollout)) {
		if experiment.DeletionTimestamp == nil {
			errs = append(errs, client.Delete(ctx, experiment.Name, *metav1.NewPreconditionDeleteOptions(string(experiment.UID))))
		}
	}
	return errors.Join(slices.DeleteFunc(errs, apierrors.IsNotFound)...)
}
