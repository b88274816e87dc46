// Most clusters have plugin Rollouts in a few namespaces, and the pods of all others would be cached and decoded in
// vain. Caches for each of hundreds of namespaces would take thousands of watches, though. So the first few namespaces
// get caches of their own, and any later one shares those of the whole cluster. A namespace never changes sides.

package watch

import "slices"

// mostScopedNamespaces is how many namespaces get caches of their own.
const mostScopedNamespaces = 8

// scoped returns the kind as it is cached for the readers of a namespace, which is empty for all. The first reader of
// a namespace decides its side.
func (h *Hub) scoped(k *kind, namespace string) *kind {
	if alreadyNarrow := h.namespace != "" || k.isSingle(); alreadyNarrow || k.clusterScoped || namespace == "" {
		return k
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Contains(h.scopedNamespaces, namespace) {
		if len(h.scopedNamespaces) == mostScopedNamespaces {
			return k
		}
		h.scopedNamespaces = append(h.scopedNamespaces, namespace)
	}
	return k.only(namespace, "")
}
