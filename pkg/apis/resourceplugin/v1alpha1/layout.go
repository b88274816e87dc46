package v1alpha1

// Layout says where a workload keeps its pod templates and how its pods form units. A plugin reports it, and the
// controller copies it to the Rollout's status for the CLI, which cannot call a plugin. It has rules instead of
// lists of pods, so its size does not depend on the workload's.
// +kubebuilder:pruning:PreserveUnknownFields
type Layout struct {
	// Templates are JSON pointers to the workload's pod templates, such as /spec/template. One may lead nowhere, for a
	// template that is optional.
	Templates []string `json:"templates,omitempty"`
	// PodSelector selects every pod of every unit, in label selector syntax.
	PodSelector string `json:"podSelector,omitempty"`
	// UnitLabel has the same value on the pods of one unit. If it is empty, each pod is a unit.
	UnitLabel string `json:"unitLabel,omitempty"`
	// RevisionLabel has a pod's revision as its value. An earlier revision's templates are read from a
	// ControllerRevision that the workload controls, and that has this label or is named after the revision.
	RevisionLabel string `json:"revisionLabel,omitempty"`
}
