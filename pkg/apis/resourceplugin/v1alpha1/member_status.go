package v1alpha1

// MemberStatus is one workload of spec.resourcePlugin.workloadRefs. Its revisions are the workload's own, whereas
// status.stableRS and status.currentPodHash each name a revision of the whole list.
// +kubebuilder:pruning:PreserveUnknownFields
type MemberStatus struct {
	// Name is the workload's.
	Name string `json:"name"`
	// UID identifies the workload.
	UID string `json:"uid,omitempty"`
	// StableRevision is the one that an abort goes back to. It advances only when the whole update is promoted.
	StableRevision string `json:"stableRevision,omitempty"`
	// NewRevision is the one that the workload's template asks for.
	NewRevision string `json:"newRevision,omitempty"`
	// AbortedRevision is set during an abort, which lasts while any member's template asks for its aborted revision.
	AbortedRevision string `json:"abortedRevision,omitempty"`
	// KeptUnits is how many units were on the new revision when the steps last started over. No step has fewer.
	KeptUnits int32 `json:"keptUnits,omitempty"`
	// DesiredReplicas is how many units the workload should have.
	DesiredReplicas int32 `json:"desiredReplicas,omitempty"`
	// UpdatedReplicas is how many units are on the new revision.
	UpdatedReplicas int32 `json:"updatedReplicas,omitempty"`
	// AvailableReplicas is how many units are available, on any revision.
	AvailableReplicas int32 `json:"availableReplicas,omitempty"`
	// ObservedGeneration is the workload's generation that NewRevision was read from.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Selector selects the workload's units, in label selector syntax.
	Selector string `json:"selector,omitempty"`
	// Layout is what a third party's plugin has said about the workload's templates and pods, for the CLI.
	Layout *Layout `json:"layout,omitempty"`
}

// Changed reports whether the member's template differs from its stable one, so that it takes part in the update.
func (m MemberStatus) Changed() bool { return m.StableRevision != m.NewRevision }
