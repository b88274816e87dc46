// Command rollouts-controller is the Argo Rollouts controller, with resource plugins.
package main

import (
	"fmt"
	"os"
	"runtime"
	// The image has no zone files, and notification templates may name a zone.
	_ "time/tzdata"

	"github.com/argoproj/argo-rollouts/pkg/signals"
	"github.com/argoproj/argo-rollouts/utils/version"
	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth"

	"github.com/argoproj-labs/rollouts-resource-plugin/cmd/rollouts-controller/internal/manager"
)

func main() {
	var settings settings
	command := &cobra.Command{
		Use:          "rollouts-controller",
		Short:        "The Argo Rollouts controller, with canary and blue-green updates for StatefulSets, DaemonSets and more",
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			if settings.printVersion {
				_, err := fmt.Fprintln(command.OutOrStdout(), version.GetVersion())
				return err
			}
			options, err := settings.resolve()
			if err != nil {
				return err
			}
			if options.ProfileAddress == "" {
				// Go would sample allocations for a heap profile that no one can fetch, and never frees the samples.
				runtime.MemProfileRate = 0
			}
			return manager.Run(signals.SetupSignalHandlerContext(), options)
		},
	}
	settings.bind(command.Flags())
	if command.Execute() != nil {
		os.Exit(1)
	}
}
