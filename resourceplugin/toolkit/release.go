package toolkit

import (
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/layout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// terminate lets the workload go. The hold stays on if the kind's controller would otherwise move a unit.
func (s *session) terminate() error {
	if s.kind.checkReference(s.Workload) != nil {
		return nil
	}
	if err := s.read(); err != nil || !s.isOurs() || s.object.GetDeletionTimestamp() != nil {
		return workload.IgnoreNotFound(err)
	}
	s.LookAgainIn(500 * time.Millisecond)
	seen, err := s.observe(s.Source.Live())
	if err != nil {
		return err
	}
	if seen.Revision == "" {
		return s.waitForController()
	}
	if err := seen.restoreLabels(nil); err != nil {
		return err
	}
	if err = s.release(seen); apierrors.IsConflict(err) {
		return Wait("a concurrent change to the workload to be seen")
	}
	return err
}

func (s *session) release(seen *observation) error {
	stable := s.Rollout.Status.StableRS
	wouldMove := slices.ContainsFunc(seen.units, func(unit *workload.Pod) bool {
		if unit == nil || unit.Terminating {
			// It would come back on the template, which no step has approved unless the update is over.
			return seen.Current != seen.Revision
		}
		return unit.Revision != seen.Revision
	})
	hold, _ := resourceplugin.HoldOf(s.object)
	if !wouldMove {
		if err := seen.revisions.copies.Delete(); err != nil {
			return err
		}
		return s.update(func(object *unstructured.Unstructured) error {
			annotate(object, api.CheckpointAnnotation, s.CheckpointToLeave())
			return layout.Release(object, hold)
		})
	}
	if hasStableUnit := slices.ContainsFunc(seen.leads, func(lead *workload.Pod) bool { return lead.Revision == stable }); hasStableUnit {
		// A unit may have been on its way forward, and every unit that is lost from now on would follow it.
		if err := s.bringLostBackOn(seen, stable); err != nil {
			return err
		}
	}
	hold.Rollout = ""
	err := s.update(func(object *unstructured.Unstructured) error {
		annotate(object, api.CheckpointAnnotation, s.CheckpointToLeave())
		layout.Mark(object, hold)
		return s.closeHold(object)
	})
	if err == nil {
		s.Warn(workload.HoldLeftOn, fmt.Sprintf(`%s %q stays held, because not every pod matches its template. Once the template is one that you want on every pod, `+
			`run "kubectl argo rollouts release %[2]s --force" to set %s back to %s`, s.kind.Kind, s.Workload.Name, hold.Field, hold.Original))
	}
	return err
}
