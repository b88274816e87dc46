// A StatefulSet's missing pod below the partition comes back on status.currentRevision, and to pin is to write that field.
// The built-in plugin does so, and so does the toolkit for kinds whose pods belong to a StatefulSet.

package workload

import appsv1 "k8s.io/api/apps/v1"

// PinStatus is the part of the status that pins a ControllerRevision. It also turns observedGeneration back. The StatefulSet
// controller then writes the status once more, which shows that it has seen the pin before any pod is removed.
func PinStatus(set *appsv1.StatefulSet, name string) map[string]any {
	return map[string]any{"currentRevision": name, "observedGeneration": set.Generation - 1}
}

// RelabelPrefix takes the place of a StatefulSet's name in the revision label of the first pod to go back from 100%.
// It must differ from that name.
func RelabelPrefix(setName string) string {
	if setName == "leaving" {
		return "leaving-pod-"
	}
	return "leaving-"
}

// IsRelabelled reports whether the pod's revision label has that prefix.
func (p *Pod) IsRelabelled(setName string) bool {
	return p.Label == RelabelPrefix(setName)+HashOf(p.Label)
}
