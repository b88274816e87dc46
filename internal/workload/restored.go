package workload

// This file is about workloads that come back with a new UID.
//
// A backup restores every object with a new UID. A workload that was made from a Rollout's template then comes back
// with no owner, or with one that no longer exists, and the garbage collector would soon delete the second kind.

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// isRestored reports whether an earlier Rollout of this name made the workload and has never released it.
func (h *Held[T]) isRestored() bool {
	owner := metav1.GetControllerOfNoCopy(h.Object)
	hasLostOwner := owner == nil || (owner.Kind == "Rollout" && owner.Name == h.call.Rollout.Name && owner.UID != h.call.Rollout.UID)
	return h.call.Workload.FromTemplate && hasLostOwner && h.isOurs() && h.Object.GetAnnotations()[api.TemplateHashAnnotation] != ""
}

// mayBeAdoptingPods is true just after a referenced workload has been created again. It then takes over the pods that
// the last one left, and a cache that still shows them without an owner would make it look empty.
func (h *Held[T]) mayBeAdoptingPods() bool {
	const cachesCatchUpIn = 10 * time.Second
	created := h.Object.GetCreationTimestamp()
	return !h.call.Workload.FromTemplate && h.call.Rollout.CreationTimestamp.Before(&created) && h.call.Now.Sub(created.Time) < cachesCatchUpIn
}

func (h *Held[T]) ownAgain() error {
	patch := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: h.Object.GetResourceVersion(), OwnerReferences: h.call.Owner()}}
	return h.send(h.call.Kube.AppsV1().RESTClient().Patch(types.MergePatchType).Name(h.Object.GetName()).Body(api.MustMarshal(patch)))
}
