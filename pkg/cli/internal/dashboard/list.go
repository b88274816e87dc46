package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/dashboard/view"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

// listFollower keeps one page's list up to date.
type listFollower struct {
	*Cluster
	reader *live.Reader
	note   string
	// rows are by the watch's own object, which is replaced when the Rollout changes.
	rows map[*unstructured.Unstructured]view.Summary
}

func (c *Cluster) followList() look[view.List] { return (&listFollower{Cluster: c}).look }

func (f *listFollower) look(ctx context.Context) (view.List, error) {
	objects, err := f.rollouts(ctx)
	if apierrors.IsNotFound(err) {
		err = &view.Problem{Kind: view.Missing, Message: "This cluster has no Rollout kind. Install the controller, or choose another --context."}
	}
	list, rows := view.List{Note: f.note}, map[*unstructured.Unstructured]view.Summary{}
	for _, object := range objects {
		row, known := f.rows[object]
		if !known {
			row = rowOf(object)
		}
		rows[object], list.Rollouts = row, append(list.Rollouts, row)
	}
	f.rows = rows
	slices.SortFunc(list.Rollouts, func(a, b view.Summary) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return list, err
}

// rollouts are those of the whole cluster, or else of the user's namespace.
func (f *listFollower) rollouts(ctx context.Context) ([]*unstructured.Unstructured, error) {
	query := live.Query{Resource: v1alpha1.RolloutGVR}
	if f.reader == nil && !f.narrowed {
		everywhere := f.client.Watcher(ctx, "")
		if objects, err := live.List[unstructured.Unstructured](ctx, everywhere, query); !apierrors.IsForbidden(err) {
			f.reader = everywhere
			return objects, err
		}
		f.note = fmt.Sprintf("You may not list Rollouts across the cluster, so these are of namespace %s. For another, use --namespace.", f.namespace)
	}
	if f.reader == nil {
		f.reader = f.client.Watcher(ctx, f.namespace)
		f.note = cmp.Or(f.note, fmt.Sprintf("The dashboard was started with --namespace, so these are of namespace %s.", f.namespace))
	}
	return live.List[unstructured.Unstructured](ctx, f.reader, query)
}

// rowOf has a row even for a Rollout that cannot be decoded, which must not take the others with it.
func rowOf(object *unstructured.Unstructured) view.Summary {
	rollout, err := api.FromUnstructured(object)
	if err != nil {
		return view.Summary{Namespace: object.GetNamespace(), Name: object.GetName(), Situation: view.Situation{
			State: view.Degraded, NeedsPerson: true, Waiting: "It cannot be read: " + err.Error(), Advice: "correct it"}}
	}
	return factsOf(&live.Snapshot{Rollout: rollout}).Summary()
}
