package store_test

import (
	"errors"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/store"
)

func adopted(version string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout",
		"metadata": map[string]any{"name": "db", "uid": "1", "resourceVersion": version},
		"spec":     map[string]any{"resourcePlugin": map[string]any{"name": "statefulset"}},
		"status":   map[string]any{"stableRS": "v1"},
	}}
}

func TestTheFirstPassHasEveryWriteOfAnEarlierProcess(t *testing.T) {
	for name, c := range map[string]struct {
		cached  string
		listErr error
		reads   int
	}{
		"the cache is current": {cached: "8"},
		"the cache is behind":  {cached: "7", reads: 1},
		"the list fails":       {cached: "8", listErr: errors.New("refused"), reads: 1},
	} {
		t.Run(name, func(t *testing.T) {
			rollouts, lists := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme(), adopted("8")), metadatafake.NewSimpleMetadataClient(runtime.NewScheme())
			lists.PrependReactor("list", "rollouts", func(clienttesting.Action) (bool, runtime.Object, error) {
				if c.listErr != nil {
					return true, nil, c.listErr
				}
				listed := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: "1", ResourceVersion: "8"}}
				return true, &metav1.List{Items: []runtime.RawExtension{{Object: listed}}}, nil
			})
			stored := &store.Store{Client: rollouts.Resource(v1alpha1.RolloutGVR), Census: &store.Census{Client: lists.Resource(v1alpha1.RolloutGVR)}}

			found, err := stored.Load(t.Context(), adopted(c.cached))
			require.NoError(t, err)
			require.True(t, found)
			assert.Equal(t, "8", stored.Rollout.ResourceVersion)
			assert.Len(t, rollouts.Actions(), c.reads)
		})
	}
}
