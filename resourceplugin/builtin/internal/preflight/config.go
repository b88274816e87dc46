package preflight

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// missingConfig names a ConfigMap, Secret or key that the pod requires and that does not exist, or returns "".
func missingConfig(call *workload.Call, spec *corev1.PodSpec) string {
	// The Secrets Store driver, for one, creates Secrets when its volume is mounted, and may remove them with the last pod.
	mayCreateSecrets := slices.ContainsFunc(spec.Volumes, func(volume corev1.Volume) bool { return volume.CSI != nil })
	contents := map[podconfig.Object]podconfig.Content{}
	for _, reference := range podconfig.References(spec) {
		object := reference.Object
		if reference.Optional || (mayCreateSecrets && object.Kind() == podconfig.Secret) {
			continue
		}
		content, wasRead := contents[object]
		if !wasRead {
			var err error
			if content, err = podconfig.Read(call.Ctx, call.Source.Live(), call.Rollout.Namespace, object); err != nil {
				continue
			}
			contents[object] = content
		}
		if !content.Exists() {
			return fmt.Sprintf("%s does not exist", object)
		}
		if i := slices.IndexFunc(reference.Keys, func(key string) bool { return !content.Has(key) }); i >= 0 {
			return fmt.Sprintf("%s has no key %q", object, reference.Keys[i])
		}
	}
	return ""
}
