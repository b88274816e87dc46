package live

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// readPods puts the member's pods into its groups, and adds a group for any that has none.
func (r *Reader) readPods(ctx context.Context, m *Member) error {
	switch m.ShowsPods = m.Workload != nil && (m.BuiltIn || m.hasLayout()); {
	case !m.ShowsPods:
		return nil
	case m.BuiltIn:
		return r.readOwnedPods(ctx, m)
	}
	rules := m.View.PluginStatus.Layout
	selected, err := List[corev1.Pod](ctx, r, Query{Resource: pods, Labels: rules.PodSelector})
	// A unit is named after its lead pod, which is the one that the Rollout's selector matches.
	leads, _ := labels.Parse(m.View.Status.Selector)
	unitNames := map[string]string{}
	for _, object := range selected {
		if unit := object.Labels[rules.UnitLabel]; leads != nil && leads.Matches(labels.Set(object.Labels)) {
			unitNames[unit] = object.Name
		}
	}
	for _, object := range selected {
		g, pod := m.addGroup(object.Labels[rules.RevisionLabel]), newPod(object)
		if unit := object.Labels[rules.UnitLabel]; unit != "" {
			pod.Unit = cmp.Or(unitNames[unit], unit)
		}
		if isLead := pod.Unit == pod.Name; isLead {
			pod.Role = roleOf(m.View, g, pod)
		}
		g.Pods = append(g.Pods, pod)
	}
	return err
}

// hasLayout reports whether a third party's plugin has said how to find the pods and their revisions.
func (m *Member) hasLayout() bool {
	rules := m.View.PluginStatus.Layout
	return rules != nil && rules.PodSelector != "" && rules.RevisionLabel != ""
}

func (r *Reader) readOwnedPods(ctx context.Context, m *Member) error {
	owner, err := Convert[PodOwner](m.Workload)
	if err != nil {
		return err
	}
	previews, err := r.readPreviews(ctx, m)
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
			// A pod that reads copies of its configuration has the hash of a revision that is derived from the stable one.
			g = m.addGroup(m.history.Canonical(workload.HashOf(object.Labels[appsv1.ControllerRevisionHashLabelKey])))
		}
		if g != nil {
			pod := newPod(object)
			pod.Role = roleOf(m.View, g, pod)
			g.Pods = append(g.Pods, pod)
		}
	}
	return err
}

// readPreviews adds a group for each temporary workload of a side-by-side blue-green update, and returns them by its UID.
func (r *Reader) readPreviews(ctx context.Context, m *Member) (map[types.UID]*Group, error) {
	sets, err := List[PodOwner](ctx, r, Query{Resource: m.Resource, Labels: OwnedBy(m.View)})
	previews := map[types.UID]*Group{}
	for _, set := range sets {
		if hash := set.Annotations[api.RevisionAnnotation]; hash != "" && set.Name != m.Name {
			previews[set.UID] = &Group{
				Name: set.Name, Kind: m.Kind, Created: set.CreationTimestamp, Hash: hash, Number: m.View.PluginStatus.RevisionNumber(hash),
				Templates: []corev1.PodTemplateSpec{set.Spec.Template}, Preview: true,
			}
			m.Groups = append(m.Groups, previews[set.UID])
		}
	}
	return previews, err
}
