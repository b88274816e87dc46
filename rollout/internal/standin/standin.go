// Package standin describes a plugin's workload in the types that upstream's helpers take. None of it is stored.
package standin

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// RolloutKind is for owner references.
var RolloutKind = v1alpha1.SchemeGroupVersion.WithKind("Rollout")

// Rollout returns a shallow copy with the workload's template, selector and size, and the revision's number.
func Rollout(rollout *api.Rollout, workload resourceplugin.WorkloadState) *v1alpha1.Rollout {
	filled := *rollout.Rollout
	filled.Annotations = labels.Merge(filled.Annotations, RevisionAnnotation(rollout))
	filled.Spec.Replicas = &workload.Total
	filled.Spec.Selector = cmp.Or(workload.Selector, &metav1.LabelSelector{})
	if template := workload.Group(cmp.Or(workload.Revision, filled.Status.CurrentPodHash)).Template; template != nil {
		filled.Spec.Template = *template
	}
	return &filled
}

// RevisionAnnotation is the annotation that gives the number of the status's new revision, or nil.
func RevisionAnnotation(rollout *api.Rollout) map[string]string {
	if number := rollout.PluginStatus.RevisionNumber(rollout.Status.CurrentPodHash); number > 0 {
		return map[string]string{annotations.RevisionAnnotation: strconv.FormatInt(number, 10)}
	}
	return nil
}

// ReplicaSet stands for a revision, where only its hash matters.
func ReplicaSet(hash string) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.DefaultRolloutUniqueLabelKey: hash}}}
}

// History stands for the revisions whose AnalysisRuns and Experiments are kept.
func History(rollout *api.Rollout) []*appsv1.ReplicaSet {
	history := []*appsv1.ReplicaSet{ReplicaSet(rollout.Status.StableRS), ReplicaSet(rollout.Status.CurrentPodHash)}
	for _, revision := range rollout.PluginStatus.Revisions {
		history = append(history, ReplicaSet(revision.Hash))
	}
	return history
}

// WithDistinctAges returns shallow copies of the objects, in which the name orders those created in the same second.
// Upstream's history filters leave such ties to chance, so two passes over a stale cache could each delete another.
func WithDistinctAges[T any, P interface {
	*T
	metav1.Object
}](byName map[string]P) []P {
	var copies []P
	for rank, name := range slices.Sorted(maps.Keys(byName)) {
		object := P(new(*byName[name]))
		object.SetCreationTimestamp(metav1.NewTime(object.GetCreationTimestamp().Add(time.Duration(rank))))
		copies = append(copies, object)
	}
	return copies
}
