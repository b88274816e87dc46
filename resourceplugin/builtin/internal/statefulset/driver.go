// Package statefulset is the built-in plugin for StatefulSets. It holds a set with a partition above every
// pod, and moves pods by lowering it, or under a permit by pinning.
// Start reading at drive.go, strategy.go and plan.go.
package statefulset

import (
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// New returns the plugin.
func New(cluster *workload.Cluster) resourceplugin.ResourcePlugin {
	return workload.NewPlugin(cluster, driver{})
}

func (driver) Check(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (workload.Config, error) {
	templateKeys := []string{"volumeClaimTemplates", "serviceName", "podManagementPolicy", "persistentVolumeClaimRetentionPolicy", "ordinals"}
	if err := workload.CheckKind(input.Workload, "StatefulSet"); err != nil {
		return workload.Config{}, err
	}
	config, err := workload.ParseConfig(input.Config, append([]string{"maxUnavailable", "restore", "preflight", "prePull"}, templateKeys...)...)
	if err != nil {
		return config, err
	}
	for _, key := range templateKeys {
		if _, set := input.Config[key]; set && !input.Workload.FromTemplate {
			return config, fmt.Errorf("spec.resourcePlugin.config key %q is only for a StatefulSet made from spec.template: set it on StatefulSet %q instead", key, input.Workload.Name)
		}
	}
	if name := input.Workload.Name; input.Workload.FromTemplate && len(name) > longestName {
		return config, fmt.Errorf("the name %q is too long for a StatefulSet, whose pods could not be labelled: use at most %d characters", name, longestName)
	}
	if name := PreviewName(input.Workload.Name); config.SideBySide() && rollout.Spec.Strategy.BlueGreen != nil && len(name) > longestName {
		return config, fmt.Errorf("the preview set's name %q would be over %d characters: set config.blueGreen to inPlace, or use a StatefulSet with a shorter name", name, longestName)
	}
	if input.Workload.FromTemplate {
		err = workload.CheckReplicas("spec.replicas", rollout.Spec.Replicas)
	}
	if blueGreen := rollout.Spec.Strategy.BlueGreen; err == nil && blueGreen != nil && config.SideBySide() {
		err = workload.CheckReplicas("spec.strategy.blueGreen.previewReplicaCount", blueGreen.PreviewReplicaCount)
	}
	return config, err
}

// longestName leaves room for the revision hash in a 63-character label.
const longestName = 52

type driver struct{}

func (driver) Kind() watch.Kind[*appsv1.StatefulSet] { return watch.StatefulSets }

func (driver) Describe(set *appsv1.StatefulSet) workload.Facts {
	facts := workload.Facts{
		Selector: set.Spec.Selector, Template: &set.Spec.Template,
		Strategy: workload.Strategy{Type: string(set.Spec.UpdateStrategy.Type)},
		Hold:     closed.spec(set), ConflictingField: conflictingField,
		HoldState: func() workload.HoldState { return holdStateOf(set) },
		Replicas:  set.Spec.Replicas, GoverningService: set.Spec.ServiceName, HasClaims: len(set.Spec.VolumeClaimTemplates) > 0,
		MinReadySeconds: set.Spec.MinReadySeconds, StartsInOrder: set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		CurrentRevision: workload.HashOf(set.Status.CurrentRevision),
		UpdatePending:   set.Status.CurrentRevision != set.Status.UpdateRevision,
	}
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		facts.Strategy.RollingUpdate = &workload.RollingUpdate{Partition: rolling.Partition, MaxUnavailable: rolling.MaxUnavailable}
	}
	return facts
}

func conflictingField(declared workload.Strategy) string {
	switch {
	case declared.RollingUpdate != nil && declared.RollingUpdate.Partition != nil:
		return "spec.updateStrategy.rollingUpdate.partition"
	case lacksPartition(declared.Type):
		return "spec.updateStrategy.type: " + declared.Type
	}
	return ""
}

func (driver) Build(call *workload.Call) *appsv1.StatefulSet {
	spec, config := call.Rollout.Spec, call.Settings
	set := (&appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{
		Replicas:        spec.Replicas,
		Selector:        spec.Selector,
		Template:        spec.Template,
		MinReadySeconds: spec.MinReadySeconds,
		UpdateStrategy: appsv1.StatefulSetUpdateStrategy{
			Type:          appsv1.RollingUpdateStatefulSetStrategyType,
			RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(closedPartition))},
		},
		RevisionHistoryLimit:                 spec.RevisionHistoryLimit,
		VolumeClaimTemplates:                 config.VolumeClaimTemplates,
		ServiceName:                          config.ServiceName,
		PodManagementPolicy:                  config.PodManagementPolicy,
		PersistentVolumeClaimRetentionPolicy: config.ClaimRetentionPolicy,
		Ordinals:                             config.Ordinals,
	}}).DeepCopy()
	appsdefaults.SetObjectDefaults_StatefulSet(set)
	return set
}

func (driver) Revise(live, desired *appsv1.StatefulSet) (*appsv1.StatefulSet, error) {
	same := equality.Semantic.DeepEqual
	switch {
	case live.Spec.ServiceName != desired.Spec.ServiceName:
		return nil, fmt.Errorf(`"config.serviceName" has changed from %q`, live.Spec.ServiceName)
	case live.Spec.PodManagementPolicy != desired.Spec.PodManagementPolicy:
		return nil, fmt.Errorf(`"config.podManagementPolicy" has changed from %s`, live.Spec.PodManagementPolicy)
	case !same(claimContents(live), claimContents(desired)):
		return nil, errors.New(`"config.volumeClaimTemplates" has changed`)
	}
	revised := live.DeepCopy()
	revised.Spec = desired.Spec
	revised.Spec.VolumeClaimTemplates = live.Spec.VolumeClaimTemplates
	revised.Spec.UpdateStrategy = live.Spec.UpdateStrategy
	// A new template closes the partition in the same write, unless it is above every pod already. See HoldOneWay.
	exposesPods := strategyOf(live).Partition < int(*live.Spec.Replicas)
	if !same(desired.Spec.Template, live.Spec.Template) && exposesPods {
		revised.Spec.UpdateStrategy = desired.Spec.UpdateStrategy
		delete(revised.Annotations, api.OpenedAnnotation)
	}
	return revised, nil
}

// claimContents leaves out what the API server adds to a claim template.
func claimContents(set *appsv1.StatefulSet) []corev1.PersistentVolumeClaim {
	claims := make([]corev1.PersistentVolumeClaim, len(set.Spec.VolumeClaimTemplates))
	for i, claim := range set.Spec.VolumeClaimTemplates {
		claims[i] = corev1.PersistentVolumeClaim{ObjectMeta: claim.ObjectMeta, Spec: claim.Spec}
	}
	return claims
}
