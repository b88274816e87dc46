// Package daemonset is the built-in plugin for DaemonSets. It holds a set with OnDelete, moves a node forward
// by removing its pod, and moves it back by putting a pod of the stable revision in that pod's place.
// Start reading at drive.go, plan.go and swap.go.
package daemonset

import (
	"errors"
	"fmt"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/flowcontrol"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/prepull"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/restore"
)

// New returns the plugin.
func New(cluster *workload.Cluster) resourceplugin.ResourcePlugin {
	return workload.NewPlugin(cluster, driver{
		retries: flowcontrol.NewBackOff(time.Second, 30*time.Second), raceChecks: utilcache.NewExpiring(), races: utilcache.NewExpiring(),
	})
}

func (driver) Check(_ *v1alpha1.Rollout, input resourceplugin.ResourceContext) (workload.Config, error) {
	if err := workload.CheckKind(input.Workload, "DaemonSet"); err != nil {
		return workload.Config{}, err
	}
	config, err := workload.ParseConfig(input.Config, "canaryNodeSelector", "gateAbortedPods", "restore", "preflight", "prePull")
	if err != nil {
		return config, err
	}
	if _, err := labels.ValidatedSelectorFromSet(config.CanaryNodeSelector); err != nil {
		return config, fmt.Errorf("spec.resourcePlugin.config.canaryNodeSelector must map node labels to values: %w", err)
	}
	if config.SideBySide() {
		return config, errors.New(`spec.resourcePlugin.config.blueGreen is "sideBySide", but a node cannot run both revisions of a DaemonSet: use "inPlace"`)
	}
	return config, nil
}

type driver struct {
	// retries slows down a node on which the DaemonSet controller keeps winning the race to replace a pod.
	retries *flowcontrol.Backoff
	// raceChecks has a raceCheck by the UID of each gated pod. Losing it only costs another twin.
	raceChecks *utilcache.Expiring
	// races has the latest *race by nodeKey.
	races *utilcache.Expiring
}

func (driver) Kind() watch.Kind[*appsv1.DaemonSet] { return watch.DaemonSets }

func (driver) Describe(set *appsv1.DaemonSet) workload.Facts {
	facts := workload.Facts{
		Selector: set.Spec.Selector, Template: &set.Spec.Template, MinReadySeconds: set.Spec.MinReadySeconds, PodPerNode: true,
		Strategy: workload.Strategy{Type: string(set.Spec.UpdateStrategy.Type)},
		ConflictingField: func(declared workload.Strategy) string {
			if declared.Type == string(appsv1.RollingUpdateDaemonSetStrategyType) {
				return "spec.updateStrategy.type"
			}
			return ""
		},
	}
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		facts.Strategy.RollingUpdate = &workload.RollingUpdate{MaxUnavailable: rolling.MaxUnavailable, MaxSurge: rolling.MaxSurge}
	}
	// The rollingUpdate block is tolerated beside OnDelete, and gives the default budget.
	facts.Hold = workload.Strategy{Type: string(appsv1.OnDeleteDaemonSetStrategyType), RollingUpdate: facts.Strategy.RollingUpdate}
	facts.HoldState = func() workload.HoldState {
		if set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
			return workload.HoldUndone
		}
		return workload.HoldIntact
	}
	return facts
}

func (driver) Build(call *workload.Call) *appsv1.DaemonSet {
	spec := call.Rollout.Spec
	set := (&appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{
		Selector:             spec.Selector,
		Template:             spec.Template,
		MinReadySeconds:      spec.MinReadySeconds,
		RevisionHistoryLimit: spec.RevisionHistoryLimit,
		UpdateStrategy:       appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType},
	}}).DeepCopy()
	appsdefaults.SetObjectDefaults_DaemonSet(set)
	return set
}

func (driver) Revise(live, desired *appsv1.DaemonSet) (*appsv1.DaemonSet, error) {
	revised := live.DeepCopy()
	revised.Spec = desired.Spec
	return revised, nil
}

func (d driver) RemoveExtras(call *workload.Call) error {
	return errors.Join(prepull.Remove(call, "DaemonSet"), restore.Release(call, d))
}

func (driver) RemovePullPods(call *workload.Call) error { return prepull.Remove(call, "DaemonSet") }
