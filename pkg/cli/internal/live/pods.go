package live

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// readPods puts the member's pods into its groups, and adds a group for any that has none.
func (r *Reader) readPods(ctx context.Context, rollout *api.Rollout, m *Member) error {
	if !m.BuiltIn || m.Workload == nil {
		return nil
	}
	m.ShowsPods = true
	owner, err := Convert[PodOwner](m.Workload)
	if err != nil {
		return err
	}
	previews, err := r.readPreviews(ctx, rollout, m)
	if err != nil {
		return err
	}
	selected, err := List[corev1.Pod](ctx, r, Query{Resource: pods, Labels: owner.Selector()})
	for _, object := range selected {
		controller := metav1.GetControllerOfNoCopy(object)
		if controller == nil {
			continue
		}
		g := previews[controller.UID]
		if controller.UID == owner.UID {
			g = m.addGroup(workload.HashOf(object.Labels[appsv1.ControllerRevisionHashLabelKey]))
		}
		if g != nil {
			pod := newPod(object)
			pod.Role = roleOf(rollout, g, pod)
			g.Pods = append(g.Pods, pod)
		}
	}
	return err
}

// readPreviews adds a group for each temporary workload of a side-by-side blue-green update, and returns them by its UID.
func (r *Reader) readPreviews(ctx context.Context, rollout *api.Rollout, m *Member) (map[types.UID]*Group, error) {
	sets, err := List[PodOwner](ctx, r, Query{Resource: m.Resource, Labels: OwnedBy(rollout)})
	previews := map[types.UID]*Group{}
	for _, set := range sets {
		if hash := set.Annotations[api.RevisionAnnotation]; hash != "" && set.Name != m.Name {
			previews[set.UID] = &Group{
				Name: set.Name, Kind: m.Kind, Created: set.CreationTimestamp, Hash: hash, Number: rollout.PluginStatus.RevisionNumber(hash),
				Templates: []Template{{Path: defaultTemplatePath, PodTemplateSpec: set.Spec.Template}}, Preview: true,
			}
			m.Groups = append(m.Groups, previews[set.UID])
		}
	}
	return previews, err
}
