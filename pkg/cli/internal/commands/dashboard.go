package commands

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	upstream "github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/cmd"
	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/options"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/dashboard"
)

func addDashboardFlags(root *cobra.Command) {
	command, _, _ := root.Find([]string{"dashboard"}) // Extend has found it.
	command.SilenceUsage = true
	command.Flags().Bool("read-only", false, "show Rollouts, but offer and accept no action")
	command.Flags().StringSlice("allow-host", nil, "further host names by which the dashboard may be reached, such as a proxy's")
}

// dashboard serves our own page. Upstream's module is published without its web assets, and its page shows no plugin's pods.
func (c cli) dashboard(call call) error {
	if len(call.args) > 0 {
		return fmt.Errorf("dashboard takes no arguments, but got %q", call.args[0])
	}
	cluster, err := dashboard.Connect(c.RESTClientGetter, cmdutil.GetFlagString(call.Command, "context"), c.runCommand)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(call.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return dashboard.Serve(ctx, dashboard.Options{
		Address:      cmdutil.GetFlagString(call.Command, "address"),
		Port:         cmdutil.GetFlagInt(call.Command, "port"),
		RootPath:     cmdutil.GetFlagString(call.Command, "root-path"),
		AllowedHosts: cmdutil.GetFlagStringSlice(call.Command, "allow-host"),
		ReadOnly:     cmdutil.GetFlagBool(call.Command, "read-only"),
	}, cluster, c.Out)
}

// runCommand runs another of our commands in this process. It has a command tree of its own, since that holds the
// flags and the clients, and it leaves out the root's set-up, which would change the logging of the whole process.
func (c cli) runCommand(ctx context.Context, kubeconfig genericclioptions.RESTClientGetter, args []string) (string, error) {
	var output strings.Builder
	shared := &options.ArgoRolloutsOptions{
		CLIName: c.CLIName, Log: c.Log, Now: c.Now, RESTClientGetter: kubeconfig, ConfigFlags: genericclioptions.NewConfigFlags(false),
		IOStreams: genericiooptions.IOStreams{Out: &output, ErrOut: &output},
	}
	root := upstream.NewCmdArgoRollouts(shared)
	Extend(root, shared)
	command, rest, err := root.Find(args)
	if err != nil {
		return "", err
	}
	if err := command.ParseFlags(rest); err != nil {
		return "", err
	}
	command.SetContext(ctx)
	err = command.RunE(command, command.Flags().Args())
	return output.String(), err
}
