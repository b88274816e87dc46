// Command programs is the part of Argo CD that the tests run. Its subcommands are Argo CD's own, but for "action".
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	controller "github.com/argoproj/argo-cd/v3/cmd/argocd-application-controller/commands"
	reposerver "github.com/argoproj/argo-cd/v3/cmd/argocd-repo-server/commands"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/lua"
	"github.com/argoproj/argo-cd/v3/util/settings"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	root := &cobra.Command{SilenceUsage: true}
	root.AddCommand(controller.NewCommand(), reposerver.NewCommand(), &cobra.Command{
		Use: "action NAME", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return runAction(command.Context(), args[0]) },
	})
	if root.Execute() != nil {
		os.Exit(1)
	}
}

// runAction runs an action of argocd-cm on the object on stdin, as Argo CD's API server would, and prints the result.
func runAction(ctx context.Context, name string) error {
	object := &unstructured.Unstructured{}
	if err := json.NewDecoder(os.Stdin).Decode(object); err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	overrides, err := settings.NewSettingsManager(ctx, kubernetes.NewForConfigOrDie(config), "argocd").GetResourceOverrides()
	if err != nil {
		return err
	}
	vm := lua.VM{ResourceOverrides: overrides}
	scripts, err := vm.GetResourceActionDiscovery(object)
	if err != nil {
		return err
	}
	offered, err := vm.ExecuteResourceActionDiscovery(object, scripts)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(offered, func(action v1alpha1.ResourceAction) bool { return action.Name == name && !action.Disabled }) {
		return fmt.Errorf("the action %s is not on offer", name)
	}
	action, err := vm.GetResourceAction(object, name)
	if err != nil {
		return err
	}
	changed, err := vm.ExecuteResourceAction(object, action.ActionLua, nil)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(changed[0].UnstructuredObj)
}
