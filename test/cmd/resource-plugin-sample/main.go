// Command resource-plugin-sample is a resource plugin for a workload that has no pods. The workload is a
// ConfigMap, and its units are the ConfigMaps labelled as following it: the plugin copies the data to
// them, one by one. docs/writing-a-plugin.md explains it.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

func main() {
	resourceplugin.Serve(&plugin{})
}

type plugin struct {
	client typedcorev1.CoreV1Interface
}

// Init connects to the cluster that the controller uses.
func (p *plugin) Init() error {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return err
	}
	config.QPS, config.Burst = 100, 200 // one client serves every Rollout
	p.client, err = typedcorev1.NewForConfig(config)
	return err
}

// Run reads the workload afresh, takes at most one step and reports.
func (p *plugin) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	ctx, name := context.Background(), input.Workload.Name
	if input.Workload.APIVersion != "v1" || input.Workload.Kind != "ConfigMap" {
		return resourceplugin.ResourceResult{Invalid: "this plugin needs a workloadRef with apiVersion v1 and kind ConfigMap"}, nil
	}
	result := resourceplugin.ResourceResult{
		Phase: resourceplugin.PhaseSuccessful,
		Watches: []resourceplugin.Watch{
			{APIVersion: "v1", Kind: "ConfigMap", Name: name},
			{APIVersion: "v1", Kind: "ConfigMap", Selector: followsLabel + "=" + name},
		},
	}
	workload, err := load(ctx, p.client.ConfigMaps(rollout.Namespace), name)
	if apierrors.IsNotFound(err) {
		result.Invalid = fmt.Sprintf("ConfigMap %q does not exist: create it", name)
		return result, nil
	} else if err != nil {
		return result, err
	}

	result.Workload = workload.state(rollout.Status.StableRS)
	switch goal := input.Goal; {
	case goal == nil: // Nothing but this plugin moves a unit, so there is no hold to set.
	case !goal.Fits(result.Workload):
		result.Phase, result.Message = resourceplugin.PhaseRunning, "the workload has just changed"
	default:
		result.Phase, result.Message, err = step(ctx, workload, *goal, result.Workload)
		result.Workload = workload.state(rollout.Status.StableRS)
	}
	return result, err
}

// step moves the first unit that is on the wrong revision. The first NewUnits belong on the new one.
func step(ctx context.Context, workload *workload, goal resourceplugin.Goal, state resourceplugin.WorkloadState) (resourceplugin.Phase, string, error) {
	// The way back is saved in the cluster before any unit moves.
	if err := workload.save(ctx, goal.StableRevision); err != nil {
		return resourceplugin.PhaseError, "", err
	}
	phase, message := resourceplugin.PhaseSuccessful, ""
	for i := range workload.units {
		unit, want := &workload.units[i], goal.StableRevision
		if i < int(goal.NewUnits) {
			want = goal.NewRevision
		}
		group, origin := state.Group(revisionOf(unit)), workload.find(want)
		switch {
		case group.Revision == want:
		case origin == nil:
			return resourceplugin.PhaseFailed, fmt.Sprintf("no ConfigMap holds revision %s any more", want), nil
		case goal.Paused:
			return resourceplugin.PhaseRunning, "paused before " + unit.Name, nil
		case group.Ready == 1 && slices.Contains(goal.Serving, group.Name):
			phase, message = resourceplugin.PhaseRunning, "waiting for the traffic to leave "+unit.Name
		default:
			log.Printf("moving %s/%s to revision %s", unit.Namespace, unit.Name, want)
			unit.Data, unit.BinaryData = origin.Data, origin.BinaryData
			_, err := workload.client.Update(ctx, unit, metav1.UpdateOptions{})
			return resourceplugin.PhaseRunning, "updating " + unit.Name, err
		}
	}
	return phase, message, nil
}

// Abort is Run: its goal already asks for every unit on the stable revision.
func (p *plugin) Abort(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return p.Run(rollout, input)
}

// Terminate removes the saved copies. The user's ConfigMaps stay as they are.
func (p *plugin) Terminate(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	err := p.client.ConfigMaps(rollout.Namespace).DeleteCollection(context.Background(), metav1.DeleteOptions{},
		metav1.ListOptions{LabelSelector: savedFromLabel + "=" + input.Workload.Name})
	if apierrors.IsBadRequest(err) { // No label can hold this name, so nothing was ever saved.
		err = nil
	}
	return resourceplugin.ResourceResult{Phase: resourceplugin.PhaseSuccessful}, err
}
