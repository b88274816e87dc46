package dashboard

// This file gathers the facts of a Rollout's page. Only the Rollout itself must be readable: any other part that the
// user may not see is left out, with the reason.

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/dashboard/view"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

// rolloutFollower keeps one page up to date.
type rolloutFollower struct {
	*Cluster
	target           types.NamespacedName
	reader, allNodes *live.Reader

	pods, zones, budgets, analyses, events part
}

func (c *Cluster) followRollout(target types.NamespacedName) look[view.Detail] {
	return (&rolloutFollower{Cluster: c, target: target}).look
}

func (f *rolloutFollower) look(ctx context.Context) (view.Detail, error) {
	if f.reader == nil {
		f.reader, f.allNodes = f.client.Watcher(ctx, f.target.Namespace), f.client.Watcher(ctx, "")
	}
	objects, err := live.List[unstructured.Unstructured](ctx, f.reader, live.Query{Resource: v1alpha1.RolloutGVR, Name: f.target.Name})
	if err != nil {
		return view.Detail{}, err
	}
	if len(objects) == 0 {
		return view.Detail{}, &view.Problem{Kind: view.Missing,
			Message: fmt.Sprintf("Namespace %s has no Rollout named %s. If one is created, it appears here.", f.target.Namespace, f.target.Name)}
	}
	snapshot := attempt(&f.pods, func() (*live.Snapshot, error) { return f.reader.Snapshot(ctx, f.target.Name) })
	if snapshot == nil {
		snapshot = &live.Snapshot{}
		if snapshot.Rollout, err = api.FromUnstructured(objects[0]); err != nil {
			return view.Detail{}, err
		}
	}

	facts := factsOf(snapshot)
	facts.Runs = listPart[v1alpha1.AnalysisRun](ctx, &f.analyses, f.reader, v1alpha1.AnalysisRunGVR)
	facts.Budgets = listPart[policyv1.PodDisruptionBudget](ctx, &f.budgets, f.reader, policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"))
	facts.Events = listPart[corev1.Event](ctx, &f.events, f.reader, corev1.SchemeGroupVersion.WithResource("events"))
	facts.Zones = map[string]string{}
	for _, node := range listPart[metav1.PartialObjectMetadata](ctx, &f.zones, f.allNodes, corev1.SchemeGroupVersion.WithResource("nodes")) {
		facts.Zones[node.Name] = node.Labels[corev1.LabelTopologyZone]
	}
	facts.Gaps = view.Gaps{Pods: cmp.Or(f.pods.gap, facts.Gaps.Pods), Zones: f.zones.gap, Budgets: f.budgets.gap, Analyses: f.analyses.gap, Events: f.events.gap}
	return facts.Detail(), nil
}

// part remembers why something could not be read, so that the API server is not asked again at every look.
type part struct {
	gap     string
	retryAt time.Time
}

const partRetryDelay = 5 * time.Second

func attempt[T any](p *part, read func() (T, error)) (none T) {
	if time.Now().Before(p.retryAt) {
		return none
	}
	result, err := read()
	if err != nil {
		*p = part{explain(err).Message, time.Now().Add(partRetryDelay)}
		return none
	}
	*p = part{}
	return result
}

func listPart[T any](ctx context.Context, p *part, reader *live.Reader, resource schema.GroupVersionResource) []*T {
	return attempt(p, func() ([]*T, error) { return live.List[T](ctx, reader, live.Query{Resource: resource}) })
}
