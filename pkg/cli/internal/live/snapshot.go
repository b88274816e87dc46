package live

import (
	"cmp"
	"context"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/kubectl/pkg/util/podutils"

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
	s := &Snapshot{}
	if s.Rollout, err = api.FromUnstructured(object); err != nil {
		return nil, err
	}
	if IsOrdinary(s.Rollout) {
		s.Members = []*Member{{Workload: object}}
		err = r.readOrdinary(ctx, s.Rollout, s.Members[0])
	} else {
		s.Members, err = r.readMembers(ctx, s.Rollout, r.readRevisions, r.readPods)
	}
	if err != nil {
		return nil, err
	}
	for _, m := range s.Members {
		m.sort()
	}
	return s, r.readAnalysis(ctx, s)
}

// readMembers reads the workloads of a plugin Rollout, and then each part for those that exist. The commands read only
// the parts that they need, so that they need no other right.
func (r *Reader) readMembers(ctx context.Context, rollout *api.Rollout, parts ...func(context.Context, *api.Rollout, *Member) error) ([]*Member, error) {
	targets, err := r.Targets(rollout)
	if err != nil {
		return nil, err
	}
	members := make([]*Member, len(targets))
	for i, t := range targets {
		m := &Member{Target: t, Stable: rollout.Status.StableRS, New: rollout.Status.CurrentPodHash}
		members[i] = m
		if t.Unreadable == nil {
			if m.Workload, err = r.find(ctx, t.Resource, t.Name); err != nil {
				return nil, err
			}
		}
		if m.Workload != nil {
			m.Templates = templatesIn(m.Workload.Object, defaultTemplatePath)
		}
		for _, readPart := range parts {
			if err := readPart(ctx, rollout, m); err != nil {
				return nil, err
			}
		}
	}
	return members, nil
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
	return Pod{Pod: pod, Unit: pod.Name, Ready: pod.DeletionTimestamp == nil && podutils.IsPodReady(pod)}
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
