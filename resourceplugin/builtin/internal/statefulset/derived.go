// Kubernetes makes a missing pod from a ControllerRevision, so for stable pods to read copies of their configuration, a
// revision has to name those copies. We derive one from the stable revision, and pin it in that one's place.
//
// Everything else takes it for a duplicate of the stable revision (see workload/duplicates.go). It has the number 0,
// so that Kubernetes never takes it for the latest, nor "kubectl rollout undo" for the one before.

package statefulset

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/restore"
)

const (
	// revisionHashLabel is on a StatefulSet's ControllerRevisions.
	revisionHashLabel = "controller.kubernetes.io/hash"
	// longestHash is that of Kubernetes' own revisions, whose names must fit in a label.
	longestHash = 10
)

func derivedHash(stable string, diversion restore.Diversion) string {
	hash := api.Digest([]byte(stable + diversion.Copies.String()))
	return hash[max(len(hash)-longestHash, 0):]
}

// pinIsOutdated reports whether the pin is on the stable revision, but would not give a pod the configuration that it should have.
func pinIsOutdated(set *appsv1.StatefulSet, history *workload.History, stable string, diversion restore.Diversion) bool {
	pinned := workload.HashOf(set.Status.CurrentRevision)
	switch {
	case history.Canonical(pinned) != stable:
		return false
	case diversion.IsOn():
		return pinned != derivedHash(stable, diversion)
	}
	return history.Derived()[pinned] != nil
}

// revisionToPin makes sure that the set has the revision, or what stands in for it, and returns that one's name.
func revisionToPin(call *workload.Call, seen observation, revision string) (string, error) {
	set := seen.held.Object
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: "StatefulSet", Name: set.Name, UID: set.UID, Controller: new(true)}
	name, err := call.Restore(seen.history, revision, owner)
	if err != nil || revision != seen.stable || !seen.diversion.IsOn() {
		return name, err
	}
	hash, template := derivedHash(revision, seen.diversion), seen.diversion.TemplateOf(seen.history, revision)
	if existing := seen.history.Own(hash); existing != nil {
		return existing.Name, nil
	}
	data := seen.history.NewerFields(revision).EncodeRevision(template)
	derived := &appsv1.ControllerRevision{Data: runtime.RawExtension{Raw: data}, ObjectMeta: metav1.ObjectMeta{
		Name: set.Name + "-" + hash, Labels: labels.Merge(template.Labels, labels.Set{revisionHashLabel: hash}), OwnerReferences: []metav1.OwnerReference{owner},
		Annotations: map[string]string{api.DerivedFromAnnotation: revision, api.ConfigCopiesAnnotation: seen.diversion.Copies.String()},
	}}
	if err := call.CreateRevision(derived); err != nil {
		return "", fmt.Errorf("deriving a revision that reads the stable configuration: %w", err)
	}
	return derived.Name, nil
}

// deleteUnusedDerived lets the copies go that only a derived revision still names. A failure is left for the next call.
func deleteUnusedDerived(call *workload.Call, seen observation) {
	set := seen.held.Object
	for hash, derived := range seen.history.Derived() {
		isWanted := seen.diversion.IsOn() && hash == derivedHash(seen.stable, seen.diversion)
		hasPods := slices.ContainsFunc(seen.allPods, func(pod *workload.Pod) bool { return workload.HashOf(pod.Label) == hash })
		if isWanted || hasPods || set.Status.CurrentRevision == derived.Name || !isObserved(set) {
			continue
		}
		if err := call.DeleteOnce(derived, call.Kube.AppsV1().ControllerRevisions(set.Namespace).Delete, metav1.DeleteOptions{}); err != nil {
			call.Warn("ConfigCopyNotRemoved", fmt.Sprintf("deleting ControllerRevision %s: %v", derived.Name, err))
		}
	}
}
