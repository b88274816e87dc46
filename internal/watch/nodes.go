package watch

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// sortedNodes are the cached nodes, as they were after one of the informer's changes or later.
type sortedNodes struct {
	nodes      []*corev1.Node
	lastChange uint64
}

// NodesByName returns every node, in a slice that must not be changed. Nodes change far less often than they are read,
// so the slice is kept until the next change, which also wakes the Rollouts that watch them.
func NodesByName(ctx context.Context, source Source) ([]*corev1.Node, error) {
	if source.cached(Nodes.kind, "") == nil {
		return listNodesByName(ctx, source)
	}
	// This is read first, so that a change during the list makes the result out of date.
	lastChange := source.Hub.informerOf(Nodes.kind).lastChange.Load()
	if known := source.Hub.sortedNodes.Load(); known != nil && known.lastChange == lastChange {
		return known.nodes, nil
	}
	nodes, err := listNodesByName(ctx, source)
	if err == nil {
		source.Hub.sortedNodes.Store(&sortedNodes{nodes, lastChange})
	}
	return nodes, err
}

func listNodesByName(ctx context.Context, source Source) ([]*corev1.Node, error) {
	nodes, err := Nodes.List(ctx, source, "", labels.Everything())
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes, err
}
