package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// counted stands in for the workload of a third party's plugin, whose planner the CLI does not have. It knows only the
// counts in the Rollout's status, and meets each goal as the contract asks.
type counted struct {
	uid, revision string
	total         int32
	units         map[string]int32
	restartedAt   metav1.Time
}

func newCounted(view *api.Rollout, member pluginapi.MemberStatus) *counted {
	status := view.Status
	c := &counted{uid: member.UID, revision: status.CurrentPodHash, total: member.DesiredReplicas, units: map[string]int32{}}
	if status.StableRS != "" && status.StableRS != c.revision {
		c.units[c.revision] = min(member.UpdatedReplicas, c.total)
		c.units[status.StableRS] = c.total - c.units[c.revision]
	} else {
		c.units[c.revision] = c.total
	}
	return c
}

func (c *counted) Answer(_ *v1alpha1.Rollout, goal *resourceplugin.Goal, _ bool, _ time.Time) (resourceplugin.ResourceResult, []forecast.Taken) {
	state := resourceplugin.WorkloadState{UID: c.uid, Total: c.total, Revision: c.revision}
	for _, revision := range slices.Sorted(maps.Keys(c.units)) {
		count := c.units[revision]
		state.Groups = append(state.Groups, resourceplugin.Group{Name: revision, Revision: revision, Units: make([]string, count), Ready: count, Available: count})
	}
	result := resourceplugin.ResourceResult{Phase: resourceplugin.PhaseSuccessful, Workload: state}
	if goal == nil {
		return result, nil
	}
	if goal.Paused || !goal.Fits(state) {
		result.Phase = resourceplugin.PhaseRunning
		return result, nil
	}
	wanted := map[string]int32{goal.StableRevision: goal.StableUnits}
	wanted[goal.NewRevision] += goal.NewUnits
	var taken []forecast.Taken
	for _, revision := range slices.Sorted(maps.Keys(wanted)) {
		arrivals := max(wanted[revision]-c.units[revision], 0)
		if goal.RestartAt != nil && !goal.RestartAt.Equal(&c.restartedAt) {
			arrivals = wanted[revision]
		}
		taken = append(taken, slices.Repeat([]forecast.Taken{{Unit: forecast.Unit{Ready: true}, To: revision}}, int(arrivals))...)
	}
	if c.units = wanted; goal.RestartAt != nil {
		c.restartedAt = *goal.RestartAt
	}
	return result, taken
}

func (c *counted) ChangeTemplate(revision string) {
	c.revision = revision
	// A report has a group for the template's revision, even an empty one.
	if _, hasGroup := c.units[revision]; !hasGroup {
		c.units[revision] = 0
	}
}

func (c *counted) Units() []forecast.Unit   { return nil }
func (c *counted) FinishReplacements() bool { return false }
func (c *counted) Heal() bool               { return false }

func (c *counted) Clone() forecast.Workload {
	clone := *c
	clone.units = maps.Clone(c.units)
	return &clone
}
