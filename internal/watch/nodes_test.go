package watch_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

func TestNodesByNameShowEveryChange(t *testing.T) {
	server := &apiServer{apiVersion: "v1", kind: "Node", count: 3, item: func(i int) string { return fmt.Sprintf(`{"metadata": {"name": "node-%d"}}`, 2-i) }}
	source := server.start(t)
	subscribe(t, source, watch.Nodes.Matching(""))
	describe := func() (described []string) {
		nodes, err := watch.NodesByName(t.Context(), source)
		assert.NoError(t, err)
		for _, node := range nodes {
			described = append(described, node.Name+node.Labels["note"])
		}
		return described
	}
	require.Equal(t, []string{"node-0", "node-1", "node-2"}, describe())

	server.modify(`"metadata": {"name": "node-1", "resourceVersion": "2", "labels": {"note": "!"}}`)
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Equal(t, []string{"node-0", "node-1!", "node-2"}, describe()) }, patience, tick)
}
