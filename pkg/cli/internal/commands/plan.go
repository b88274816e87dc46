package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/util/completion"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/lint"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/manifest"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/plan"
)

const planExample = `
	# Show what the next update would do, or the rest of the present one
	%[1]s plan db

	# The same for a Rollout that is not applied yet, as JSON
	%[1]s adopt statefulset/db | %[1]s plan -f - -o json`

func (c cli) newPlanCommand() *cobra.Command {
	var path, output string
	var options plan.Options
	command := &cobra.Command{
		Use:   "plan (ROLLOUT_NAME | -f FILE [ROLLOUT_NAME])",
		Short: "Show which pods each step of a plugin Rollout would move",
		Long: "This command prints, for each step, the pods that would move and their order, the traffic, and what an abort there would do. " +
			"It also says what would block the update now. It changes nothing.",
		Example:           c.Example(planExample),
		SilenceUsage:      true,
		ValidArgsFunction: completion.RolloutNameCompletionFunc(c.ArgoRolloutsOptions),
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) > 1 || (len(args) == 0 && path == ""):
				return c.UsageErr(command)
			case output != "" && output != "json":
				return fmt.Errorf("--output is %q: use json, or leave it out for text", output)
			case options.Restart && len(options.Changed) > 0:
				return errors.New("give either --restart or --member: a restart covers every member")
			}
			predicted, err := c.plan(command.Context(), strings.Join(args, ""), path, options)
			if err != nil {
				return err
			}
			if output == "" {
				_, err = io.WriteString(c.Out, plan.Text(predicted))
				return err
			}
			encoder := json.NewEncoder(c.Out)
			encoder.SetIndent("", "  ")
			return encoder.Encode(predicted)
		},
	}
	command.Flags().StringVarP(&path, "filename", "f", "", "A file with a Rollout that is not applied yet, or - for standard input")
	command.Flags().StringVarP(&output, "output", "o", "", "json, for a program to read")
	command.Flags().StringSliceVar(&options.Changed, "member", nil, "Plan for a change of only these workloads of spec.resourcePlugin.workloadRefs")
	command.Flags().BoolVar(&options.Restart, "restart", false, "Plan for a restart instead of an update")
	return command
}

func (c cli) plan(ctx context.Context, name, path string, options plan.Options) (none forecast.Plan, _ error) {
	if err := c.connect(); err != nil {
		return none, err
	}
	if path == "" {
		s, err := c.cluster.Reader(c.Namespace()).Snapshot(ctx, name)
		if err != nil {
			return none, err
		}
		return plan.For(ctx, c.cluster, s, options)
	}
	_, objects, err := c.load(path)
	if err != nil {
		return none, err
	}
	object, err := chooseRollout(objects, name)
	if err != nil {
		return none, fmt.Errorf("%s %w", path, err)
	}
	if err := c.checkNamespace(object); err != nil {
		return none, err
	}
	rollout, err := lint.ReadRollout(object, c.Namespace())
	if err != nil {
		return none, fmt.Errorf("%s %q: %w", object.GetKind(), object.GetName(), err)
	}
	return plan.ForFile(ctx, c.cluster, rollout, objects, options)
}

// chooseRollout needs a name only if the file has several. Its error goes after the file's name.
func chooseRollout(objects []*unstructured.Unstructured, name string) (chosen *unstructured.Unstructured, _ error) {
	var names []string
	for _, object := range objects {
		if manifest.UsesPlugin(object) {
			if names = append(names, object.GetName()); name == "" || name == object.GetName() {
				chosen = object
			}
		}
	}
	switch {
	case len(names) == 0:
		return nil, errors.New("has no Rollout with a resource plugin")
	case chosen == nil:
		return nil, fmt.Errorf("has no Rollout with a resource plugin that is named %q, only %s", name, strings.Join(names, ", "))
	case name == "" && len(names) > 1:
		return nil, fmt.Errorf("has the Rollouts %s: name one of them", strings.Join(names, ", "))
	}
	return chosen, nil
}
