// Package cli is the kubectl plugin of Argo Rollouts, extended to Rollouts that have a resource plugin.
package cli

import (
	upstream "github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/cmd"
	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/options"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/commands"
)

// NewCommand returns the root command.
func NewCommand(streams genericiooptions.IOStreams) *cobra.Command {
	shared := options.NewArgoRolloutsOptions(streams)
	root := upstream.NewCmdArgoRollouts(shared)
	commands.Extend(root, shared)
	return root
}
