package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apiclient "github.com/argoproj/argo-rollouts/pkg/apiclient/rollout"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/info"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

// view is a snapshot in the form that upstream prints, where each group is presented as a ReplicaSet.
type view struct {
	*apiclient.RolloutInfo
	snapshot *live.Snapshot
	groups   map[types.UID]memberGroup
}

type memberGroup struct {
	*live.Group
	member *live.Member
}

func newView(s *live.Snapshot) view {
	groups := map[types.UID]memberGroup{}
	sets, pods := slices.Clone(s.ExperimentSets), slices.Clone(s.ExperimentPods)
	for _, m := range s.Members {
		for _, g := range m.Groups {
			uid := types.UID(strconv.Itoa(len(groups)))
			groups[uid] = memberGroup{g, m}
			sets = append(sets, groups[uid].asReplicaSet(s.Rollout, uid))
			for _, pod := range g.Pods {
				adopted := *pod.Pod
				adopted.OwnerReferences = []metav1.OwnerReference{{UID: uid}}
				pods = append(pods, &adopted)
			}
		}
	}

	shown := s.Rollout.Rollout.DeepCopy()
	shown.Spec.Replicas = live.DesiredReplicas(s.Rollout)
	current := s.Verdict()
	shown.Status.Phase, shown.Status.Message = current.Phase, current.Message
	v := view{info.NewRolloutInfo(shown, sets, pods, s.Experiments, s.Runs, nil), s, groups}
	v.ActualWeight = strconv.FormatInt(s.ActualWeight(), 10)
	for _, set := range v.ReplicaSets {
		groups[set.ObjectMeta.UID].annotate(set)
	}
	return v
}

func (g memberGroup) asReplicaSet(rollout *api.Rollout, uid types.UID) *appsv1.ReplicaSet {
	// Upstream tells the stable and the canary set by the hashes of the Rollout's status.
	hash := g.Hash
	switch hash {
	case g.member.Stable:
		hash = rollout.Status.StableRS
	case g.member.New:
		hash = rollout.Status.CurrentPodHash
	}
	size := int32(len(g.Pods))
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: g.Name, UID: uid, CreationTimestamp: g.Created,
			Labels:          map[string]string{v1alpha1.DefaultRolloutUniqueLabelKey: hash},
			Annotations:     map[string]string{annotations.RevisionAnnotation: strconv.FormatInt(g.Number, 10)},
			OwnerReferences: []metav1.OwnerReference{{UID: rollout.UID}},
		},
		Spec:   appsv1.ReplicaSetSpec{Replicas: &size},
		Status: appsv1.ReplicaSetStatus{Replicas: size, AvailableReplicas: g.Ready()},
	}
	for _, template := range g.Templates {
		spec := &set.Spec.Template.Spec
		spec.Containers, spec.InitContainers = append(spec.Containers, template.Spec.Containers...), append(spec.InitContainers, template.Spec.InitContainers...)
	}
	return set
}

// annotate puts a set's pods in the group's order, and adds a daemon pod's node, the unit of a pod that leads none,
// any role, and whether the pod reads copies of its configuration.
func (g memberGroup) annotate(set *apiclient.ReplicaSetInfo) {
	shown := map[string]*apiclient.PodInfo{}
	for _, pod := range set.Pods {
		shown[pod.ObjectMeta.Name] = pod
	}
	for i, pod := range g.Pods {
		row := shown[pod.Name]
		if g.member.PodPerNode {
			row.Ready += ",node:" + cmp.Or(pod.Spec.NodeName, "<none>")
		}
		if pod.Unit != pod.Name {
			row.Ready += ",unit:" + pod.Unit
		}
		if pod.Role != "" {
			row.Ready += ",role:" + pod.Role
		}
		if pod.Annotations[api.ConfigCopiesAnnotation] != "" {
			row.Ready += ",config:restored"
		}
		set.Pods[i] = row
	}
	// Several templates often have the same image.
	set.Images = slices.Compact(set.Images)
	if !g.member.ShowsPods {
		set.Icon, set.Status = " ", ""
	}
}

// summaryOfRoles is laid out like upstream's summary.
func summaryOfRoles(rollout *api.Rollout) string {
	stored := rollout.ApplicationStatus().Roles
	if stored == nil {
		return ""
	}
	const line = "%-17s%s\n"
	summary := "Roles:\n" + fmt.Sprintf(line, "  Leaders:", cmp.Or(strings.Join(stored.Leaders, ", "), "<none>"))
	if len(stored.Unknown) > 0 {
		summary += fmt.Sprintf(line, "  Unknown:", strings.Join(stored.Unknown, ", "))
	}
	return summary
}
