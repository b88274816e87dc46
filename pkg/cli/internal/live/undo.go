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
	members, err := r.readMembers(ctx, rollout, r.readRevisions)
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		switch {
		case m.Unreadable != nil:
			return nil, fmt.Errorf("cannot undo: %w", m.Unreadable)
		case !m.BuiltIn:
			return nil, fmt.Errorf("cannot undo: only the built-in plugins' earlier templates can be read: apply the earlier %s again", m.Target)
		case m.Workload == nil:
			return nil, fmt.Errorf("cannot undo: %s was not found", m.Target)
		}
	}
	newestFirst := slices.SortedFunc(slices.Values(rollout.PluginStatus.Revisions), func(a, b pluginapi.Revision) int { return cmp.Compare(b.Number, a.Number) })
	var available []int64
	for _, candidate := range newestFirst {
		changes, isKept, err := changesTo(rollout, members, candidate)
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
func changesTo(rollout *api.Rollout, members []*Member, revision pluginapi.Revision) (changes []Change, isKept bool, err error) {
	for _, m := range members {
		g := m.Group(revision.Hash)
		if g == nil || len(g.Templates) == 0 {
			return nil, false, nil
		}
		if m.asksFor(rollout, g) {
			continue
		}
		change, err := newChange(rollout, m, g.restoreTemplates)
		if err != nil {
			return nil, false, err
		}
		changes = append(changes, change)
	}
	return changes, true, nil
}

// asksFor reports whether the member's present templates are the group's.
func (m *Member) asksFor(rollout *api.Rollout, g *Group) bool {
	if m.FromTemplate {
		return m.history.Matches(g.Hash, &rollout.Spec.Template)
	}
	return len(m.Templates) > 0 && m.history.Matches(g.Hash, &m.Templates[0].PodTemplateSpec)
}

func (g *Group) restoreTemplates(holder *unstructured.Unstructured) error {
	for _, template := range g.Templates {
		if err := unstructured.SetNestedMap(holder.Object, template.raw, fieldsOf(template.Path)...); err != nil {
			return err
		}
	}
	return nil
}
