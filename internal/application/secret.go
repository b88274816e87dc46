package application

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// SecretKeys lists the keys of the Secret that a block's templates use.
func SecretKeys(spec *pluginapi.Application) []string {
	keys := sets.New[string]()
	// Neither call can fail: the block came from JSON, and the lookup knows every name.
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	_, _ = ExpandJSON(fields, func(name string) (string, error) {
		if key, isSecret := strings.CutPrefix(name, "secret."); isSecret {
			keys.Insert(key)
		}
		return "", nil
	})
	return sets.List(keys)
}
