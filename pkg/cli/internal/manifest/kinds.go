package manifest

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// IsArgo reports whether the object is of one of Argo Rollouts' kinds.
func IsArgo(object *unstructured.Unstructured, kind string) bool {
	return object.GroupVersionKind().Group == rollouts.Group && object.GetKind() == kind
}

// UsesPlugin reports whether upstream's commands would refuse or misread the object. A plugin block counts
// whatever the kind, so that a misspelt kind is reported rather than passed over.
func UsesPlugin(object *unstructured.Unstructured) bool {
	return IsArgo(object, pluginapi.RolloutPluginKind) || (object.GroupVersionKind().Group == rollouts.Group && api.IsPluginRollout(object))
}
