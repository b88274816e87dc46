package analysis

// A controller caches only the objects that have its instance id. When a Rollout is moved to another controller, its
// runs must follow, or their verdicts would wake no one and nothing would stop them.

import (
	"context"
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	analysisutil "github.com/argoproj/argo-rollouts/utils/analysis"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
)

// takeOverCurrent gives the Rollout's instance id to the runs and the Experiment that its status names.
func (r *Runner) takeOverCurrent(ctx context.Context, rollout *api.Rollout) error {
	var errs []error
	for _, name := range currentNames(&rollout.Status) {
		errs = append(errs, r.runs(rollout.Namespace).takeOver(ctx, rollout, name))
	}
	if name := rollout.Status.Canary.CurrentExperiment; name != "" {
		errs = append(errs, r.takeOverExperiment(ctx, rollout, name))
	}
	return errors.Join(errs...)
}

// takeOverExperiment begins with the Experiment's own runs, so that a failure leaves something to try again for.
func (r *Runner) takeOverExperiment(ctx context.Context, rollout *api.Rollout, name string) error {
	experiments := r.experiments(rollout.Namespace)
	experiment, err := experiments.find(ctx, rollout, name)
	if experiment == nil || sameInstance(experiment, rollout) {
		return err
	}
	for _, run := range experiment.Status.AnalysisRuns {
		if run.AnalysisRun == "" {
			continue
		}
		if err := r.runs(rollout.Namespace).takeOver(ctx, rollout, run.AnalysisRun); err != nil {
			return err
		}
	}
	return experiments.takeOver(ctx, rollout, name)
}

// takeOver makes no request for an object that is cached.
func (o objects[T]) takeOver(ctx context.Context, rollout *api.Rollout, name string) error {
	var none T
	object, err := o.find(ctx, rollout, name)
	if object == none || sameInstance(object, rollout) {
		return err
	}
	label := mergepatch.Strings{v1alpha1.LabelKeyControllerInstanceID: nil}
	if instance := analysisutil.GetInstanceID(rollout.Rollout); instance != "" {
		label[v1alpha1.LabelKeyControllerInstanceID] = &instance
	}
	patch := api.MustMarshal(map[string]any{"metadata": map[string]any{"labels": label}})
	if _, err := o.client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: api.FieldManager}); err != nil {
		return fmt.Errorf("taking over %s %s from another controller: %w", o.kind, name, err)
	}
	return nil
}

func sameInstance(object runtime.Object, rollout *api.Rollout) bool {
	return analysisutil.GetInstanceID(object) == analysisutil.GetInstanceID(rollout.Rollout)
}
