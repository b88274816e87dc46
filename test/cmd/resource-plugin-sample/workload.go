package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Each label's value is the name of the workload's ConfigMap.
const (
	followsLabel   = "example.com/follows"
	savedFromLabel = "example.com/saved-from"
)

// workload is what the cluster holds at the start of a call.
type workload struct {
	client typedcorev1.ConfigMapInterface
	// source is the ConfigMap that the user edits.
	source *corev1.ConfigMap
	// units are in order of name. saved holds the plugin's copy of the stable revision.
	units, saved []corev1.ConfigMap
}

func load(ctx context.Context, client typedcorev1.ConfigMapInterface, name string) (*workload, error) {
	source, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	units, err := client.List(ctx, metav1.ListOptions{LabelSelector: followsLabel + "=" + name, FieldSelector: "metadata.name!=" + name})
	if err != nil {
		return nil, err
	}
	saved, err := client.List(ctx, metav1.ListOptions{LabelSelector: savedFromLabel + "=" + name})
	if err != nil {
		return nil, err
	}
	return &workload{client: client, source: source, units: units.Items, saved: saved.Items}, nil
}

// revisionOf is a hash of the content, so it needs no bookkeeping. fmt prints maps in order of key.
func revisionOf(configMap *corev1.ConfigMap) string {
	return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Appendf(nil, "%q %q", configMap.Data, configMap.BinaryData)))
}

func (w *workload) state(stable string) resourceplugin.WorkloadState {
	state := resourceplugin.WorkloadState{UID: string(w.source.UID), Total: int32(len(w.units)), Revision: revisionOf(w.source)}
	groupOf := func(revision string) *resourceplugin.Group {
		index := slices.IndexFunc(state.Groups, func(group resourceplugin.Group) bool { return group.Revision == revision })
		if index < 0 {
			index, state.Groups = len(state.Groups), append(state.Groups, resourceplugin.Group{Name: revision, Revision: revision})
		}
		return &state.Groups[index]
	}
	groupOf(state.Revision)
	if stable != "" {
		groupOf(stable)
	}
	for _, unit := range w.units {
		group := groupOf(revisionOf(&unit))
		group.Units = append(group.Units, unit.Name)
		group.Ready++ // A ConfigMap is in force as soon as it is written.
		group.Available++
		state.StableRevision = group.Revision // The last unit is the last to move.
	}
	return state
}

// find returns a ConfigMap that holds the revision, or nil.
func (w *workload) find(revision string) *corev1.ConfigMap {
	for _, configMap := range slices.Concat(w.saved, w.units, []corev1.ConfigMap{*w.source}) {
		if revisionOf(&configMap) == revision {
			return &configMap
		}
	}
	return nil
}

// save keeps a copy of this revision and of no other.
func (w *workload) save(ctx context.Context, revision string) (err error) {
	origin := w.find(revision)
	if origin == nil || origin.Labels[savedFromLabel] != "" {
		return nil
	}
	copied := &corev1.ConfigMap{Data: origin.Data, BinaryData: origin.BinaryData}
	if len(w.saved) > 0 {
		copied.ObjectMeta = w.saved[0].ObjectMeta
		_, err = w.client.Update(ctx, copied, metav1.UpdateOptions{})
		return err
	}
	copied.GenerateName, copied.Labels = w.source.Name+"-stable-", map[string]string{savedFromLabel: w.source.Name}
	_, err = w.client.Create(ctx, copied, metav1.CreateOptions{})
	return err
}
