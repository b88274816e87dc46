package api

// What the controller writes on other objects. All of it is stored state: later releases must read it.
const (
	prefix = "resourceplugin.argoproj.io/"

	// Finalizer keeps a Rollout until its plugin has released the workload.
	Finalizer = prefix + "release-workload"
	// ClaimAnnotation, on a Rollout, holds its Claim. It also marks the Rollout as ours when an old CRD
	// hides spec.resourcePlugin.
	ClaimAnnotation = prefix + "claim"

	// CheckpointAnnotation says where an update stands, for a Rollout that has lost its status. It is on the
	// workload or, if the plugin keeps no checkpoint, on the Rollout.
	CheckpointAnnotation = prefix + "checkpoint"

	// ManagedLabel is "true" on a workload that a Rollout holds.
	ManagedLabel = prefix + "managed"
	// LeftOn is that label's value where the hold policy is to keep a hold that a release has left on.
	LeftOn = "left-on"
	// RolloutAnnotation names that Rollout, on the workload and on the Services it has narrowed.
	RolloutAnnotation = prefix + "rollout"
	// OriginalStrategyAnnotation holds the workload's spec.updateStrategy from before the hold, as JSON.
	OriginalStrategyAnnotation = prefix + "original-update-strategy"
	// OpenedAnnotation is set in the same write that opens a StatefulSet's hold, and says how far and for
	// which revision.
	OpenedAnnotation = prefix + "opened"
	// HoldUndoneAnnotation names the revision that arrived in a write that also undid the hold.
	HoldUndoneAnnotation = prefix + "hold-undone"
	// HoldPolicyAnnotation is added by the hold policy, and shows that it covers the workload.
	HoldPolicyAnnotation = prefix + "hold-policy"
	// TemplateHashAnnotation, on a workload made from a Rollout, identifies what it was last made from.
	TemplateHashAnnotation = prefix + "template-hash"
	// StoredTemplateAnnotation, on such a workload, identifies what admission turned that template into.
	StoredTemplateAnnotation = prefix + "stored-template"
	// TakenNodesAnnotation, on a DaemonSet, lists recently joined nodes whose running pod we removed.
	TakenNodesAnnotation = prefix + "taken-nodes"

	// OwnerLabel holds the Rollout's UID on what we create: saved revisions, preview sets and their claims.
	OwnerLabel = prefix + "owner"
	// RevisionAnnotation names the revision that a preview set or a saved revision stands for.
	RevisionAnnotation = prefix + "revision"
	// OriginalMetadataAnnotation, on a saved revision, holds the name and labels of the original.
	OriginalMetadataAnnotation = prefix + "original-metadata"

	// OriginalSelectorAnnotation, on a Service, maps each selector key we set to its earlier value or null.
	OriginalSelectorAnnotation = prefix + "original-selector"
	// PodMetadataAnnotation, on a pod, records what a strategy's pod metadata has overwritten.
	PodMetadataAnnotation = prefix + "original-pod-metadata"
	// SchedulingGate holds back a stable daemon pod until the one it replaces has gone.
	SchedulingGate = prefix + "await-predecessor"
	// PlaceholderGate is never lifted. Its pod keeps a node for a stable daemon pod that a quota has no room for yet.
	PlaceholderGate = prefix + "placeholder"
	// AbortedGate is added by the hold policy, to a daemon pod that is made from an aborted template.
	AbortedGate = prefix + "aborted"

	// ApplicationSecretLabel is "true" on a Secret that its owner lets a Rollout send to its workload's pods.
	ApplicationSecretLabel = prefix + "application-secret"

	// FieldManager is the manager of our writes to workloads.
	FieldManager = "rollouts-resource-plugin"
)
