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

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/adopt"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

const adoptExample = `
	# Write a Rollout for a running StatefulSet
	%[1]s adopt statefulset/db > rollout.yaml

	# Put a DaemonSet under one at once
	%[1]s adopt daemonset/agent -n monitoring | kubectl apply -f -

	# Update three zones as one, in this order
	%[1]s adopt statefulset ingester-zone-a ingester-zone-b ingester-zone-c`

func (c cli) newAdoptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "adopt (statefulset|daemonset)/NAME...",
		Short: "Print a Rollout for a running StatefulSet or DaemonSet",
		Long: "This command prints a Rollout whose steps fit the workload's size, and warns of what would make its updates unsafe. " +
			"Several workloads of one kind become the members of one Rollout. It changes nothing.",
		Example:      c.Example(adoptExample),
		SilenceUsage: true,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > api.MaxMembers+1 {
				return fmt.Errorf("a Rollout has at most %d members: use several Rollouts", api.MaxMembers)
			}
			references, isValid := parseReferences(args)
			if !isValid {
				return fmt.Errorf("give each workload as statefulset/NAME or daemonset/NAME, not %q", strings.Join(args, " "))
			}
			return c.adopt(command.Context(), references)
		},
	}
}

type reference struct{ kind, name string }

// parseReferences reads arguments as kubectl does: each is KIND/NAME, or the first is a kind and the rest are names.
func parseReferences(args []string) (references []reference, isValid bool) {
	kindIsApart := len(args) > 1 && !strings.Contains(args[0], "/")
	for i, arg := range args {
		kind, name, _ := strings.Cut(arg, "/")
		switch {
		case kindIsApart && i == 0:
			continue
		case kindIsApart:
			kind, name = args[0], arg
		}
		if kind == "" || name == "" || strings.Contains(name, "/") {
			return nil, false
		}
		references = append(references, reference{kind, name})
	}
	return references, len(references) > 0
}

func (c cli) adopt(ctx context.Context, references []reference) error {
	if err := c.connect(); err != nil {
		return err
	}
	var running []adopt.Workload
	var pods []*corev1.Pod
	for _, ref := range references {
		w, err := c.readRunning(ctx, ref)
		if err != nil {
			return err
		}
		running = append(running, w)
		pods = append(pods, readOrWarn[corev1.Pod](ctx, c, live.Query{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Labels: w.PodSelector()})...)
	}
	proposal, err := adopt.Propose(running, adopt.Surroundings{
		Pods:     pods,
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

func (c cli) readRunning(ctx context.Context, ref reference) (adopt.Workload, error) {
	t, err := c.builtInNamed(ref.kind)
	if err != nil {
		return adopt.Workload{}, err
	}
	t.Namespace = c.Namespace()
	object, err := c.cluster.Workloads(t).Get(ctx, ref.name, metav1.GetOptions{})
	if err != nil {
		return adopt.Workload{}, fmt.Errorf("in namespace %q: %w", t.Namespace, err)
	}
	return adopt.Read(object)
}

// hasHoldPolicy is also false for a user who may not look, and who is then warned to be safe.
func (c cli) hasHoldPolicy(ctx context.Context) bool {
	return slices.ContainsFunc([]string{"v1", "v1beta1"}, func(version string) bool {
		bindings := schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: version, Resource: "mutatingadmissionpolicybindings"}
		_, err := c.DynamicClient.Resource(bindings).Get(ctx, "argo-rollouts-resource-plugin-hold", metav1.GetOptions{})
		return err == nil
	})
}

// resourceNamed takes a kind in any of kubectl's spellings, such as sts or statefulsets.apps. It is empty if there is none.
func (c cli) resourceNamed(kind string) (schema.GroupVersionResource, error) {
	mapper, err := c.RESTClientGetter.ToRESTMapper()
	if err != nil || kind == "" {
		return schema.GroupVersionResource{}, err
	}
	resource, err := mapper.ResourceFor(schema.ParseGroupResource(strings.ToLower(kind)).WithVersion(""))
	if meta.IsNoMatchError(err) {
		return schema.GroupVersionResource{}, nil
	}
	return resource, err
}

func (c cli) builtInNamed(kind string) (live.Target, error) {
	resource, err := c.resourceNamed(kind)
	if err != nil {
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
