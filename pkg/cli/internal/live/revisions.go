package live

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/layout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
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
	history := workload.NewHistory(owner, selected, saved)
	history.Prefer(rollout.Status.StableRS, rollout.Status.CurrentPodHash)
	return owner, history, nil
}

// readRevisions gives the member a group for each numbered revision that is kept, and for the two of its update. A
// revision that is part of several releases of a list gets the number of the latest.
func (r *Reader) readRevisions(ctx context.Context, m *Member) (err error) {
	m.stored = func(string) *appsv1.ControllerRevision { return nil }
	switch {
	case m.Workload == nil:
	case m.BuiltIn:
		_, m.history, err = r.History(ctx, m.View, m.Workload)
		m.stored = m.history.Stored
	case m.hasLayout():
		m.stored, err = r.storedByLayout(ctx, m)
	}
	if err != nil {
		return err
	}
	for _, numbered := range m.View.PluginStatus.Revisions {
		if hash := m.hashIn(numbered); hash != "" && (m.stored(hash) != nil || hash == m.Stable || hash == m.New) {
			g := m.addGroup(hash)
			g.Number = max(g.Number, numbered.Number)
		}
	}
	return nil
}

// hashIn returns the member's own revision in one of the Rollout's, or "" if it was no member then.
func (m *Member) hashIn(revision pluginapi.Revision) string {
	if revision.Members != nil {
		return revision.Members[m.Name]
	}
	return revision.Hash
}

// storedByLayout finds the revisions of a third party's workload, and else the copies that its plugin has saved.
func (r *Reader) storedByLayout(ctx context.Context, m *Member) (func(string) *appsv1.ControllerRevision, error) {
	rules := m.View.PluginStatus.Layout
	own, err := List[appsv1.ControllerRevision](ctx, r, Query{Resource: controllerRevisions, Labels: rules.PodSelector})
	if err != nil {
		return nil, err
	}
	saved, err := List[appsv1.ControllerRevision](ctx, r, Query{Resource: controllerRevisions, Labels: OwnedBy(m.View)})
	return func(hash string) *appsv1.ControllerRevision {
		found := layout.Stored(own, m.Workload, rules.RevisionLabel, hash)
		isCopy := func(stored *appsv1.ControllerRevision) bool {
			return stored.Annotations[api.RevisionAnnotation] == hash
		}
		if i := slices.IndexFunc(saved, isCopy); found == nil && i >= 0 {
			return saved[i]
		}
		return found
	}, err
}

// addGroup returns the revision's group, which it adds if the member has none yet.
func (m *Member) addGroup(hash string) *Group {
	if known := m.Group(hash); known != nil {
		return known
	}
	g := &Group{Name: hash, Kind: "Revision", Hash: hash}
	var data map[string]any
	if stored := m.stored(hash); stored != nil && json.Unmarshal(stored.Data.Raw, &data) == nil {
		g.Name, g.Kind, g.Created = stored.Name, "ControllerRevision", stored.CreationTimestamp
		if m.BuiltIn {
			g.Name = m.Name + "-" + hash
		}
		if g.Templates = templatesIn(data, m.templatePaths()); len(g.Templates) > 0 {
			g.edits = editsIn(data, m.templatePaths())
		}
	}
	m.Groups = append(m.Groups, g)
	return g
}
