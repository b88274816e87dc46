package commands

import (
	"cmp"
	"slices"
	"strconv"

	apiclient "github.com/argoproj/argo-rollouts/pkg/apiclient/rollout"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/info"
	"github.com/argoproj/argo-rollouts/utils/annotations"
	"github.com/argoproj/argo-rollouts/utils/weightutil"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// group is the pods of one revision, or of a preview set.
type group struct {
	name, kind, hash string
	created          metav1.Time
	template         corev1.PodTemplateSpec
	pods             []*corev1.Pod
	preview          bool
}

// view is a snapshot in the form that upstream prints, where each group is presented as a ReplicaSet.
type view struct {
	*apiclient.RolloutInfo
	snapshot *snapshot
	groups   map[types.UID]*group
}

func newView(s *snapshot) view {
	groups := s.groups()
	sets, pods := slices.Clone(s.experimentSets), slices.Clone(s.experimentPods)
	for uid, g := range groups {
		sets = append(sets, g.asReplicaSet(s.rollout, uid))
		for _, pod := range g.pods {
			adopted := *pod
			adopted.OwnerReferences = []metav1.OwnerReference{{UID: uid}}
			pods = append(pods, &adopted)
		}
	}

	shown := s.rollout.Rollout.DeepCopy()
	shown.Spec.Replicas = desiredReplicas(s.rollout)
	current := judge(s.rollout, s.target, s.workload)
	shown.Status.Phase, shown.Status.Message = current.phase, current.message
	v := view{info.NewRolloutInfo(shown, sets, pods, s.experiments, s.runs, nil), s, groups}
	v.ActualWeight = strconv.FormatInt(actualWeight(s.rollout, groups), 10)
	for _, set := range v.ReplicaSets {
		v.annotate(set)
	}
	return v
}

// groups has an entry for every numbered revision, and for any other that has pods.
func (s *snapshot) groups() map[types.UID]*group {
	groups := map[types.UID]*group{}
	ofRevision := func(hash string) *group {
		if groups[types.UID(hash)] == nil {
			g := &group{name: hash, kind: "Revision", hash: hash}
			if stored := s.history.Stored(hash); stored != nil {
				g.name, g.kind, g.created, g.template = s.target.name+"-"+hash, "ControllerRevision", stored.CreationTimestamp, *s.history.Template(hash)
			}
			groups[types.UID(hash)] = g
		}
		return groups[types.UID(hash)]
	}
	for _, numbered := range s.rollout.PluginStatus.Revisions {
		kept := s.history.Stored(numbered.Hash) != nil
		if kept || numbered.Hash == s.rollout.Status.StableRS || numbered.Hash == s.rollout.Status.CurrentPodHash {
			ofRevision(numbered.Hash)
		}
	}
	for _, set := range s.previews {
		if hash := set.Annotations[api.RevisionAnnotation]; hash != "" && set.Name != s.target.name {
			groups[set.UID] = &group{name: set.Name, kind: s.target.kind, hash: hash, created: set.CreationTimestamp, template: set.Spec.Template, preview: true}
		}
	}
	for _, pod := range s.pods {
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner == nil {
			continue
		}
		g := groups[owner.UID]
		if owner.UID == s.workload.GetUID() {
			g = ofRevision(workload.HashOf(pod.Labels[appsv1.ControllerRevisionHashLabelKey]))
		}
		if g != nil {
			g.pods = append(g.pods, pod)
		}
	}
	return groups
}

func (g *group) ready() (count int32) {
	for _, pod := range g.pods {
		if isReady(pod) {
			count++
		}
	}
	return count
}

func isReady(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && podutils.IsPodReady(pod) }

func (g *group) asReplicaSet(rollout *api.Rollout, uid types.UID) *appsv1.ReplicaSet {
	size := int32(len(g.pods))
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: g.name, UID: uid, CreationTimestamp: g.created,
			Labels:          map[string]string{v1alpha1.DefaultRolloutUniqueLabelKey: g.hash},
			Annotations:     map[string]string{annotations.RevisionAnnotation: strconv.FormatInt(rollout.PluginStatus.RevisionNumber(g.hash), 10)},
			OwnerReferences: []metav1.OwnerReference{{UID: rollout.UID}},
		},
		Spec:   appsv1.ReplicaSetSpec{Replicas: &size, Template: g.template},
		Status: appsv1.ReplicaSetStatus{Replicas: size, AvailableReplicas: g.ready()},
	}
}

// annotate puts a set's pods in the order that suits their kind, and adds a daemon pod's node and any role.
func (v view) annotate(set *apiclient.ReplicaSetInfo) {
	g := v.groups[set.ObjectMeta.UID]
	nodes := map[string]string{}
	if v.snapshot.target.podPerNode {
		for _, pod := range g.pods {
			nodes[pod.Name] = cmp.Or(pod.Spec.NodeName, "<none>")
		}
	}
	roles := v.snapshot.rolesIn(g)
	for _, pod := range set.Pods {
		if node := nodes[pod.ObjectMeta.Name]; node != "" {
			pod.Ready += ",node:" + node
		}
		if role := roles[pod.ObjectMeta.Name]; role != "" {
			pod.Ready += ",role:" + role
		}
	}
	slices.SortFunc(set.Pods, func(a, b *apiclient.PodInfo) int {
		first, second := a.ObjectMeta.Name, b.ObjectMeta.Name
		// Shorter first, so that db-2 comes before db-10.
		return cmp.Or(cmp.Compare(nodes[first], nodes[second]), cmp.Compare(len(first), len(second)), cmp.Compare(first, second))
	})
	if !v.snapshot.target.builtIn {
		set.Icon, set.Status = " ", ""
	}
}

// actualWeight is the router's weight, or else the new revision's share of what is ready. Unlike upstream's, it
// is not full merely because the steps are over: pods may still be waiting their turn.
func actualWeight(rollout *api.Rollout, groups map[types.UID]*group) int64 {
	status, full := rollout.Status, int64(weightutil.MaxTrafficWeight(rollout.Rollout))
	switch {
	case status.CurrentPodHash == "":
		return 0
	case status.CurrentPodHash == status.StableRS:
		return full
	case status.Canary.Weights != nil:
		return int64(status.Canary.Weights.Canary.Weight)
	}
	var updated, total int32
	for _, g := range groups {
		total += g.ready()
		if g.hash == status.CurrentPodHash {
			updated += g.ready()
		}
	}
	if total == 0 && status.ReadyReplicas > 0 {
		// The units are not pods that we can read.
		updated, total = status.UpdatedReplicas, status.Replicas
	}
	return full * int64(updated) / int64(max(total, 1))
}
