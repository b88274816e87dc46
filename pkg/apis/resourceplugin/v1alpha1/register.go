// Package v1alpha1 holds the fields that resource plugins add to a Rollout, and the RolloutPlugin kind.
//
// The comments on fields are what "kubectl explain" prints. Run "make generate" after changing this package.
//
// +groupName=argoproj.io
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// RolloutPluginKind is the kind of a RolloutPlugin.
const RolloutPluginKind = "RolloutPlugin"

// SchemeGroupVersion is shared with the kinds of Argo Rollouts.
var SchemeGroupVersion = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

// RolloutPluginGVR is where the API server serves RolloutPlugins.
var RolloutPluginGVR = SchemeGroupVersion.WithResource("rolloutplugins")

// AddToScheme registers RolloutPlugin and its list. The scheme may hold the kinds of Argo Rollouts too.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion, &RolloutPlugin{}, &RolloutPluginList{})
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}
