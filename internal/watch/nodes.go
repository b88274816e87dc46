package watch

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// sortedNodes are the cached nodes, as they were after this many of the informer's changes or later.
type sortedNodes struct {
	nodes   []*corev1.Node
	changes uint64
}

// NodesByName returns every node, in a slice that must not be changed. Nodes change far less often than they are read,
// so the slice is kept until the next change, which also wakes the Rollouts that watch them.
func NodesByName(ctx context.Context, source Source) ([]*corev1.Node, error) {
	if source.cached(Nodes.kind) == nil {
		return listNodesByName(ctx, source)
	}
	// The count comes first, so that a change during the list makes the result out of date.
	changes := source.Hub.informerOf(Nodes.kind).changes.Load()
	if known := source.Hub.sortedNodes.Load(); known != nil && known.changes == changes {
		return known.nodes, nil
	}
	nodes, err := listNodesByName(ctx, source)
	if err == nil {
		source.Hub.sortedNodes.Store(&sortedNodes{nodes, changes})
	}
	return nodes, err
}

func listNodesByName(ctx context.Context, source Source) ([]*corev1.Node, error) {
	nodes, err := Nodes.List(ctx, source, "", labels.Everything())
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes, err
}
