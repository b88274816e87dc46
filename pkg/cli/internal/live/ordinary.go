package live

import (
	"context"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// readOrdinary fills in the one member of a Rollout that has no plugin, with a group for each of its ReplicaSets.
func (r *Reader) readOrdinary(ctx context.Context, rollout *api.Rollout, m *Member) error {
	m.Target = Target{Kind: "Rollout", Namespace: rollout.Namespace, Name: rollout.Name, Resource: v1alpha1.RolloutGVR}
	m.View, m.Stable, m.New, m.ShowsPods = rollout, rollout.Status.StableRS, rollout.Status.CurrentPodHash, true
	sets, err := List[appsv1.ReplicaSet](ctx, r, Query{Resource: replicaSets, Labels: v1alpha1.DefaultRolloutUniqueLabelKey})
	if err != nil {
		return err
	}
	selected, err := List[corev1.Pod](ctx, r, Query{Resource: pods, Labels: v1alpha1.DefaultRolloutUniqueLabelKey})
	if err != nil {
		return err
	}
	for _, set := range sets {
		if !metav1.IsControlledBy(set, rollout) {
			continue
		}
		template := set.Spec.Template.DeepCopy()
		delete(template.Labels, v1alpha1.DefaultRolloutUniqueLabelKey)
		g := &Group{
			Name: set.Name, Kind: "ReplicaSet", Created: set.CreationTimestamp, Hash: set.Labels[v1alpha1.DefaultRolloutUniqueLabelKey],
			Templates: []corev1.PodTemplateSpec{*template},
		}
		g.Number, _ = strconv.ParseInt(set.Annotations[annotations.RevisionAnnotation], 10, 64)
		for _, pod := range selected {
			if metav1.IsControlledBy(pod, set) {
				g.Pods = append(g.Pods, newPod(pod))
			}
		}
		m.Groups = append(m.Groups, g)
	}
	m.sort()
	if current := m.Group(m.New); current != nil {
		m.Templates = current.Templates
	}
	return nil
}
