// Package builtin provides the resource plugins that run inside the controller.
package builtin

import (
	"k8s.io/client-go/kubernetes"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/daemonset"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/statefulset"
)

// Plugins returns the built-in plugins by the name that spec.resourcePlugin.name gives them. It makes no
// request, so kube may be nil if the plugins will only be used to check manifests.
func Plugins(kube kubernetes.Interface) map[string]resourceplugin.ResourcePlugin {
	cluster := workload.Live(kube)
	return map[string]resourceplugin.ResourcePlugin{
		"statefulset": statefulset.New(cluster),
		"daemonset":   daemonset.New(cluster),
	}
}
