package commands

// This file releases a third party's workload, from the record that its plugin keeps of the hold.

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/layout"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// recordedHold implements heldWorkload.
type recordedHold struct {
	*releaser
	// member is as it was before the release.
	member *live.Member
}

func (r *releaser) newRecordedHold(ctx context.Context, view *api.Rollout, t live.Target) (heldWorkload, error) {
	member, err := r.cluster.Reader(t.Namespace).Member(ctx, view, t)
	if err != nil || member.Workload == nil {
		return nil, err
	}
	return recordedHold{r, member}, nil
}

func (h recordedHold) target() live.Target { return h.member.Target }
func (h recordedHold) podSelector() string { return h.member.View.Status.Selector }

// disown has nothing to do, since only a workload that the Rollout refers to can be found.
func (h recordedHold) disown(context.Context) error { return nil }

func (h recordedHold) unapproved() string {
	if stable := h.member.Group(h.member.Stable); stable != nil && h.member.AsksFor(stable) {
		return ""
	}
	return "the template of " + h.target().String()
}

func (h recordedHold) wouldMove(context.Context) (string, error) {
	m := h.member
	if _, isHeld := resourceplugin.HoldOf(m.Workload); !isHeld || (!m.ShowsPods && h.unapproved() == "") {
		return "", nil
	}
	if !m.ShowsPods {
		return "any pod that differs", nil
	}
	others, total, units := 0, 0, map[string]bool{}
	for _, g := range m.Groups {
		if total += len(g.Pods); !m.AsksFor(g) {
			others += len(g.Pods)
		}
		for _, pod := range g.Pods {
			units[pod.Unit] = true
		}
	}
	switch {
	case others > 0:
		return fmt.Sprintf("%d of %d pods", others, total), nil
	case len(units) < int(m.View.PluginStatus.DesiredReplicas):
		return "the missing pods", nil
	}
	return "", nil
}

func (h recordedHold) terminate(ctx context.Context) (resourceplugin.ResourceResult, error) {
	return resourceplugin.ResourceResult{Phase: resourceplugin.PhaseSuccessful}, h.finish(ctx, h.target(), h.removeHold)
}

func (h recordedHold) removeHold(object *unstructured.Unstructured) error {
	hold, isHeld := resourceplugin.HoldOf(object)
	if takenByAnother := hold.Rollout != "" && hold.Rollout != h.rollout.Name; takenByAnother {
		return nil
	}
	if isHeld && !h.force && !h.coversWhatWasChecked(hold, object) {
		// With no Rollout named, the record is that of a hold which has been left on.
		hold.Rollout = ""
		layout.Mark(object, hold)
		return nil
	}
	// A running controller leaves a checkpoint for the next Rollout, but this update ends here.
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", api.CheckpointAnnotation)
	if !isHeld {
		return nil
	}
	return layout.Release(object, hold)
}

// coversWhatWasChecked is false if the template has been edited since wouldMove passed it.
func (h recordedHold) coversWhatWasChecked(hold resourceplugin.Hold, object *unstructured.Unstructured) bool {
	checked, _, _ := unstructured.NestedFieldNoCopy(h.member.Workload.Object, layout.Path(hold.Covers)...)
	now, _, _ := unstructured.NestedFieldNoCopy(object.Object, layout.Path(hold.Covers)...)
	return equality.Semantic.DeepEqual(checked, now)
}

func (h recordedHold) stillHeld(object *unstructured.Unstructured) string {
	hold, isHeld := resourceplugin.HoldOf(object)
	if !isHeld {
		return ""
	}
	return fmt.Sprintf("run \"release %s/%s --force\" to set %s to %s", strings.ToLower(object.GetKind()), object.GetName(), hold.Field, hold.Original)
}
