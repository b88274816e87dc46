// Command statefulset-plugin serves the built-in StatefulSet plugin over RPC, to show that a plugin process
// can do all that a built-in one can.
package main

import (
	"log"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/plugins/statefulset"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/plugins/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

func main() {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		log.Fatal(err)
	}
	config.QPS, config.Burst = 200, 400 // with no cache, every call reads the cluster
	resourceplugin.Serve(statefulset.New(workload.Live(kubernetes.NewForConfigOrDie(config))))
}
