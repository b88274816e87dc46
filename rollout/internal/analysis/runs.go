// Package analysis starts, reads and stops the AnalysisRuns of a plugin Rollout. Upstream's controller runs them.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	argoclient "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned/typed/rollouts/v1alpha1"
	listers "github.com/argoproj/argo-rollouts/pkg/client/listers/rollouts/v1alpha1"
	analysisutil "github.com/argoproj/argo-rollouts/utils/analysis"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/reserve"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
)

// Runner serves every plugin Rollout.
type Runner struct {
	Client           argoclient.AnalysisRunsGetter
	Runs             watch.Owned[*v1alpha1.AnalysisRun]
	Templates        listers.AnalysisTemplateLister
	ClusterTemplates listers.ClusterAnalysisTemplateLister
}

func currentNames(status *v1alpha1.RolloutStatus) []string {
	var names []string
	for _, kind := range pass.RunKinds {
		if current := *kind.Field(status); current != nil {
			names = append(names, current.Name)
		}
	}
	return names
}

// Observe returns those of the runs that the status names which exist.
func (r *Runner) Observe(ctx context.Context, rollout *api.Rollout) (map[string]pass.Run, error) {
	owned, runs := r.Runs.By(rollout), map[string]pass.Run{}
	for _, name := range currentNames(&rollout.Status) {
		run := owned[name]
		if run == nil {
			// The cache may not have heard of it yet.
			var err error
			if run, err = r.Client.AnalysisRuns(rollout.Namespace).Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
				continue
			} else if err != nil {
				return nil, fmt.Errorf("reading AnalysisRun %s: %w", name, err)
			}
		}
		runs[name] = summarise(run)
	}
	return runs, nil
}

func summarise(run *v1alpha1.AnalysisRun) pass.Run {
	step, _ := strconv.ParseInt(run.Labels[v1alpha1.RolloutCanaryStepIndexLabel], 10, 32)
	return pass.Run{Phase: run.Status.Phase, Message: run.Status.Message, Step: int32(step)}
}

// Start creates a run under the reserved name or, if that is not one for this run, only finds a name to reserve.
// The name is valid even with an error, unless it is empty. The Rollout is a stand-in.
func (r *Runner) Start(ctx context.Context, rollout *v1alpha1.Rollout, kind pass.RunKind, reserved string) (string, error) {
	wanted, err := r.build(rollout, kind)
	if err != nil {
		return "", fmt.Errorf("preparing the %s analysis: %w", kind, err)
	}
	name, err := reserve.OrCreate(ctx, r.Client.AnalysisRuns(rollout.Namespace), wanted, ".", reserved)
	if err != nil {
		err = fmt.Errorf("creating AnalysisRun %s: %w", wanted.Name, err)
	}
	return name, err
}

func (r *Runner) build(rollout *v1alpha1.Rollout, kind pass.RunKind) (*v1alpha1.AnalysisRun, error) {
	strategy, hash, instance := rollout.Spec.Strategy, rollout.Status.CurrentPodHash, analysisutil.GetInstanceID(rollout)
	revision := rollout.Annotations[annotations.RevisionAnnotation]
	var (
		spec      *v1alpha1.RolloutAnalysis
		suffix    string
		ownLabels labels.Set
	)
	switch kind {
	case pass.StepRun:
		step := ptr.Deref(rollout.Status.CurrentStepIndex, 0)
		spec, suffix, ownLabels = strategy.Canary.Steps[step].Analysis, fmt.Sprint("-", step), analysisutil.StepLabels(step, hash, instance)
	case pass.BackgroundRun:
		spec, ownLabels = &strategy.Canary.Analysis.RolloutAnalysis, analysisutil.BackgroundLabels(hash, instance)
	case pass.PrePromotionRun:
		spec, suffix, ownLabels = strategy.BlueGreen.PrePromotionAnalysis, "-pre", analysisutil.PrePromotionLabels(hash, instance)
	case pass.PostPromotionRun:
		spec, suffix, ownLabels = strategy.BlueGreen.PostPromotionAnalysis, "-post", analysisutil.PostPromotionLabels(hash, instance)
	}

	templates, err := r.resolve(rollout.Namespace, spec.Templates)
	if err != nil {
		return nil, err
	}
	args, err := analysisutil.BuildArgumentsForRolloutAnalysisRun(spec.Args, standin.ReplicaSet(rollout.Status.StableRS), standin.ReplicaSet(hash), rollout)
	if err != nil {
		return nil, err
	}
	asked := ptr.Deref(spec.AnalysisRunMetadata, v1alpha1.AnalysisRunMetadata{})
	run, err := analysisutil.NewAnalysisRunFromTemplates(templates.AnalysisTemplates, templates.ClusterAnalysisTemplates, args, spec.DryRun, spec.MeasurementRetention,
		labels.Merge(labels.Merge(asked.Labels, rollout.Spec.Selector.MatchLabels), ownLabels),
		labels.Merge(asked.Annotations, labels.Set{annotations.RevisionAnnotation: revision}),
		fmt.Sprintf("%s-%s-%s%s", rollout.Name, hash, revision, suffix), "", rollout.Namespace)
	if err != nil {
		return nil, err
	}
	run.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(rollout, standin.RolloutKind)}
	return run, nil
}

// Tidy stops the runs that the stored status has no use for, and deletes those beyond the history limits.
func (r *Runner) Tidy(ctx context.Context, rollout *api.Rollout) error {
	past, client := r.Runs.By(rollout), r.Client.AnalysisRuns(rollout.Namespace)
	status := &rollout.Status
	// A blue-green status goes on naming its runs after the update has ended.
	current, ended := currentNames(status), status.Abort || status.PromoteFull || status.StableRS == status.CurrentPodHash
	var errs []error
	for name, run := range past {
		named := slices.Contains(current, name)
		if (ended || !named) && !run.Spec.Terminate && !run.Status.Phase.Completed() {
			errs = append(errs, analysisutil.TerminateRun(client, name))
		}
		if named {
			delete(past, name)
		}
	}
	for _, run := range analysisutil.FilterAnalysisRunsToDelete(standin.WithDistinctAges(past), standin.History(rollout),
		defaults.GetAnalysisRunSuccessfulHistoryLimitOrDefault(rollout.Rollout), defaults.GetAnalysisRunUnsuccessfulHistoryLimitOrDefault(rollout.Rollout)) {
		if run.DeletionTimestamp == nil {
			errs = append(errs, client.Delete(ctx, run.Name, *metav1.NewPreconditionDeleteOptions(string(run.UID))))
		}
	}
	return errors.Join(slices.DeleteFunc(errs, apierrors.IsNotFound)...)
}
