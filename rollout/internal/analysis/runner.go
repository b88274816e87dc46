// Package analysis starts, reads and stops the AnalysisRuns and Experiments of a plugin Rollout. Upstream's
// controllers run them.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	argoclient "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned/typed/rollouts/v1alpha1"
	listers "github.com/argoproj/argo-rollouts/pkg/client/listers/rollouts/v1alpha1"
	analysisutil "github.com/argoproj/argo-rollouts/utils/analysis"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	experimentutil "github.com/argoproj/argo-rollouts/utils/experiment"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
)

// Runner serves every plugin Rollout.
type Runner struct {
	Client           argoclient.ArgoprojV1alpha1Interface
	Runs             watch.Owned[*v1alpha1.AnalysisRun]
	Experiments      watch.Owned[*v1alpha1.Experiment]
	Templates        listers.AnalysisTemplateLister
	ClusterTemplates listers.ClusterAnalysisTemplateLister
}

// objects is the AnalysisRuns or the Experiments of one namespace.
type objects[T interface {
	watch.Object
	comparable
}] struct {
	// separator comes before the number that makes a name unique.
	kind, separator string
	cached          watch.Owned[T]
	client          interface {
		Get(context.Context, string, metav1.GetOptions) (T, error)
		Create(context.Context, T, metav1.CreateOptions) (T, error)
		Patch(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)
	}
}

func (r *Runner) runs(namespace string) objects[*v1alpha1.AnalysisRun] {
	return objects[*v1alpha1.AnalysisRun]{"AnalysisRun", ".", r.Runs, r.Client.AnalysisRuns(namespace)}
}

func (r *Runner) experiments(namespace string) objects[*v1alpha1.Experiment] {
	return objects[*v1alpha1.Experiment]{"Experiment", "-", r.Experiments, r.Client.Experiments(namespace)}
}

// find returns nil if the object does not exist.
func (o objects[T]) find(ctx context.Context, rollout *api.Rollout, name string) (none T, _ error) {
	if object, found := o.cached.By(rollout)[name]; found {
		return object, nil
	}
	// The cache may not have heard of it yet.
	object, err := o.client.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return none, nil
	case err != nil:
		return none, fmt.Errorf("reading %s %s: %w", o.kind, name, err)
	}
	return object, nil
}

// reserveOrCreate creates an object in two passes, so that the status names it before it exists. An AnalysisRun that
// was created but never recorded would have its verdict ignored.
//
// It creates the object under the reserved name, if that is its own with or without a separator and number.
// Otherwise it returns the first such name that is free, for the caller to store and pass in next time.
func (o objects[T]) reserveOrCreate(ctx context.Context, object T, reserved string) (string, error) {
	stem := object.GetName()
	if reserved == stem || strings.HasPrefix(reserved, stem+o.separator) {
		object.SetName(reserved)
		if _, err := o.client.Create(ctx, object, metav1.CreateOptions{}); err != nil {
			return reserved, fmt.Errorf("creating %s %s: %w", o.kind, reserved, err)
		}
		return reserved, nil
	}
	for name, attempt := stem, 1; ; name, attempt = fmt.Sprint(stem, o.separator, attempt), attempt+1 {
		if _, err := o.client.Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return name, nil
		} else if err != nil {
			return "", fmt.Errorf("creating %s %s: %w", o.kind, stem, err)
		}
	}
}

// Tidy stops the AnalysisRuns and Experiments that the stored status has no use for, and deletes those beyond the
// history limits. It takes the others over if the Rollout has come from another controller.
func (r *Runner) Tidy(ctx context.Context, rollout *api.Rollout) error {
	runs, experiments := r.Client.AnalysisRuns(rollout.Namespace), r.Client.Experiments(rollout.Namespace)
	pastRuns, pastExperiments := r.Runs.By(rollout), r.Experiments.By(rollout)
	if len(pastRuns)+len(pastExperiments) == 0 {
		return utilerrors.FilterOut(r.takeOverCurrent(ctx, rollout), apierrors.IsNotFound)
	}
	maps.DeleteFunc(pastRuns, func(_ string, run *v1alpha1.AnalysisRun) bool { return isCall(run) })
	status := &rollout.Status
	// A blue-green status goes on naming its runs after the update has ended.
	current, ended := currentNames(status), status.Abort || status.PromoteFull || status.StableRS == status.CurrentPodHash
	errs := []error{r.takeOverCurrent(ctx, rollout)}
	for name, run := range pastRuns {
		named := slices.Contains(current, name)
		if (ended || !named) && !run.Spec.Terminate && !run.Status.Phase.Completed() {
			errs = append(errs, analysisutil.TerminateRun(runs, name))
		}
		if named {
			delete(pastRuns, name)
		}
	}
	delete(pastExperiments, status.Canary.CurrentExperiment)
	for name, experiment := range pastExperiments {
		if !experiment.Spec.Terminate && !experimentutil.HasFinished(experiment) {
			errs = append(errs, experimentutil.Terminate(experiments, name))
		}
	}

	history := standin.History(rollout)
	successful := defaults.GetAnalysisRunSuccessfulHistoryLimitOrDefault(rollout.Rollout)
	unsuccessful := defaults.GetAnalysisRunUnsuccessfulHistoryLimitOrDefault(rollout.Rollout)
	for _, run := range analysisutil.FilterAnalysisRunsToDelete(standin.WithDistinctAges(pastRuns), history, successful, unsuccessful) {
		if run.DeletionTimestamp == nil {
			errs = append(errs, runs.Delete(ctx, run.Name, *metav1.NewPreconditionDeleteOptions(string(run.UID))))
		}
	}
	for _, experiment := range experimentutil.FilterExperimentsToDelete(standin.WithDistinctAges(pastExperiments), history, successful, unsuccessful) {
		if experiment.DeletionTimestamp == nil {
			errs = append(errs, experiments.Delete(ctx, experiment.Name, *metav1.NewPreconditionDeleteOptions(string(experiment.UID))))
		}
	}
	return errors.Join(slices.DeleteFunc(errs, apierrors.IsNotFound)...)
}
