package resourceplugin

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Hold is a plugin's record of the one field that keeps a workload's own controller from replacing pods. It is kept on
// the workload, where it outlives the Rollout. The CLI's release and the admission policies work from it.
type Hold struct {
	// Field is a JSON pointer with at most six parts, such as /spec/updateStrategy/rollingUpdate/partition.
	Field string
	// Closed is the value with which nothing moves, and Original the one to put back. Each is the JSON of a whole number,
	// a boolean or a string without escapes. Original is "null" if the field was not set.
	Closed, Original string
	// Covers is a JSON pointer to the part of the workload that makes a revision, such as /spec/template.
	Covers string
	// Rollout is the name of the Rollout. It is empty once a release has had to leave the hold on.
	Rollout string
}

// Marks returns the labels and annotations that record the hold. Write them along with the field, with the field
// manager HoldManager. A nil value means that the key is to be removed, so the zero Hold's marks remove the record.
func (h Hold) Marks() (labels, annotations map[string]*string) {
	labels = map[string]*string{managedLabel: nil}
	if h.Field != "" {
		labels[managedLabel] = new("by-plugin")
	}
	annotations = map[string]*string{}
	for key, value := range h.byAnnotation() {
		if annotations[key] = value; *value == "" {
			annotations[key] = nil
		}
	}
	return labels, annotations
}

// HoldOf returns the hold that is recorded on a workload, and whether there is one.
func HoldOf(workload metav1.Object) (Hold, bool) {
	var hold Hold
	for key, value := range hold.byAnnotation() {
		*value = workload.GetAnnotations()[key]
	}
	hold.Original = cmp.Or(hold.Original, "null")
	return hold, hold.Field != ""
}

// HoldManager is the field manager whose writes the admission policies leave as they are.
const HoldManager = "rollouts-resource-plugin"

const (
	markPrefix   = "resourceplugin.argoproj.io/"
	managedLabel = markPrefix + "managed"
)

// byAnnotation has one annotation for each field, because an admission policy cannot parse JSON.
func (h *Hold) byAnnotation() map[string]*string {
	return map[string]*string{
		markPrefix + "hold-field": &h.Field, markPrefix + "hold-closed": &h.Closed, markPrefix + "hold-original": &h.Original,
		markPrefix + "hold-covers": &h.Covers, markPrefix + "rollout": &h.Rollout,
	}
}
