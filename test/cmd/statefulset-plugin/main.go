// Command statefulset-plugin serves the built-in StatefulSet plugin over RPC, to show that a plugin process
// can do all that a built-in one can.
package main

import (
	"context"
	"log"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

func main() {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		log.Fatal(err)
	}
	config.QPS, config.Burst = 40, 80
	kube := kubernetes.NewForConfigOrDie(config)
	hub := watch.NewHub(context.Background(), kube, nil, "")
	plugin := builtin.Plugins(kube)["statefulset"]
	plugin.(watch.Reader).ReadFrom(watch.Source{Kube: kube, Hub: hub})
	resourceplugin.Serve(watch.CatchingUp(plugin))
}
