package manager

import (
	"encoding/json"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/tools/cache"
)

func TestUpstreamSeesAPluginRolloutTypedAndNotificationsSeeItWhole(t *testing.T) {
	informer := typedInformer{cache.NewSharedIndexInformer(nil, nil, 0, cache.Indexers{})}
	require.NoError(t, informer.AddIndexers(cache.Indexers{"service": func(item any) ([]string, error) {
		return []string{item.(*v1alpha1.Rollout).Spec.Strategy.BlueGreen.ActiveService}, nil
	}}))
	patched := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(`{metadata: {name: db}, spec: {resourcePlugin: {name: statefulset}, strategy: {blueGreen: {activeService: active}}}}`), &patched.Object))
	require.NoError(t, informer.GetStore().Update(patched))

	indexed := func() *v1alpha1.Rollout {
		items, err := informer.GetIndexer().ByIndex("service", "active")
		require.NoError(t, err)
		require.Len(t, items, 1)
		return items[0].(*v1alpha1.Rollout)
	}
	edited := indexed()
	edited.Name = "edited"
	assert.Equal(t, "db", indexed().Name)

	whole, _, err := informer.GetIndexer().GetByKey("db")
	require.NoError(t, err)
	text, err := json.Marshal(whole)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"resourcePlugin":{"name":"statefulset"}`)
}
