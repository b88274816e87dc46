// Package layout reads a third party's workload by what its plugin has said about it: a Layout and a Hold.
package layout

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
)

// OpenedAnnotation says how far the toolkit has opened a partition, and for which template.
const OpenedAnnotation = "resourceplugin.argoproj.io/hold-opened"

// Path turns a JSON pointer into the fields that package unstructured takes.
func Path(pointer string) []string {
	fields := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
	for i, field := range fields {
		fields[i] = strings.ReplaceAll(strings.ReplaceAll(field, "~1", "/"), "~0", "~")
	}
	return fields
}

// RevisionOf returns the revision that a ControllerRevision stands for, given the Layout's RevisionLabel.
func RevisionOf(stored *appsv1.ControllerRevision, revisionLabel string) string {
	if revision := stored.Labels[revisionLabel]; revision != "" {
		return revision
	}
	return stored.Name
}

// Stored returns the newest ControllerRevision that the owner has for a revision, or nil.
func Stored(all []*appsv1.ControllerRevision, owner metav1.Object, revisionLabel, revision string) (newest *appsv1.ControllerRevision) {
	for _, stored := range all {
		if metav1.IsControlledBy(stored, owner) && RevisionOf(stored, revisionLabel) == revision && (newest == nil || stored.Revision > newest.Revision) {
			newest = stored
		}
	}
	return newest
}

// Release puts the held field back to its original value and removes the record, in a copy that is yet to be written.
func Release(workload *unstructured.Unstructured, hold resourceplugin.Hold) error {
	var original any
	if err := json.Unmarshal([]byte(hold.Original), &original); err != nil {
		return fmt.Errorf("the recorded value %.80q of %s cannot be read, so set that field by hand: %w", hold.Original, hold.Field, err)
	}
	if original == nil {
		unstructured.RemoveNestedField(workload.Object, Path(hold.Field)...)
	} else if err := unstructured.SetNestedField(workload.Object, original, Path(hold.Field)...); err != nil {
		return err
	}
	Mark(workload, resourceplugin.Hold{})
	unstructured.RemoveNestedField(workload.Object, "metadata", "annotations", OpenedAnnotation)
	return nil
}

// Mark records a hold in a copy that is yet to be written.
func Mark(workload metav1.Object, hold resourceplugin.Hold) {
	labels, annotations := hold.Marks()
	workload.SetLabels(mergepatch.Strings(labels).Apply(workload.GetLabels()))
	workload.SetAnnotations(mergepatch.Strings(annotations).Apply(workload.GetAnnotations()))
}
