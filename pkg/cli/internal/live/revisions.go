package live

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// PodOwner has the fields that the workloads of all built-in plugins share.
type PodOwner struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// Selector selects the workload's pods and revisions.
func (o *PodOwner) Selector() string { return metav1.FormatLabelSelector(o.Spec.Selector) }

// OwnedBy selects what the controller has created for the Rollout.
func OwnedBy(rollout *api.Rollout) string { return api.OwnerLabel + "=" + string(rollout.UID) }

// History returns a built-in plugin's workload in typed form, and its revisions.
func (r *Reader) History(ctx context.Context, rollout *api.Rollout, object *unstructured.Unstructured) (*PodOwner, *workload.History, error) {
	owner, err := Convert[PodOwner](object)
	if err != nil {
		return nil, nil, err
	}
	saved, err := List[appsv1.ControllerRevision](ctx, r, Query{Resource: controllerRevisions, Labels: OwnedBy(rollout)})
	if err != nil {
		return nil, nil, err
	}
	selected, err := List[appsv1.ControllerRevision](ctx, r, Query{Resource: controllerRevisions, Labels: owner.Selector()})
	if err != nil {
		return nil, nil, err
	}
	return owner, workload.NewHistory(owner, selected, saved), nil
}

// readRevisions gives the member a group for each numbered revision that is kept, and for the two of its update.
func (r *Reader) readRevisions(ctx context.Context, rollout *api.Rollout, m *Member) (err error) {
	m.history = &workload.History{}
	if m.BuiltIn && m.Workload != nil {
		if _, m.history, err = r.History(ctx, rollout, m.Workload); err != nil {
			return err
		}
	}
	for _, numbered := range rollout.PluginStatus.Revisions {
		if m.history.Stored(numbered.Hash) != nil || numbered.Hash == m.Stable || numbered.Hash == m.New {
			m.addGroup(numbered.Hash).Number = numbered.Number
		}
	}
	return nil
}

// addGroup returns the revision's group, which it adds if the member has none yet.
func (m *Member) addGroup(hash string) *Group {
	if known := m.Group(hash); known != nil {
		return known
	}
	g := &Group{Name: hash, Kind: "Revision", Hash: hash}
	var data map[string]any
	if stored := m.history.Stored(hash); stored != nil && json.Unmarshal(stored.Data.Raw, &data) == nil {
		g.Name, g.Kind, g.Created, g.Templates = m.Name+"-"+hash, "ControllerRevision", stored.CreationTimestamp, templatesIn(data, defaultTemplatePath)
	}
	m.Groups = append(m.Groups, g)
	return g
}
