package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RolloutFields is the part of a Rollout that the type of Argo Rollouts drops. Decode the same object into both.
// It is not a kind. Change a Rollout with a patch, since an update from either type erases the other's fields.
type RolloutFields struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	// Spec is what is added to the Rollout's spec.
	Spec RolloutSpec `json:"spec,omitzero"`
	// Status is what is added to the Rollout's status.
	Status RolloutStatus `json:"status,omitzero"`
}

// RolloutSpec is what is added to a Rollout's spec.
type RolloutSpec struct {
	// ResourcePlugin hands the Rollout to a resource plugin, which updates a workload other than a ReplicaSet.
	ResourcePlugin *PluginSpec `json:"resourcePlugin,omitempty"`
	// WorkloadRef is the Rollout's own workloadRef, to which only the namespace is added.
	WorkloadRef WorkloadRef `json:"workloadRef,omitzero"`
}

// PluginSpec is a Rollout's spec.resourcePlugin.
type PluginSpec struct {
	// Name is statefulset or daemonset (also with "-plugin"), or the <org>/<name> of a plugin that is listed under
	// resourcePlugins in the argo-rollouts-config ConfigMap.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// WorkloadRef is the workload to update. Leave it out when spec.workloadRef or spec.template names the workload.
	WorkloadRef *WorkloadRef `json:"workloadRef,omitempty"`
	// WorkloadRefs, in place of workloadRef, are several workloads to update as one: in this order, and never two at once.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	WorkloadRefs []WorkloadRef `json:"workloadRefs,omitempty"`
	// Settle is how long an update of workloadRefs waits after a template has changed, so that templates which change
	// within this time of each other are released together. The default is 5s.
	// +kubebuilder:validation:MaxLength=32
	Settle string `json:"settle,omitempty"`
	// Config holds the plugin's own settings. Both built-in plugins take onAbort, disruptionBudgets, steadySeconds,
	// allowOwned, blueGreen, restore, preflight and prePull. The reference manual lists the values, and the other keys.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Config Object `json:"config,omitempty"`
	// Application has leaders go last and hand over, and has checks hold between pods.
	Application *Application `json:"application,omitempty"`
}

// Object is a JSON object whose content the API server does not check.
type Object map[string]any

// WorkloadRef names a workload in a Rollout.
type WorkloadRef struct {
	// APIVersion is the workload's group and version, such as apps/v1.
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is the workload's kind, such as StatefulSet.
	Kind string `json:"kind,omitempty"`
	// Name is the workload's name.
	Name string `json:"name,omitempty"`
	// Namespace may only repeat that of the Rollout: a resource plugin refuses a workload in any other.
	Namespace string `json:"namespace,omitempty"`
}
