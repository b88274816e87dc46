package toolkit_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/toolkit"
)

// A plugin for a kind that replaces nothing while spec.paused is true, and makes a missing shard from spec.pinnedRevision.
// A shard is a primary pod that owns its replicas.
func ExampleNew() {
	type shardSet struct {
		Spec struct {
			Shards, ShardSize int32
		}
		Status struct {
			TemplateRevision, PinnedRevision string
		}
	}
	shardSets := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "shardsets"}
	resourceplugin.Serve(toolkit.New(toolkit.Kind{
		APIVersion: "example.com/v1", Kind: "ShardSet", Resource: shardSets.Resource,
		HoldField: "/spec/paused", HoldValue: "true",
		Templates:     []string{"/spec/template"},
		RevisionLabel: "example.com/revision", UnitLabel: "example.com/shard",
		Order: toolkit.Numbered,
		Read: func(w *toolkit.Workload) (toolkit.Facts, error) {
			var set shardSet
			err := w.Decode(&set)
			return toolkit.Facts{
				Total: set.Spec.Shards, Revision: set.Status.TemplateRevision, Current: set.Status.PinnedRevision,
				Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"example.com/set": w.Object.GetName(), "example.com/role": "primary"}},
				AllPods:  &metav1.LabelSelector{MatchLabels: map[string]string{"example.com/set": w.Object.GetName()}},
				Size:     func(*corev1.Pod) int { return int(set.Spec.ShardSize) },
			}, err
		},
		BringBack: func(w *toolkit.Workload, revision, _ string) error {
			var set shardSet
			if err := w.Decode(&set); err != nil || set.Status.PinnedRevision == revision {
				return err
			}
			pin := fmt.Appendf(nil, `{"spec":{"pinnedRevision":%q}}`, revision)
			sets := w.Dynamic.Resource(shardSets).Namespace(w.Object.GetNamespace())
			if _, err := sets.Patch(w.Ctx, w.Object.GetName(), types.MergePatchType, pin, metav1.PatchOptions{}); err != nil {
				return err
			}
			return toolkit.Wait("the ShardSet controller to see revision " + revision)
		},
	}))
}

// Init says what is wrong with a Kind before any workload is touched.
func ExampleKind() {
	kind := toolkit.Kind{
		APIVersion: "example.com/v1", Kind: "ShardSet", Resource: "shardsets",
		HoldField: "/spec/strategy/type", HoldValue: "OnDelete",
		Templates: []string{"/spec/template"}, RevisionLabel: "example.com/revision",
		Read:      func(*toolkit.Workload) (toolkit.Facts, error) { return toolkit.Facts{}, nil },
		BringBack: func(*toolkit.Workload, string, string) error { return nil },
	}
	fmt.Println(toolkit.New(kind).Init())
	// Output:
	// the toolkit.Kind is wrong: the HoldValue OnDelete is not the JSON of a whole number, a boolean or a plain string, such as true or "OnDelete" with its quotes
}

func ExampleWorkload_Decode() {
	workload := toolkit.Workload{Object: &unstructured.Unstructured{Object: map[string]any{
		"spec": map[string]any{"shards": int64(3), "paused": true},
	}}}
	var set struct {
		Spec struct {
			Shards int32 `json:"shards"`
		} `json:"spec"`
	}
	err := workload.Decode(&set)
	fmt.Println(set.Spec.Shards, err)
	// Output: 3 <nil>
}
