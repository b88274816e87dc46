// Package release undoes what a Rollout has done to a workload and the objects around it. The controller
// releases a workload when its Rollout is deleted or names another one, and the CLI does when asked to.
package release

import (
	"context"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/services"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Procedure is one release. Its functions are the steps that the controller and the CLI do by different means.
type Procedure struct {
	Kube    kubernetes.Interface
	Rollout *api.Rollout
	// PodSelector matches the workload's pods. PodTimeout, if set, limits the time that one Run spends on them.
	PodSelector string
	PodTimeout  time.Duration

	// RestoreRoutes stops the traffic router from telling the revisions apart.
	RestoreRoutes func(context.Context) error
	// Terminate calls the plugin's Terminate.
	Terminate func(context.Context) (resourceplugin.ResourceResult, error)
	// RemoveFinalizer is nil if the Rollout keeps its finalizer.
	RemoveFinalizer func(context.Context) error
}

// Run does the steps in order, as far as it can without waiting, and returns the plugin's result if it got that
// far. The release is over once that is Successful and there is no error. Until then, call Run again.
//
// Services and routes come first, because they select on labels and on preview pods that the later steps remove.
// The finalizer comes last, so that an interrupted release leaves a Rollout to resume from.
func (p Procedure) Run(ctx context.Context) (resourceplugin.ResourceResult, error) {
	for _, restore := range []func(context.Context) error{p.restoreServices, p.RestoreRoutes, p.restorePods} {
		if err := restore(ctx); err != nil {
			return resourceplugin.ResourceResult{}, err
		}
	}
	result, err := p.Terminate(ctx)
	if err != nil || result.Phase != resourceplugin.PhaseSuccessful || p.RemoveFinalizer == nil {
		return result, err
	}
	return result, p.RemoveFinalizer(ctx)
}

func (p Procedure) restoreServices(ctx context.Context) error {
	return services.RestoreAll(ctx, p.Kube, p.Rollout.Namespace, p.Rollout.Name)
}

func (p Procedure) restorePods(ctx context.Context) error {
	ctx, cancel := watchtools.ContextWithOptionalTimeout(ctx, p.PodTimeout)
	defer cancel()
	return podlabels.Restore(ctx, p.Kube, p.Rollout.Namespace, p.Rollout.Name, p.PodSelector)
}

// WithoutFinalizer returns a copy of a Rollout's finalizers, less ours.
func WithoutFinalizer(finalizers []string) []string {
	return slices.DeleteFunc(slices.Clone(finalizers), func(name string) bool { return name == api.Finalizer })
}
