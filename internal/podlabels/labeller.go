package podlabels

import (
	"context"
	"reflect"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/utils/mergepatch"
)

// Labeller marks the pods of one Rollout. What it remembers only saves work.
type Labeller struct {
	Kube   kubernetes.Interface
	Source watch.Source

	groups map[string]*markedGroup
}

// markedGroup records the pods that were last seen or written with these marks, by name.
type markedGroup struct {
	marks v1alpha1.PodTemplateMetadata
	pods  map[string]podVersion
}

type podVersion struct {
	uid             types.UID
	resourceVersion string
}

// Watches returns what must wake the Rollout for its pods to stay marked.
func Watches(workload resourceplugin.WorkloadState) []resourceplugin.Watch {
	if !workload.UnitsArePods || workload.Selector == nil {
		return nil
	}
	return []resourceplugin.Watch{podKind(workload).Matching(metav1.FormatLabelSelector(workload.Selector))}
}

// podKind is the narrowest cache that has the workload's pods.
func podKind(workload resourceplugin.WorkloadState) watch.Kind[*corev1.Pod] {
	if slices.ContainsFunc(workload.Groups, func(group resourceplugin.Group) bool {
		// The built-in plugins fall back on our own label alone while a revision has a duplicate.
		onlyOurLabel := len(group.Labels) == 1 && group.Labels[v1alpha1.DefaultRolloutUniqueLabelKey] != ""
		return group.Labels[appsv1.ControllerRevisionHashLabelKey] != "" || onlyOurLabel
	}) {
		return watch.RevisionPods
	}
	return watch.AllPods
}

// PodGetter looks up the pods that a report names.
func PodGetter(ctx context.Context, source watch.Source, namespace string, workload resourceplugin.WorkloadState) func(name string) (*corev1.Pod, bool, error) {
	return podKind(workload).Getter(ctx, source, namespace, api.SelectorOf(workload))
}

// Mark gives each pod its revision's hash and its group's metadata. It reports whether it got to all of them.
func (l *Labeller) Mark(ctx context.Context, rollout *api.Rollout, workload resourceplugin.WorkloadState, metadata map[string]*v1alpha1.PodTemplateMetadata) (bool, error) {
	if !workload.UnitsArePods {
		return true, nil
	}
	get, budget := PodGetter(ctx, l.Source, rollout.Namespace, workload), api.BatchSize(int(workload.Total))
	for _, group := range l.refreshGroups(workload, metadata) {
		known, selector := l.groups[group.Name], labels.SelectorFromValidatedSet(group.Labels)
		for _, name := range group.Units {
			pod, found, err := get(name)
			if err == nil && !found {
				pod, found, err = podKind(workload).Get(ctx, l.Source.Live(), rollout.Namespace, name)
			}
			if err != nil {
				return false, err
			}
			// A pod that no longer matches has been replaced since the report.
			if !found || known.covers(pod) || !selector.Matches(labels.Set(pod.Labels)) {
				continue
			}
			if budget == 0 {
				return false, nil
			}
			written, err := write(ctx, l.Kube, pod, marked(pod, rollout.Name, known.marks))
			if err != nil {
				return false, err
			}
			if known.pods[name] = (podVersion{written.UID, written.ResourceVersion}); written != pod {
				budget--
			}
		}
	}
	return true, nil
}

// covers reports whether the pod is known to have the marks. A copy from before our write counts, as the cache lags.
func (g *markedGroup) covers(pod *corev1.Pod) bool {
	known := g.pods[pod.Name]
	return known.uid == pod.UID && (known.resourceVersion == pod.ResourceVersion || watch.IsOlder(pod, &metav1.ObjectMeta{ResourceVersion: known.resourceVersion}))
}

// refreshGroups forgets the groups that have gone or have other marks now, and returns those to mark.
func (l *Labeller) refreshGroups(workload resourceplugin.WorkloadState, metadata map[string]*v1alpha1.PodTemplateMetadata) []resourceplugin.Group {
	before := l.groups
	l.groups = map[string]*markedGroup{}
	groups := slices.DeleteFunc(slices.Clone(workload.Groups), func(group resourceplugin.Group) bool { return group.Revision == "" })
	for _, group := range groups {
		marks := ptr.Deref(metadata[group.Name], v1alpha1.PodTemplateMetadata{})
		marks.Labels = mergepatch.Strings{v1alpha1.DefaultRolloutUniqueLabelKey: &group.Revision}.Apply(marks.Labels)
		known := before[group.Name]
		// Records of pods that have gone pile up, so a group starts afresh once they are most of it.
		mostlyGone := known != nil && len(known.pods) > 2*len(group.Units)+api.SmallestBatch
		if known == nil || mostlyGone || !reflect.DeepEqual(known.marks, marks) {
			known = &markedGroup{marks: marks, pods: map[string]podVersion{}}
		}
		l.groups[group.Name] = known
	}
	return groups
}
