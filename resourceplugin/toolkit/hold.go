package toolkit

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/layout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// findAndHold reads the workload and holds it. If that works despite a mistake in the Rollout, the result names the
// mistake, so that the workload is still reported and can still go back.
func (s *session) findAndHold() error {
	problem := s.Configure("maxUnavailable", "disruptionBudgets", "steadySeconds", "allowOwned")
	kind, name := s.kind.Kind, s.Workload.Name
	switch err := s.read(); {
	case apierrors.IsNotFound(err):
		return workload.Invalidf("%s %q was not found in namespace %q: create it or correct workloadRef.name", kind, name, s.Rollout.Namespace)
	case apierrors.IsForbidden(err):
		return workload.Invalidf("the controller needs the rights to get, list, watch and update %s: %v", s.kind.Resource, err)
	case err != nil:
		return err
	case s.object.GetDeletionTimestamp() != nil:
		return workload.Invalidf("%s %q is being deleted: create it again or delete the Rollout", kind, name)
	}
	problem = cmp.Or(problem, workload.CheckOwner(s.Call, kind, s.object))
	mustHold := s.HoldsDespiteMistakes(s.object)
	switch {
	case !mustHold && problem != nil:
		return problem
	case !mustHold && s.NoLongerNamed:
		return workload.ErrNoLongerNamed
	case problem != nil:
		s.Result.Invalid = problem.Error()
	}
	if s.isOurs() && !s.isHeld(s.object) && s.object.GetAnnotations()[layout.OpenedAnnotation] == "" {
		s.Warn("HoldUndone", fmt.Sprintf("%s of %s %q was changed, and has been set again: leave it out of the manifest, or %s",
			s.kind.HoldField, kind, name, workload.InstallHoldPolicy))
	}
	return s.update(s.hold)
}

func (s *session) read() error {
	object, err := s.client.Get(s.Ctx, s.Workload.Name, metav1.GetOptions{})
	if err == nil {
		s.object = object
	}
	return err
}

func (s *session) isOurs() bool {
	_, recorded := resourceplugin.HoldOf(s.object)
	return recorded && s.HasMarked(s.object)
}

// isHeld reports whether the field is closed, or as we opened it for this very template.
func (s *session) isHeld(object *unstructured.Unstructured) bool {
	return valueAt(object.Object, s.kind.HoldField) == s.kind.holdValue() || object.GetAnnotations()[layout.OpenedAnnotation] == s.opening(object)
}

func (s *session) opening(object *unstructured.Unstructured) string {
	template := fnv.New64a()
	template.Write([]byte(valueAt(object.Object, s.kind.covered())))
	return fmt.Sprintf("%s for %x", valueAt(object.Object, s.kind.HoldField), template.Sum64())
}

// hold is the edit that sets the hold, its record and the checkpoint.
func (s *session) hold(object *unstructured.Unstructured) error {
	hold, recorded := resourceplugin.HoldOf(object)
	// What an earlier Rollout has recorded is valid only while the hold that it left is still on.
	if !recorded || (hold.Rollout == "" && !s.isHeld(object)) {
		hold.Original = valueAt(object.Object, s.kind.HoldField)
	}
	hold.Field, hold.Closed, hold.Covers, hold.Rollout = s.kind.HoldField, s.kind.holdValue(), s.kind.covered(), s.Rollout.Name
	layout.Mark(object, hold)
	if checkpoint, changed := s.CheckpointFor(object); changed {
		annotate(object, api.CheckpointAnnotation, checkpoint)
	}
	if s.isHeld(object) && valueAt(object.Object, s.kind.HoldField) != hold.Closed {
		return nil
	}
	return s.closeHold(object)
}

func (s *session) closeHold(object *unstructured.Unstructured) error {
	var closed any
	err := json.Unmarshal([]byte(s.kind.holdValue()), &closed)
	annotate(object, layout.OpenedAnnotation, "")
	return cmp.Or(err, unstructured.SetNestedField(object.Object, closed, layout.Path(s.kind.HoldField)...))
}

// partition is the number of the lowest unit that comes back on the template.
func (s *session) partition() int {
	partition, _, _ := unstructured.NestedInt64(s.object.Object, layout.Path(s.kind.HoldField)...)
	return int(partition)
}

// setPartition closes the hold if no unit is at or above the partition.
func (s *session) setPartition(partition, total int) error {
	if partition >= total {
		return s.update(s.closeHold)
	}
	return s.update(func(object *unstructured.Unstructured) error {
		err := unstructured.SetNestedField(object.Object, int64(partition), layout.Path(s.kind.HoldField)...)
		annotate(object, layout.OpenedAnnotation, s.opening(object))
		return err
	})
}

var errChanged = errors.New("it has been changed meanwhile")

// update writes an edit, unless that changes nothing. The workload's controller often writes the status in between, so a
// conflict is tried again. It stands if the spec or the holder has changed: what was meant for one template must not land on the next.
func (s *session) update(edit func(*unstructured.Unstructured) error) error {
	first, isStale := s.object, false
	err := retry.RetryOnConflict(wait.Backoff{Steps: 8}, func() error {
		if isStale {
			if err := s.read(); err != nil {
				return err
			}
		}
		sameHolder := s.object.GetAnnotations()[api.RolloutAnnotation] == first.GetAnnotations()[api.RolloutAnnotation]
		if s.object.GetUID() != first.GetUID() || s.object.GetGeneration() != first.GetGeneration() || !sameHolder {
			return errChanged
		}
		edited := s.object.DeepCopy()
		if err := edit(edited); err != nil || equality.Semantic.DeepEqual(edited, s.object) {
			return err
		}
		written, err := s.client.Update(s.Ctx, edited, metav1.UpdateOptions{FieldManager: resourceplugin.HoldManager})
		if isStale = true; err != nil {
			return fmt.Errorf("writing %s %q: %w", s.kind.Kind, s.Workload.Name, err)
		}
		s.object = written
		return nil
	})
	if errors.Is(err, errChanged) {
		return apierrors.NewConflict(schema.GroupResource{Resource: s.kind.Resource}, s.Workload.Name, err)
	}
	return err
}

// annotate removes the annotation if the value is empty.
func annotate(object *unstructured.Unstructured, key, value string) {
	if value == "" {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", key)
	} else {
		// The annotations are a map, or missing.
		_ = unstructured.SetNestedField(object.Object, value, "metadata", "annotations", key)
	}
}

const missing = "null"

// valueAt returns a field as JSON, or missing.
func valueAt(object map[string]any, pointer string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(object, layout.Path(pointer)...)
	return string(api.MustMarshal(value))
}
