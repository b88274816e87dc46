// A side-by-side blue-green update runs the new revision in a temporary second StatefulSet, the preview set,
// while the original stays held. The preview has volume claims of its own, which start empty. Once the goal no
// longer asks for it and no traffic goes to it, the set is deleted, and after it its claims.
//
// The preview's selector has api.OwnerLabel, which the StatefulSet controller copies to the claims it makes. That
// label is the only thing that lets us delete a claim. A set or claim that has the name but not the label is someone
// else's, so the preview does not start.

package statefulset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// PreviewName is the name of the temporary set of a side-by-side blue-green update.
func PreviewName(set string) string { return set + "-preview" }

// preview is what a call has read of the preview set.
type preview struct {
	*workload.Call
	name string
	// set is nil unless the Rollout owns a set of that name. nameInUse says that someone else does.
	set       *appsv1.StatefulSet
	nameInUse bool
	pods      []*workload.Pod
}

func observePreview(call *workload.Call) (*preview, error) {
	p := &preview{Call: call, name: PreviewName(call.Workload.Name)}
	own := call.OwnLabels().AsSelector()
	call.Watch(watch.StatefulSets.Named(p.name), watch.OwnClaims.Matching(own.String()))
	set, found, err := watch.StatefulSets.Get(call.Ctx, call.Source, call.Rollout.Namespace, p.name)
	if err != nil {
		return nil, err
	}
	p.nameInUse = found && !p.owns(set)
	if found && p.owns(set) {
		p.set = set
		p.pods, err = call.LoadPods(call.Source, set, workload.Facts{Selector: set.Spec.Selector}, set.Spec.MinReadySeconds)
		// The preview set hashes its template with our label in it, so its pods' labels name no revision of the original.
		for _, pod := range p.pods {
			pod.Revision = p.revision()
		}
		call.MarkUnsteady(p.pods, p.revision())
	}
	return p, err
}

func (p *preview) owns(object metav1.Object) bool {
	return object.GetLabels()[api.OwnerLabel] == string(p.Rollout.UID)
}

func (p *preview) revision() string  { return p.set.Annotations[api.RevisionAnnotation] }
func (p *preview) groupName() string { return "preview-" + p.revision() }

func (p *preview) report() {
	if p.set == nil || p.set.DeletionTimestamp != nil || p.set.Status.UpdateRevision == "" {
		return
	}
	group := resourceplugin.Group{
		Name: p.groupName(), Revision: p.revision(), Temporary: true, Template: &p.set.Spec.Template,
		Labels: map[string]string{appsv1.ControllerRevisionHashLabelKey: p.set.Status.UpdateRevision},
	}
	for _, pod := range p.pods {
		if !pod.Terminating {
			workload.Count(&group, pod)
		}
	}
	p.Result.Workload.Groups = append(p.Result.Workload.Groups, group)
}

// follow brings the preview set in line with the goal.
func (p *preview) follow(original *appsv1.StatefulSet) error {
	wanted := p.Goal.SideBySide && !p.Aborting
	obsolete := p.set != nil && (!wanted || p.revision() != p.Goal.NewRevision || p.set.DeletionTimestamp != nil)
	switch {
	case obsolete && slices.Contains(p.Goal.Serving, p.groupName()):
		p.waitUnlessWaiting("waiting for traffic to leave StatefulSet " + p.name)
		return nil
	case obsolete, !wanted:
		return p.remove()
	case p.set != nil && *p.set.Spec.Replicas == p.Goal.NewUnits:
		p.awaitPods()
		return nil
	case p.Goal.Paused:
		p.waitUnlessWaiting("waiting for the Rollout to be resumed before starting StatefulSet " + p.name)
		return nil
	}
	foreign, leftover, err := p.inTheWay(original)
	if foreign != "" || leftover != "" || err != nil {
		p.LookAgainIn(2 * time.Second)
	}
	switch {
	case err != nil:
		return err
	case foreign != "":
		message := foreign + " has a name that the preview needs but is not this Rollout's, and is left alone: remove it, or set config.blueGreen to inPlace"
		p.Warn("PreviewNameTaken", message)
		p.Wait(message)
		return nil
	case leftover != "":
		p.Wait("waiting for claim " + leftover + " of an earlier preview to be removed")
		return p.remove()
	}
	p.Wait("starting StatefulSet " + p.name)
	if p.set == nil {
		return p.create(original)
	}
	patch := fmt.Sprintf(`{"metadata":{"uid":%q},"spec":{"replicas":%d}}`, p.set.UID, p.Goal.NewUnits)
	_, err = p.Kube.AppsV1().StatefulSets(original.Namespace).Patch(p.Ctx, p.name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: api.FieldManager})
	return err
}

// waitUnlessWaiting keeps an earlier reason to wait, since that is about the original set and matters more.
func (p *preview) waitUnlessWaiting(message string) {
	if p.Result.Phase == resourceplugin.PhaseSuccessful {
		p.Wait(message)
	}
}

func (p *preview) awaitPods() {
	s := newSnapshot(p.set, p.pods, &workload.History{}, p.Now)
	if unavailable := s.forPlanning().FirstUnavailable(0, len(s.pods), nil); unavailable != "" {
		p.Wait("waiting for " + unavailable)
	}
}

// inTheWay finds what keeps the preview set from starting with volumes that are its own and empty: someone else's
// object, by kind and name, or a claim that is left over from an earlier preview.
func (p *preview) inTheWay(original *appsv1.StatefulSet) (foreign, leftover string, err error) {
	if p.nameInUse {
		return fmt.Sprintf("StatefulSet %q", p.name), "", nil
	}
	if len(original.Spec.VolumeClaimTemplates) == 0 {
		return "", "", nil
	}
	claims, err := p.Kube.CoreV1().PersistentVolumeClaims(original.Namespace).List(p.Ctx, metav1.ListOptions{})
	if err != nil {
		return "", "", err
	}
	for _, claim := range claims.Items {
		wouldMount := slices.ContainsFunc(original.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
			return p.claimTemplateOf(claim.Name) == template.Name
		})
		switch {
		case wouldMount && !p.owns(&claim):
			return fmt.Sprintf("PersistentVolumeClaim %q", claim.Name), "", nil
		case wouldMount && p.set == nil:
			return "", claim.Name, nil
		}
	}
	return "", "", nil
}

// claimTemplateOf returns the template from which the preview set would make a claim of this name, or "".
func (p *preview) claimTemplateOf(claim string) string {
	numberless := strings.TrimRight(claim, "0123456789")
	if template, found := strings.CutSuffix(numberless, "-"+p.name+"-"); found {
		return template
	}
	return ""
}

// create copies the original as JSON, because our cached copy lacks any field that is newer than our API types.
func (p *preview) create(original *appsv1.StatefulSet) error {
	client := p.Kube.AppsV1().RESTClient()
	asJSON := func(request *rest.Request) *rest.Request {
		return request.Namespace(original.Namespace).Resource("statefulsets").
			SetHeader("Accept", runtime.ContentTypeJSON).SetHeader("Content-Type", runtime.ContentTypeJSON)
	}
	read := asJSON(client.Get()).Name(original.Name).Do(p.Ctx)
	data, _ := read.Raw()
	var whole unstructured.Unstructured
	if err := cmp.Or(read.Error(), whole.UnmarshalJSON(data)); err != nil {
		return err
	}
	// The change will bring another call, with a goal that is made for it.
	if whole.GetUID() != original.UID || whole.GetGeneration() != original.Generation {
		return nil
	}
	set, err := p.build(&whole)
	if err != nil {
		return err
	}
	return asJSON(client.Post()).Param("fieldManager", api.FieldManager).Body(api.MustMarshal(set.Object)).Do(p.Ctx).Error()
}

func (p *preview) build(original *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	spec, _, err := unstructured.NestedMap(original.Object, "spec")
	if err != nil {
		return nil, err
	}
	spec["replicas"] = int64(p.Goal.NewUnits)
	delete(spec, "updateStrategy")
	delete(spec, "persistentVolumeClaimRetentionPolicy")
	claims, _ := spec["volumeClaimTemplates"].([]any)
	for _, claim := range claims {
		// A template that names a volume would bind the preview to the user's data.
		fields, _ := claim.(map[string]any)
		unstructured.RemoveNestedField(fields, "spec", "volumeName")
	}
	set := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	set.SetGroupVersionKind(original.GroupVersionKind())
	set.SetName(p.name)
	set.SetLabels(p.OwnLabels())
	set.SetOwnerReferences(p.Owner())
	set.SetAnnotations(map[string]string{api.RevisionAnnotation: p.Goal.NewRevision})
	return set, errors.Join(
		unstructured.SetNestedField(spec, string(p.Rollout.UID), "selector", "matchLabels", api.OwnerLabel),
		unstructured.SetNestedField(spec, string(p.Rollout.UID), "template", "metadata", "labels", api.OwnerLabel),
	)
}

// remove deletes the set, and once it and its pods are gone, its claims.
func (p *preview) remove() error {
	if p.set != nil {
		p.waitUnlessWaiting("waiting for StatefulSet " + p.name + " to be removed")
		if p.set.DeletionTimestamp != nil {
			return nil
		}
		return p.DeleteOnce(p.set, p.Kube.AppsV1().StatefulSets(p.set.Namespace).Delete, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
	}
	claims, err := watch.OwnClaims.List(p.Ctx, p.Source, p.Rollout.Namespace, p.OwnLabels().AsSelector())
	claims = slices.DeleteFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool {
		return claim.DeletionTimestamp != nil || p.claimTemplateOf(claim.Name) == ""
	})
	if err != nil || len(claims) == 0 {
		return err
	}
	p.waitUnlessWaiting("removing the claims of StatefulSet " + p.name)
	// The claim cache may be ahead of the set cache, and show the claims of a preview that has just started.
	if set, found, err := watch.StatefulSets.Get(p.Ctx, p.Source.Live(), p.Rollout.Namespace, p.name); err != nil || (found && p.owns(set)) {
		return err
	}
	for _, claim := range claims {
		if err := p.DeleteOnce(claim, p.Kube.CoreV1().PersistentVolumeClaims(claim.Namespace).Delete, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}
