package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// Undo returns the changes that take a plugin Rollout back to the numbered revision, which are none if it is there
// already. The number 0 stands for the newest revision that differs from the present templates. That is right even
// when the controller has not seen those yet.
func (c *Client) Undo(ctx context.Context, rollout *api.Rollout, number int64) ([]Change, error) {
	r := c.Reader(rollout.Namespace)
	members, err := r.membersToChange(ctx, rollout, r.readRevisions)
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		switch {
		case m.Unreadable != nil:
			return nil, fmt.Errorf("cannot undo: %w", m.Unreadable)
		case !m.BuiltIn && !m.hasLayout():
			return nil, fmt.Errorf("cannot undo: plugin %q does not say where earlier templates are kept: apply the earlier %s again", m.Plugin, m.Target)
		case m.Workload == nil:
			return nil, fmt.Errorf("cannot undo: %s was not found", m.Target)
		}
	}
	newestFirst := slices.SortedFunc(slices.Values(rollout.PluginStatus.Revisions), func(a, b pluginapi.Revision) int { return cmp.Compare(b.Number, a.Number) })
	var available []int64
	for _, candidate := range newestFirst {
		changes, isKept, err := changesTo(members, candidate)
		switch {
		case err != nil:
			return nil, err
		case isKept && (candidate.Number == number || (number == 0 && len(changes) > 0)):
			return changes, nil
		case isKept:
			available = append(available, candidate.Number)
		}
	}
	if number == 0 {
		return nil, fmt.Errorf("cannot undo Rollout %s: no earlier revision is in its history, which has %v", rollout.Name, available)
	}
	return nil, fmt.Errorf("cannot undo Rollout %s: unable to find specified revision %d in history, which has %v", rollout.Name, number, available)
}

// changesTo returns a change for each member that is not on the revision, unless one has lost its templates of that.
// A member that was added later is left as it is.
func changesTo(members []*Member, revision pluginapi.Revision) (changes []Change, isKept bool, err error) {
	for _, m := range members {
		g := m.Group(m.hashIn(revision))
		switch hasTemplates := g != nil && len(g.edits) > 0; {
		case !hasTemplates && revision.Members[m.Name] != "":
			return nil, false, nil
		case !hasTemplates:
			continue
		}
		if isKept = true; m.AsksFor(g) {
			continue
		}
		change, err := newChange(m, func(holder *unstructured.Unstructured) error { return applyEdits(holder.Object, g.edits) })
		if err != nil {
			return nil, false, err
		}
		change.Revision = g.Hash
		changes = append(changes, change)
	}
	return changes, isKept, nil
}

// AsksFor reports whether the member's present templates are known to be the group's.
func (m *Member) AsksFor(g *Group) bool {
	switch {
	case m.Workload == nil:
		return false
	case m.BuiltIn && m.FromTemplate:
		return m.history.Matches(g.Hash, &m.View.Spec.Template)
	case m.BuiltIn:
		return len(m.Templates) > 0 && m.history.Matches(g.Hash, &m.Templates[0])
	case m.observedGeneration() == m.Workload.GetGeneration():
		return g.Hash == m.New
	}
	return len(g.edits) > 0 && !slices.ContainsFunc(g.edits, func(edit fieldEdit) bool { return edit.changes(m.Workload.Object) })
}
