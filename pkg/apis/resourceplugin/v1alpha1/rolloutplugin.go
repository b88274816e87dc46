package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RolloutPlugin updates an existing workload in steps, through a Rollout of the same name that it owns.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name=Step,type=integer,JSONPath=".status.currentStepIndex"
// +kubebuilder:printcolumn:name=Replicas,type=integer,JSONPath=".status.replicas"
// +kubebuilder:printcolumn:name=Updated,type=integer,JSONPath=".status.updatedReplicas"
// +kubebuilder:printcolumn:name=Ready,type=integer,JSONPath=".status.readyReplicas"
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=".status.message"
type RolloutPlugin struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	// Spec says which workload to update, and how.
	// +required
	Spec RolloutPluginSpec `json:"spec"`
	// Status mirrors that of the Rollout.
	Status RolloutPluginStatus `json:"status,omitzero"`
}

// RolloutPluginList is a list of RolloutPlugins.
// +kubebuilder:object:root=true
type RolloutPluginList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	// Items are the RolloutPlugins.
	Items []RolloutPlugin `json:"items"`
}

// RolloutPluginSpec says which workload to update, and how. Its Strategy is not the type of Argo Rollouts because
// the API server stores it unchecked, and one mistyped value would then fail a client's whole list.
// +kubebuilder:validation:XValidation:rule="has(self.workloadRef) != has(self.workloadRefs)",message="give either workloadRef or workloadRefs"
type RolloutPluginSpec struct {
	// WorkloadRef is the workload to update. Give either this or workloadRefs.
	WorkloadRef RolloutPluginWorkloadRef `json:"workloadRef,omitzero"`
	// WorkloadRefs are several workloads to update as one: in this order, and never two at once.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	WorkloadRefs []RolloutPluginWorkloadRef `json:"workloadRefs,omitempty"`
	// Plugin is the resource plugin that moves the workload.
	// +required
	Plugin PluginRef `json:"plugin"`
	// Strategy is a Rollout's spec.strategy: see "kubectl explain rollout.spec.strategy". It is checked when the
	// Rollout is written, and mistakes show in status.message.
	// +required
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Strategy Object `json:"strategy"`
	// Analysis says how many finished AnalysisRuns and Experiments are kept.
	Analysis *AnalysisHistory `json:"analysis,omitempty"`
	// MinReadySeconds is how long a pod must have been ready to count as available.
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`
	// ProgressDeadlineSeconds is how long an update may go without progress before it counts as failed.
	ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds,omitempty"`
	// ProgressDeadlineAbort aborts an update that misses that deadline.
	ProgressDeadlineAbort bool `json:"progressDeadlineAbort,omitempty"`
	// RevisionHistoryLimit is how many earlier revisions are remembered.
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
	// RollbackWindow lets a return to a recent revision skip the steps.
	RollbackWindow *RollbackWindow `json:"rollbackWindow,omitempty"`
}

// RolloutPluginWorkloadRef names a workload in a RolloutPlugin. Unlike a WorkloadRef, it must be complete.
type RolloutPluginWorkloadRef struct {
	// APIVersion is the workload's group and version, such as apps/v1.
	// +required
	// +kubebuilder:validation:MinLength=1
	APIVersion string `json:"apiVersion"`
	// Kind is the workload's kind, such as StatefulSet.
	// +required
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// Name is the workload's name.
	// +required
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Namespace may only repeat that of the RolloutPlugin.
	Namespace string `json:"namespace,omitempty"`
}

// PluginRef is a RolloutPlugin's spec.plugin.
type PluginRef struct {
	// Name is statefulset or daemonset (also with "-plugin"), or the <org>/<name> of a plugin that is listed under
	// resourcePlugins in the argo-rollouts-config ConfigMap.
	// +required
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Settle is how long an update of workloadRefs waits after a template has changed, so that templates which change
	// within this time of each other are released together. The default is 5s.
	// +kubebuilder:validation:MaxLength=32
	Settle string `json:"settle,omitempty"`
	// Config holds the plugin's own settings.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Config Object `json:"config,omitempty"`
	// Application has leaders go last and hand over, and has checks hold between pods.
	Application *Application `json:"application,omitempty"`
}

// AnalysisHistory is a RolloutPlugin's spec.analysis.
type AnalysisHistory struct {
	// SuccessfulRunHistoryLimit is how many that succeeded are kept.
	SuccessfulRunHistoryLimit *int32 `json:"successfulRunHistoryLimit,omitempty"`
	// UnsuccessfulRunHistoryLimit is how many that did not succeed are kept.
	UnsuccessfulRunHistoryLimit *int32 `json:"unsuccessfulRunHistoryLimit,omitempty"`
}

// RollbackWindow is a RolloutPlugin's spec.rollbackWindow.
type RollbackWindow struct {
	// Revisions is how many revisions back still count as recent.
	Revisions int32 `json:"revisions,omitempty"`
}

// RolloutPluginPhase sums up a RolloutPlugin's status.
// +kubebuilder:validation:Enum=Progressing;Paused;Successful;Failed
type RolloutPluginPhase string

// The phases of a RolloutPlugin.
const (
	RolloutPluginProgressing RolloutPluginPhase = "Progressing"
	RolloutPluginPaused      RolloutPluginPhase = "Paused"
	RolloutPluginSuccessful  RolloutPluginPhase = "Successful"
	RolloutPluginFailed      RolloutPluginPhase = "Failed"
)

// RolloutPluginStatus mirrors the status of the Rollout.
type RolloutPluginStatus struct {
	// ObservedGeneration is the generation of the spec that this status is about.
	ObservedGeneration int64 `json:"observedGeneration"`
	// Phase is Progressing, Paused, Successful (the Rollout is Healthy) or Failed (it is Degraded, or cannot be written).
	Phase RolloutPluginPhase `json:"phase,omitempty"`
	// Message is what is being waited for, or what went wrong.
	Message string `json:"message,omitempty"`
	// CurrentStepIndex is the canary step in progress, counted from 0. It equals the number of steps once all are done.
	CurrentStepIndex *int32 `json:"currentStepIndex,omitempty"`
	// Replicas is how many pods the workload has.
	Replicas int32 `json:"replicas"`
	// UpdatedReplicas is how many pods are on the updated revision.
	UpdatedReplicas int32 `json:"updatedReplicas"`
	// ReadyReplicas is how many pods are ready.
	ReadyReplicas int32 `json:"readyReplicas"`
	// AvailableReplicas is how many pods have been ready for minReadySeconds.
	AvailableReplicas int32 `json:"availableReplicas"`
	// StableRevision is the hash of the last revision to complete its steps.
	StableRevision string `json:"stableRevision,omitempty"`
	// UpdatedRevision is the hash of the revision that the workload's template asks for.
	UpdatedRevision string `json:"updatedRevision,omitempty"`
	// Request is written by a client, such as an action in Argo CD. The controller passes it on to the Rollout and removes it.
	Request *ActionRequest `json:"request,omitempty"`
}

// ActionRequest asks for an action on a RolloutPlugin's Rollout.
type ActionRequest struct {
	// Action is what to do.
	// +required
	Action RolloutAction `json:"action"`
	// Revision is the updatedRevision that the user saw. If it has changed, resume, retry and promote-full do nothing.
	Revision string `json:"revision,omitempty"`
	// StepIndex is the currentStepIndex that the user saw. If it has changed, resume does nothing.
	StepIndex *int32 `json:"stepIndex,omitempty"`
}

// RolloutAction is named as Argo CD's action on a Rollout is.
// +kubebuilder:validation:Enum=abort;pause;promote-full;restart;resume;retry
type RolloutAction string

// The actions.
const (
	ActionAbort       RolloutAction = "abort"
	ActionPause       RolloutAction = "pause"
	ActionPromoteFull RolloutAction = "promote-full"
	ActionRestart     RolloutAction = "restart"
	ActionResume      RolloutAction = "resume"
	ActionRetry       RolloutAction = "retry"
)
