// Package commands has our versions of the commands that upstream gets wrong on a plugin Rollout, and `adopt`, `plan` and `release`.
package commands

import (
	"fmt"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/options"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

type cli struct {
	*options.ArgoRolloutsOptions
	// cluster is filled in by connect.
	cluster *live.Client
}

// call is one run of a command that upstream defines, with upstream's flags.
type call struct {
	*cobra.Command
	args []string
	// upstream runs upstream's version of the command.
	upstream func() error
}

// Extend puts our commands into upstream's command tree. Each falls back on upstream's for an ordinary Rollout.
func Extend(root *cobra.Command, shared *options.ArgoRolloutsOptions) {
	c := cli{shared, &live.Client{}}
	for path, run := range map[string]func(call) error{
		"abort":         c.abort,
		"create":        c.create,
		"dashboard":     c.dashboard,
		"get rollout":   c.onPluginRollout(1, c.get),
		"lint":          c.lint,
		"list rollouts": c.list,
		"set image":     c.onPluginRollout(2, c.setImage),
		"status":        c.onPluginRollout(1, c.status),
		"undo":          c.onPluginRollout(1, c.undo),

		"create analysisrun":            c.checkingFiles,
		"notifications template get":    c.checkingFiles,
		"notifications template notify": c.checkingFiles,
		"notifications trigger get":     c.checkingFiles,
		"notifications trigger run":     c.checkingFiles,
	} {
		command, rest, err := root.Find(strings.Fields(path))
		if err != nil || len(rest) > 0 {
			panic(fmt.Sprintf("upstream has no %q command", path))
		}
		upstream := command.RunE
		command.RunE = func(command *cobra.Command, args []string) error {
			return run(call{Command: command, args: args, upstream: func() error { return upstream(command, args) }})
		}
	}
	addDashboardFlags(root)
	root.AddCommand(c.newAdoptCommand(), c.newPlanCommand(), c.newReleaseCommand())
}

// onPluginRollout runs ours when the first argument names a plugin Rollout, and upstream's otherwise.
func (c cli) onPluginRollout(argCount int, ours func(call, *api.Rollout) error) func(call) error {
	return func(call call) error {
		if len(call.args) != argCount {
			return call.upstream()
		}
		if err := c.connect(); err != nil {
			return err
		}
		object, err := c.cluster.Rollouts(c.Namespace()).Get(call.Context(), call.args[0], metav1.GetOptions{})
		if apierrors.IsNotFound(err) || (err == nil && !api.IsPluginRollout(object)) {
			return call.upstream()
		}
		// Any other error must not fall back, because upstream's `set image` could then edit a Deployment of the workload's name.
		if err != nil {
			return err
		}
		rollout, err := api.FromUnstructured(object)
		if err != nil {
			return err
		}
		return ours(call, rollout)
	}
}

// connect turns a bad kubeconfig into an error. Upstream's client getters would panic.
func (c cli) connect() error {
	client, err := live.Connect(c.RESTClientGetter)
	if err == nil {
		*c.cluster, c.DynamicClient = *client, client.Dynamic
	}
	return err
}

func (c cli) say(format string, args ...any) {
	_, _ = fmt.Fprintf(c.Out, format+"\n", args...)
}

func (c cli) warn(message string) {
	_, _ = fmt.Fprintln(c.ErrOut, "Warning:", message)
}
