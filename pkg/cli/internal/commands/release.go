package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/util/completion"
	istioutil "github.com/argoproj/argo-rollouts/utils/istio"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/retry"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/release"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const (
	releaseExample = `
	# Hand a StatefulSet back to Kubernetes and remove its Rollout
	%[1]s release db

	# The same in the middle of an update, which Kubernetes then finishes with no steps
	%[1]s release db --force

	# Take off a hold that a third party's plugin has left on, after its Rollout has gone
	%[1]s release leaderworkerset/model --force`

	// controllerGrace lets a running controller see the deletion, so that it does not take the workload again.
	controllerGrace = 3 * time.Second
	releaseInterval = 200 * time.Millisecond
)

// releaser is one run of the release command.
type releaser struct {
	cli
	force   bool
	rollout *api.Rollout
	// gone says that the Rollout was deleted earlier, and only its marks are left. rollout then has only a name.
	gone bool
	// held are the workloads that the Rollout holds, in order.
	held []heldWorkload
	// missingRule names the Istio DestinationRule of the Rollout if that could not be found.
	missingRule string
	// owed has a warning for each pod that the removed Rollout still owed an "after" action.
	owed []string
	// warnings are the plugins' own, each once.
	warnings []string
}

// heldWorkload is one workload's part of a release.
type heldWorkload interface {
	target() live.Target
	podSelector() string
	// wouldMove describes the pods that Kubernetes would replace without the hold, or returns "".
	wouldMove(context.Context) (string, error)
	// unapproved names what new pods would start with that no step has approved, or returns "".
	unapproved() string
	// disown keeps the workload from being deleted along with the Rollout.
	disown(context.Context) error
	// terminate takes the hold off. It is called until its result is Successful.
	terminate(context.Context) (resourceplugin.ResourceResult, error)
	// stillHeld says what to do about a hold that is still on the object, or returns "".
	stillHeld(*unstructured.Unstructured) string
}

func (c cli) newReleaseCommand() *cobra.Command {
	var force bool
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "release (ROLLOUT_NAME | KIND/NAME)",
		Short: "Remove a plugin Rollout and hand its workload back to Kubernetes",
		Long: "This command restores the workload's update strategy and the Services' selectors, and removes the Rollout. " +
			"It needs no controller and keeps the workload, even one made from the Rollout's template.",
		Example:           c.Example(releaseExample),
		SilenceUsage:      true,
		ValidArgsFunction: completion.RolloutNameCompletionFunc(c.ArgoRolloutsOptions),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return c.UsageErr(command)
			}
			ctx, cancel := watchtools.ContextWithOptionalTimeout(command.Context(), timeout)
			defer cancel()
			r := &releaser{cli: c, force: force}
			err := r.run(ctx, args[0])
			// These are given after a failure too, since a second run would find no Rollout to read them from.
			for _, warning := range slices.Concat(r.warnings, r.owed) {
				r.warn(warning)
			}
			if err != nil && ctx.Err() != nil {
				return fmt.Errorf("not finished after %s, so run the command again: %w", timeout, err)
			}
			return err
		},
	}
	command.Flags().BoolVar(&force, "force", false, "Release even if Kubernetes would then move pods to a template that no step has approved")
	command.Flags().DurationVarP(&timeout, "timeout", "t", 5*time.Minute, "How long to wait for pods and preview sets that are being removed. Zero means wait forever")
	return command
}

func (r *releaser) run(ctx context.Context, name string) error {
	if err := r.connect(); err != nil {
		return err
	}
	claims, err := r.find(ctx, name)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		held, err := r.findHeld(ctx, claim)
		if errors.Is(err, errNoRecord) {
			r.held = nil
			return r.releaseWithoutPlugin(ctx, claims)
		} else if err != nil {
			return err
		}
		if held != nil {
			r.held = append(r.held, held)
		}
	}
	if err := r.refuseUnapprovedUpdate(ctx); err != nil {
		return err
	}
	for _, held := range r.held {
		if err := held.disown(ctx); err != nil {
			return err
		}
	}
	if err := r.deleteRollout(ctx); err != nil {
		return err
	}
	// The second round undoes what a controller that had not yet seen the deletion may have written meanwhile.
	for range 2 {
		if err := r.runProcedures(ctx); err != nil {
			return err
		}
	}
	r.reportRollout()
	var problems []error
	for _, held := range r.held {
		problems = append(problems, r.reportWorkload(ctx, held))
	}
	return errors.Join(problems...)
}

// refuseUnapprovedUpdate fails if the release would let Kubernetes carry out an update that no step has approved,
// or take pods of several members at once.
func (r *releaser) refuseUnapprovedUpdate(ctx context.Context) error {
	if r.force {
		return nil
	}
	var moving, unapproved []string
	for _, held := range r.held {
		pods, err := held.wouldMove(ctx)
		if err != nil {
			return err
		}
		if pods == "" {
			continue
		}
		moving = append(moving, held.target().String())
		if what := held.unapproved(); what != "" {
			unapproved = append(unapproved, pods+" to "+what)
		}
	}
	switch {
	case len(unapproved) > 0:
		return fmt.Errorf("nothing was changed: without the hold, Kubernetes would move %s, with no step to approve it. "+
			"Revert that first, or use --force", strings.Join(unapproved, ", and "))
	case len(moving) > 1:
		return fmt.Errorf("nothing was changed: without the hold, Kubernetes would take pods of %s at the same time. "+
			"Let the controller put them back first, or use --force", strings.Join(moving, " and "))
	}
	return nil
}

// reportWorkload fails unless the workload still exists and is no longer held.
func (r *releaser) reportWorkload(ctx context.Context, held heldWorkload) error {
	t := held.target()
	object, err := r.cluster.Workloads(t).Get(ctx, t.Name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("checking %s after its release: %w", t, err)
	}
	if remedy := held.stillHeld(object); remedy != "" {
		return fmt.Errorf("%s stays held, because not every pod matches its template any more: once you want that template on every pod, %s", t, remedy)
	}
	r.say("%s %q released", strings.ToLower(t.Kind), t.Name)
	return nil
}

// releaseWithoutPlugin removes a Rollout whose plugin only the controller can run. The finalizer comes off before
// the deletion, so that a running controller does not have the plugin delete a workload that it made.
func (r *releaser) releaseWithoutPlugin(ctx context.Context, claims []api.Claim) error {
	claim := claims[0]
	if !r.force {
		return fmt.Errorf("nothing was changed: plugin %q has recorded no hold, and only the controller can run it, which it does when the Rollout is deleted. "+
			"Use --force to remove the Rollout and restore its Services, leaving the workload as the plugin has it", claim.Plugin)
	}
	if err := r.deleteRolloutPlugin(ctx, metav1.DeletePropagationOrphan); err != nil {
		return err
	}
	propagation := metav1.DeletePropagationBackground
	if claim.FromTemplate {
		propagation = metav1.DeletePropagationOrphan
	}
	rollouts := r.cluster.Rollouts(r.rollout.Namespace)
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object, err := rollouts.Get(ctx, r.rollout.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		object.SetFinalizers(release.WithoutFinalizer(object.GetFinalizers()))
		if object, err = rollouts.Update(ctx, object, metav1.UpdateOptions{}); err != nil {
			return err
		}
		unchanged := &metav1.Preconditions{UID: &r.rollout.UID, ResourceVersion: new(object.GetResourceVersion())}
		r.noteOwed(object)
		return rollouts.Delete(ctx, r.rollout.Name, metav1.DeleteOptions{Preconditions: unchanged, PropagationPolicy: &propagation})
	})
	if err := workload.IgnoreNotFound(err); err != nil {
		return err
	}
	for _, claim := range claims {
		if err := r.runProcedure(ctx, live.ViewOf(r.rollout, claim.Name).Status.Selector, nothingToTerminate, nil); err != nil {
			return err
		}
	}
	r.reportRollout()
	for _, claim := range claims {
		r.warn(fmt.Sprintf("whatever plugin %q has set on %q is still there", claim.Plugin, claim.Name))
	}
	return nil
}

// deleteRolloutPlugin removes the RolloutPlugin that owns the Rollout, which would otherwise make it again.
func (r *releaser) deleteRolloutPlugin(ctx context.Context, propagation metav1.DeletionPropagation) error {
	owner := metav1.GetControllerOf(r.rollout)
	if owner == nil {
		return nil
	}
	if owner.Kind != pluginapi.RolloutPluginKind || owner.APIVersion != pluginapi.RolloutPluginGVR.GroupVersion().String() {
		r.warn(fmt.Sprintf("%s %q owns the Rollout and may create it again", owner.Kind, owner.Name))
		return nil
	}
	err := r.DynamicClient.Resource(pluginapi.RolloutPluginGVR).Namespace(r.rollout.Namespace).Delete(ctx, owner.Name,
		metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(owner.UID)), PropagationPolicy: &propagation})
	if err == nil {
		r.say("%s %q deleted", strings.ToLower(owner.Kind), owner.Name)
	}
	return workload.IgnoreNotFound(err)
}

// deleteRollout also gives a running controller a moment to do the release itself.
func (r *releaser) deleteRollout(ctx context.Context) error {
	if r.gone {
		return nil
	}
	if err := r.deleteRolloutPlugin(ctx, metav1.DeletePropagationBackground); err != nil {
		return err
	}
	rollouts := r.cluster.Rollouts(r.rollout.Namespace)
	if err := rollouts.Delete(ctx, r.rollout.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(r.rollout.UID))}); err != nil {
		return workload.IgnoreNotFound(err)
	}
	// With the finalizer, either the controller sends what is owed or removeFinalizer finds what is left.
	if !slices.Contains(r.rollout.Finalizers, api.Finalizer) {
		r.owed = owedActions(r.rollout)
	}
	_ = wait.PollUntilContextTimeout(ctx, releaseInterval, controllerGrace, true, func(ctx context.Context) (bool, error) {
		_, err := rollouts.Get(ctx, r.rollout.Name, metav1.GetOptions{})
		return apierrors.IsNotFound(err), nil
	})
	return ctx.Err()
}

// runProcedures releases each workload in turn. The finalizer stays on until the last, so that a second run finds the rest.
func (r *releaser) runProcedures(ctx context.Context) error {
	if len(r.held) == 0 {
		return r.runProcedure(ctx, r.rollout.Status.Selector, nothingToTerminate, r.removeFinalizer)
	}
	for i, held := range r.held {
		var afterwards func(context.Context) error
		if i == len(r.held)-1 {
			afterwards = r.removeFinalizer
		}
		if err := r.runProcedure(ctx, held.podSelector(), held.terminate, afterwards); err != nil {
			return err
		}
	}
	return nil
}

// finish is how every kind of heldWorkload ends its terminate.
func (r *releaser) finish(ctx context.Context, t live.Target, removeHold func(*unstructured.Unstructured) error) error {
	// Saved revisions would let a later Rollout resume an update that the user has forced through. A user who may not
	// delete them still gets the release, and that later Rollout then pauses for a promote.
	if r.force {
		revisions := r.cluster.Kube.AppsV1().ControllerRevisions(r.rollout.Namespace)
		err := revisions.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: live.OwnedBy(r.rollout)})
		if err != nil && !workload.IsRefusal(err) {
			return err
		}
	}
	// A workload that has gone must not keep the finalizer on. reportWorkload tells the user of it.
	return workload.IgnoreNotFound(live.Edit(ctx, r.cluster.Workloads(t), t.Name, metav1.UpdateOptions{FieldManager: api.FieldManager}, removeHold))
}

func nothingToTerminate(context.Context) (resourceplugin.ResourceResult, error) {
	return resourceplugin.ResourceResult{Phase: resourceplugin.PhaseSuccessful}, nil
}

// runProcedure does what the controller does for a deleted Rollout, and says what it is waiting for meanwhile.
func (r *releaser) runProcedure(ctx context.Context, podSelector string,
	terminate func(context.Context) (resourceplugin.ResourceResult, error), removeFinalizer func(context.Context) error) error {
	// A GitOps tool may have put the Rollout back already, and the marks are then the new one's.
	current, err := r.cluster.Rollouts(r.rollout.Namespace).Get(ctx, r.rollout.Name, metav1.GetOptions{})
	if err == nil && current.GetUID() != r.rollout.UID {
		return fmt.Errorf("rollout %q has been created again: remove it from whatever applies it, then release it", r.rollout.Name)
	}
	if err := workload.IgnoreNotFound(err); err != nil {
		return err
	}
	procedure := release.Procedure{
		Kube: r.cluster.Kube, Rollout: r.rollout, PodSelector: podSelector,
		RestoreRoutes: r.restoreSubsets, Terminate: terminate, RemoveFinalizer: removeFinalizer,
	}
	var awaited string
	return wait.PollUntilContextCancel(ctx, releaseInterval, true, func(ctx context.Context) (bool, error) {
		result, err := procedure.Run(ctx)
		if apierrors.IsConflict(err) {
			return false, nil
		}
		if result.Phase == resourceplugin.PhaseRunning && result.Message != awaited {
			awaited = result.Message
			r.say("%s", awaited)
		}
		return result.Phase == resourceplugin.PhaseSuccessful, err
	})
}

// restoreSubsets keeps Istio's subsets from selecting on a label that the pods are about to lose. The rest of a
// router's state stays, because only the controller can run the routers.
func (r *releaser) restoreSubsets(ctx context.Context) error {
	istio := api.Routing(r.rollout.Rollout).Istio
	if istio == nil || istio.DestinationRule == nil {
		return nil
	}
	name := istio.DestinationRule.Name
	err := live.Edit(ctx, r.DynamicClient.Resource(istioutil.GetIstioDestinationRuleGVR()).Namespace(r.rollout.Namespace), name, metav1.UpdateOptions{}, func(rule *unstructured.Unstructured) error {
		if rule.GetAnnotations()[v1alpha1.ManagedByRolloutsKey] != r.rollout.Name {
			return nil
		}
		unstructured.RemoveNestedField(rule.Object, "metadata", "annotations", v1alpha1.ManagedByRolloutsKey)
		for _, subset := range live.NestedMaps(rule.Object, "spec", "subsets") {
			unstructured.RemoveNestedField(subset, "labels", v1alpha1.DefaultRolloutUniqueLabelKey)
		}
		return nil
	})
	// The rule may well exist under another API version, so the user is told. It must not block an emergency exit.
	if apierrors.IsNotFound(err) {
		r.missingRule = name
		return nil
	}
	return err
}

func (r *releaser) removeFinalizer(ctx context.Context) error {
	return workload.IgnoreNotFound(live.Edit(ctx, r.cluster.Rollouts(r.rollout.Namespace), r.rollout.Name, metav1.UpdateOptions{}, func(object *unstructured.Unstructured) error {
		if object.GetUID() == r.rollout.UID {
			r.noteOwed(object)
			object.SetFinalizers(release.WithoutFinalizer(object.GetFinalizers()))
		}
		return nil
	}))
}

func (r *releaser) reportRollout() {
	if !r.gone {
		r.say("rollout %q deleted", r.rollout.Name)
	}
	if r.missingRule != "" {
		r.warn(fmt.Sprintf("DestinationRule %q was not found in %s: if it exists, remove the label %s from its subsets",
			r.missingRule, istioutil.GetIstioDestinationRuleGVR().GroupVersion(), v1alpha1.DefaultRolloutUniqueLabelKey))
	}
	if canary := r.rollout.Spec.Strategy.Canary; canary != nil && canary.TrafficRouting != nil && r.rollout.Status.CurrentPodHash != r.rollout.Status.StableRS {
		r.warn("the traffic router may still have the weights and routes of the unfinished update: check them before removing the canary Service")
	}
}
