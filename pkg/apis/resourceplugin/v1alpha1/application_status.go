package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ApplicationStatus is what the controller remembers for spec.resourcePlugin.application. Only it may write this.
// +kubebuilder:pruning:PreserveUnknownFields
type ApplicationStatus struct {
	// LastValid is the block as it last passed every check. An abort follows it while the Rollout is invalid.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	LastValid *Application `json:"lastValid,omitempty"`
	// Roles are the pods' roles during an update.
	Roles *Roles `json:"roles,omitempty"`
	// Delay is how long the next pod has been kept waiting.
	Delay *Delay `json:"delay,omitempty"`
	// RevertAbortedAt is set while the pods go back to a reverted template, if the update that moved them was aborted,
	// before or after the revert. The timeouts of an abort then apply.
	RevertAbortedAt *metav1.Time `json:"revertAbortedAt,omitempty"`
	// Turns are the pods that are being taken. Each action is recorded here before it is sent.
	Turns []Turn `json:"turns,omitempty"`
}

// Roles lists up to 100 pods of each role. Any other pod is a follower.
// +kubebuilder:pruning:PreserveUnknownFields
type Roles struct {
	// Leaders are the pods that lead.
	Leaders []string `json:"leaders,omitempty"`
	// Unknown are the ready pods whose role could not be read.
	Unknown []string `json:"unknown,omitempty"`
}

// Delay has the clocks of the timeouts. They run until a pod is taken, or the update changes course.
// +kubebuilder:pruning:PreserveUnknownFields
type Delay struct {
	// Course identifies the update, and whether it is aborted.
	Course string `json:"course,omitempty"`
	// Since is when the plugin first asked for a pod.
	Since metav1.MicroTime `json:"since,omitzero"`
	// HandoverSince is when that pod's handover began.
	HandoverSince *metav1.MicroTime `json:"handoverSince,omitempty"`
	// TimedOut names the calls that are not waited for any longer.
	TimedOut []string `json:"timedOut,omitempty"`
}

// Turn is the taking of one healthy pod, from its handover to its last action.
// +kubebuilder:pruning:PreserveUnknownFields
type Turn struct {
	// Pod is the pod's name.
	Pod string `json:"pod"`
	// UID tells the pod from a later one of the same name.
	UID string `json:"uid,omitempty"`
	// OwnerUID identifies the pod's controller, whose pods can then be found without the plugin.
	OwnerUID string `json:"ownerUID,omitempty"`
	// Node is where the pod ran, which is where a daemon pod's replacement is.
	Node string `json:"node,omitempty"`
	// Revision is the one that the pod is to come back on.
	Revision string `json:"revision,omitempty"`
	// Stage is Handover, Before, Taking or After.
	Stage TurnStage `json:"stage,omitempty"`
	// Action names the action of Before or After that is being sent.
	Action string `json:"action,omitempty"`
	// Since is when the turn reached this stage or action.
	Since metav1.MicroTime `json:"since,omitzero"`
	// Successor is the pod that the handover names.
	Successor string `json:"successor,omitempty"`
}

// TurnStage is a part of a Turn.
type TurnStage string

// The stages of a Turn, in order.
const (
	TurnHandover TurnStage = "Handover"
	TurnBefore   TurnStage = "Before"
	TurnTaking   TurnStage = "Taking"
	TurnAfter    TurnStage = "After"
)
