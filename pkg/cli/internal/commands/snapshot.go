package commands

import (
	"context"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

var pods = corev1.SchemeGroupVersion.WithResource("pods")

// snapshot is everything that `get rollout` shows. Its lists may include objects that belong to others.
type snapshot struct {
	rollout  *api.Rollout
	target   target
	workload *unstructured.Unstructured
	history  *workload.History
	// previews are the temporary workloads of a side-by-side blue-green update.
	previews []*podOwner
	pods     []*corev1.Pod

	runs           []*v1alpha1.AnalysisRun
	experiments    []*v1alpha1.Experiment
	experimentSets []*appsv1.ReplicaSet
	experimentPods []*corev1.Pod
}

func (c cli) takeSnapshot(ctx context.Context, r reader, name string) (*snapshot, error) {
	found, err := read[unstructured.Unstructured](ctx, r, query{resource: v1alpha1.RolloutGVR, name: name})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, apierrors.NewNotFound(v1alpha1.RolloutGVR.GroupResource(), name)
	}
	s := &snapshot{history: &workload.History{}}
	if s.rollout, err = api.FromUnstructured(found[0]); err != nil {
		return nil, err
	}
	if s.target, err = c.targetOf(s.rollout); err == nil {
		err = s.readWorkload(ctx, r)
	}
	if err != nil && !isNoTarget(err) {
		return nil, err
	}
	return s, s.readAnalysis(ctx, r)
}

func (s *snapshot) readWorkload(ctx context.Context, r reader) error {
	found, err := read[unstructured.Unstructured](ctx, r, query{resource: s.target.resource, name: s.target.name})
	if err != nil || len(found) == 0 {
		return err
	}
	s.workload = found[0]
	if !s.target.builtIn {
		return nil
	}
	var owner *podOwner
	if owner, s.history, err = readHistory(ctx, r, s.rollout, s.workload); err != nil {
		return err
	}
	if s.previews, err = read[podOwner](ctx, r, query{resource: s.target.resource, selector: ownedBy(s.rollout)}); err != nil {
		return err
	}
	s.pods, err = read[corev1.Pod](ctx, r, query{resource: pods, selector: owner.selector()})
	return err
}

func (s *snapshot) readAnalysis(ctx context.Context, r reader) (err error) {
	if s.runs, err = read[v1alpha1.AnalysisRun](ctx, r, query{resource: v1alpha1.AnalysisRunGVR}); err != nil {
		return err
	}
	if s.experiments, err = read[v1alpha1.Experiment](ctx, r, query{resource: v1alpha1.ExperimentGVR}); err != nil || len(s.experiments) == 0 {
		return err
	}
	hashed := query{resource: appsv1.SchemeGroupVersion.WithResource("replicasets"), selector: v1alpha1.DefaultRolloutUniqueLabelKey}
	if s.experimentSets, err = read[appsv1.ReplicaSet](ctx, r, hashed); err != nil {
		return err
	}
	hashed.resource = pods
	s.experimentPods, err = read[corev1.Pod](ctx, r, hashed)
	return err
}

var controllerRevisions = appsv1.SchemeGroupVersion.WithResource("controllerrevisions")

// podOwner has the fields that the workloads of all built-in plugins share.
type podOwner struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

func (o *podOwner) selector() string { return metav1.FormatLabelSelector(o.Spec.Selector) }

// ownedBy selects what the controller has created for the Rollout.
func ownedBy(rollout *api.Rollout) string { return api.OwnerLabel + "=" + string(rollout.UID) }

// readHistory returns a built-in plugin's workload in typed form, and its revisions.
func readHistory(ctx context.Context, r reader, rollout *api.Rollout, object *unstructured.Unstructured) (*podOwner, *workload.History, error) {
	owner, err := convert[podOwner](object)
	if err != nil {
		return nil, nil, err
	}
	saved, err := read[appsv1.ControllerRevision](ctx, r, query{resource: controllerRevisions, selector: ownedBy(rollout)})
	if err != nil {
		return nil, nil, err
	}
	selected, err := read[appsv1.ControllerRevision](ctx, r, query{resource: controllerRevisions, selector: owner.selector()})
	if err != nil {
		return nil, nil, err
	}
	return owner, workload.NewHistory(owner, selected, saved), nil
}
