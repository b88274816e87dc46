package observe

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// workloadWithoutReport stands in for a plugin that gives no report. The status remembers the labels of the groups
// that may have traffic, so their ready pods can be counted without it. None counts as available, so traffic moves
// only to get away from a side that fails.
func (o Observer) workloadWithoutReport(ctx context.Context, rollout *api.Rollout, claim *api.Claim) (resourceplugin.WorkloadState, error) {
	workload, traffic := resourceplugin.WorkloadState{Total: rollout.PluginStatus.DesiredReplicas}, rollout.PluginStatus.Traffic
	if claim == nil || traffic == nil || len(traffic.Groups) == 0 {
		return workload, nil
	}
	pods, err := o.Source.Kube.CoreV1().Pods(rollout.Namespace).List(ctx, metav1.ListOptions{LabelSelector: rollout.Status.Selector})
	if err != nil {
		return workload, fmt.Errorf("listing pods: %w", err)
	}
	var groups []resourceplugin.Group
	var ready int32
	for _, known := range traffic.Groups {
		group := resourceplugin.Group{Name: known.Name, Revision: known.Revision, Labels: known.Labels, Temporary: known.Temporary}
		for _, pod := range pods.Items {
			if api.TakesTraffic(&pod) && labels.SelectorFromValidatedSet(known.Labels).Matches(labels.Set(pod.Labels)) {
				group.Units, group.Ready = append(group.Units, pod.Name), group.Ready+1
			}
		}
		groups, ready, workload.SideBySide = append(groups, group), ready+group.Ready, workload.SideBySide || known.Temporary
	}
	// With no ready pod anywhere, there is nowhere better for the traffic to go.
	if ready > 0 {
		workload.Groups = groups
	}
	return workload, nil
}
