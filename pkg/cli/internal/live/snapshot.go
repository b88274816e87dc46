package live

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

var (
	pods                = corev1.SchemeGroupVersion.WithResource("pods")
	replicaSets         = appsv1.SchemeGroupVersion.WithResource("replicasets")
	controllerRevisions = appsv1.SchemeGroupVersion.WithResource("controllerrevisions")
)

// Snapshot reads a Rollout of either kind.
func (r *Reader) Snapshot(ctx context.Context, name string) (*Snapshot, error) {
	object, err := r.find(ctx, v1alpha1.RolloutGVR, name)
	if err != nil {
		return nil, err
	}
	if object == nil {
		return nil, apierrors.NewNotFound(v1alpha1.RolloutGVR.GroupResource(), name)
	}
	rollout, err := api.FromUnstructured(object)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Rollout: rollout, Members: []*Member{{Workload: object}}}
	if IsOrdinary(rollout) {
		err = r.readOrdinary(ctx, rollout, s.Members[0])
	} else {
		s.Members, err = r.Members(ctx, rollout)
	}
	if err != nil {
		return nil, err
	}
	return s, r.readAnalysis(ctx, s)
}

// Members reads the workloads of a plugin Rollout, which need not have been applied, with their revisions and pods.
func (r *Reader) Members(ctx context.Context, rollout *api.Rollout) ([]*Member, error) {
	return r.readMembers(ctx, rollout, r.readRevisions, r.readPods)
}

// part reads some of what a Member has. The commands read only the parts that they need, so that they need no other right.
type part func(context.Context, *Member) error

// readMembers reads the workloads of a plugin Rollout.
func (r *Reader) readMembers(ctx context.Context, rollout *api.Rollout, parts ...part) ([]*Member, error) {
	targets, err := r.Targets(rollout)
	if err != nil {
		return nil, err
	}
	members := make([]*Member, len(targets))
	for i, t := range targets {
		if members[i], err = r.readMember(ctx, ViewOf(rollout, t.Name), t, parts...); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// Member reads one workload with its revisions and pods. The view is what ViewOf gives for it.
func (r *Reader) Member(ctx context.Context, view *api.Rollout, t Target) (*Member, error) {
	return r.readMember(ctx, view, t, r.readRevisions, r.readPods)
}

func (r *Reader) readMember(ctx context.Context, view *api.Rollout, t Target, parts ...part) (_ *Member, err error) {
	m := &Member{Target: t, View: view, Stable: view.Status.StableRS, New: view.Status.CurrentPodHash}
	m.NotAdopted = IsList(view) && view.PluginStatus.WorkloadUID == ""
	if t.Unreadable == nil {
		if m.Workload, err = r.find(ctx, t.Resource, t.Name); err != nil {
			return nil, err
		}
	}
	if m.Workload != nil {
		m.Templates = templatesIn(m.Workload.Object, m.templatePaths())
	}
	for _, readPart := range parts {
		if err := readPart(ctx, m); err != nil {
			return nil, err
		}
	}
	m.sort()
	return m, nil
}

// ViewOf returns the Rollout as it would be if it had only the named workload.
func ViewOf(rollout *api.Rollout, name string) *api.Rollout {
	if !IsList(rollout) && len(rollout.PluginStatus.Members) == 0 {
		return rollout
	}
	member := rollout.Member(name)
	view := rollout.SeenBy(member)
	if len(rollout.PluginStatus.Members) > 0 || member.UID == "" {
		view.Status.WorkloadObservedGeneration = strconv.FormatInt(member.ObservedGeneration, 10)
	}
	return view
}

func (r *Reader) readAnalysis(ctx context.Context, s *Snapshot) (err error) {
	if s.Runs, err = List[v1alpha1.AnalysisRun](ctx, r, Query{Resource: v1alpha1.AnalysisRunGVR}); err != nil {
		return err
	}
	if s.Experiments, err = List[v1alpha1.Experiment](ctx, r, Query{Resource: v1alpha1.ExperimentGVR}); err != nil || len(s.Experiments) == 0 {
		return err
	}
	hashed := Query{Resource: replicaSets, Labels: v1alpha1.DefaultRolloutUniqueLabelKey}
	if s.ExperimentSets, err = List[appsv1.ReplicaSet](ctx, r, hashed); err != nil {
		return err
	}
	hashed.Resource = pods
	s.ExperimentPods, err = List[corev1.Pod](ctx, r, hashed)
	return err
}

func newPod(pod *corev1.Pod) Pod {
	return Pod{Pod: pod, Unit: pod.Name, Ready: api.TakesTraffic(pod)}
}

func (m *Member) sort() {
	slices.SortFunc(m.Groups, func(a, b *Group) int { return cmp.Or(cmp.Compare(b.Number, a.Number), cmp.Compare(a.Name, b.Name)) })
	for _, g := range m.Groups {
		slices.SortFunc(g.Pods, func(a, b Pod) int {
			if m.PodPerNode && a.Spec.NodeName != b.Spec.NodeName {
				return cmp.Compare(a.Spec.NodeName, b.Spec.NodeName)
			}
			return cmp.Or(compareNames(a.Unit, b.Unit), compareNames(a.Name, b.Name))
		})
	}
}

// compareNames puts the shorter first, so that db-2 comes before db-10.
func compareNames(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
