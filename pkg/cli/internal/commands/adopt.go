package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/adopt"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

const adoptExample = `
	# Write a Rollout for a running StatefulSet
	%[1]s adopt statefulset/db > rollout.yaml

	# Put a DaemonSet under one at once
	%[1]s adopt daemonset/agent -n monitoring | kubectl apply -f -`

func (c cli) newAdoptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "adopt (statefulset|daemonset)/NAME",
		Short: "Print a Rollout for a running StatefulSet or DaemonSet",
		Long: "This command prints a Rollout whose steps fit the workload's size, and warns of what would make its updates unsafe. " +
			"It changes nothing.",
		Example:      c.Example(adoptExample),
		SilenceUsage: true,
		RunE: func(command *cobra.Command, args []string) error {
			// As in kubectl, the kind and the name may also be two arguments.
			parts := strings.Split(strings.Join(args, "/"), "/")
			if len(parts) != 2 || parts[0] == "" || parts[1] == "" {
				return fmt.Errorf("give one workload as statefulset/NAME or daemonset/NAME, not %q", strings.Join(args, " "))
			}
			return c.adopt(command.Context(), parts[0], parts[1])
		},
	}
}

func (c cli) adopt(ctx context.Context, kind, name string) error {
	if err := c.connect(); err != nil {
		return err
	}
	t, err := c.builtInNamed(kind)
	if err != nil {
		return err
	}
	t.Namespace = c.Namespace()
	object, err := c.cluster.Workloads(t).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("in namespace %q: %w", t.Namespace, err)
	}
	running, err := adopt.Read(object)
	if err != nil {
		return err
	}
	proposal, err := running.Propose(adopt.Surroundings{
		Pods:     readOrWarn[corev1.Pod](ctx, c, live.Query{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Labels: running.PodSelector()}),
		Budgets:  readOrWarn[policyv1.PodDisruptionBudget](ctx, c, live.Query{Resource: policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")}),
		Rollouts: readOrWarn[unstructured.Unstructured](ctx, c, live.Query{Resource: v1alpha1.RolloutGVR}),

		HasHoldPolicy: c.hasHoldPolicy(ctx),
	})
	if err != nil {
		return err
	}
	for _, warning := range proposal.Warnings {
		c.warn(warning)
	}
	_, err = fmt.Fprint(c.Out, proposal.Manifest)
	return err
}

// hasHoldPolicy is also false for a user who may not look, and who is then warned to be safe.
func (c cli) hasHoldPolicy(ctx context.Context) bool {
	return slices.ContainsFunc([]string{"v1", "v1beta1"}, func(version string) bool {
		bindings := schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: version, Resource: "mutatingadmissionpolicybindings"}
		_, err := c.DynamicClient.Resource(bindings).Get(ctx, "argo-rollouts-resource-plugin-hold", metav1.GetOptions{})
		return err == nil
	})
}

// builtInNamed takes a kind in any of kubectl's spellings, such as sts or statefulsets.apps.
func (c cli) builtInNamed(kind string) (live.Target, error) {
	mapper, err := c.RESTClientGetter.ToRESTMapper()
	if err != nil {
		return live.Target{}, err
	}
	resource, err := mapper.ResourceFor(schema.ParseGroupResource(strings.ToLower(kind)).WithVersion(""))
	if err != nil && !meta.IsNoMatchError(err) {
		return live.Target{}, err
	}
	for _, t := range live.BuiltIns {
		if t.Resource == resource {
			return t, nil
		}
	}
	return live.Target{}, fmt.Errorf("adopt takes a statefulset or a daemonset, not a %q", kind)
}

// readOrWarn reads objects that only add to the advice, so the Rollout is still printed without them.
func readOrWarn[T any](ctx context.Context, c cli, q live.Query) []*T {
	objects, err := live.List[T](ctx, c.cluster.Reader(c.Namespace()), q)
	switch {
	case apierrors.IsNotFound(err):
		c.warn(fmt.Sprintf("the cluster has no %s yet: install the controller before you apply this", q.Resource.GroupResource()))
	case err != nil:
		c.warn(fmt.Sprintf("%s were not checked: %v", q.Resource.Resource, err))
	}
	return objects
}
