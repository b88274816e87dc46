// A Rollout with a spec.template and no workloadRef owns its workload: we create it and keep it in step. An
// annotation has a hash of what we last wrote, as "<template hash>-<hash of the whole object>".
//
// Any other difference between the two templates is an edit to the workload, and is put back. The exception is what
// the API server and its webhooks fill in, drop and rewrite. Where they do, a second annotation has
// "<template hash>-<hash of the template as it was stored>".

package workload

import (
	"errors"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

// desired is the workload that the Rollout's template asks for, with its marks.
func (p *Plugin[T]) desired(call *Call) T {
	object := p.driver.Build(call)
	hash := podtemplate.Fingerprint(p.driver.Describe(object).Template) + "-" + api.Digest(api.MustMarshal(object))
	object.SetName(call.Workload.Name)
	object.SetNamespace(call.Rollout.Namespace)
	object.SetOwnerReferences(call.Owner())
	// Not the Rollout's own labels, which would make a GitOps tool think that the workload is its own.
	object.SetLabels(labels.Merge(call.Rollout.Spec.Selector.MatchLabels, labels.Set{api.ManagedLabel: "true"}))
	object.SetAnnotations(map[string]string{
		api.RolloutAnnotation:          call.Rollout.Name,
		api.TemplateHashAnnotation:     hash,
		api.OriginalStrategyAnnotation: encode(Strategy{Type: "RollingUpdate"}),
	})
	return object
}

func (h *Held[T]) create() error {
	desired := h.plugin.desired(h.call)
	if err := h.send(h.call.Kube.AppsV1().RESTClient().Post().Body(desired)); err != nil {
		return invalidIfRefused(err)
	}
	return h.noteStoredTemplate(h.templateHash(desired))
}

func (h *Held[T]) templateHash(object T) string {
	return podtemplate.Fingerprint(h.plugin.driver.Describe(object).Template)
}

// followTemplate keeps a workload that the Rollout made in step with it. A new template and the closed hold
// go in one write, so a second change never reaches the pods of the first.
func (h *Held[T]) followTemplate() error {
	driver, desired := h.plugin.driver, h.plugin.desired(h.call)
	revised, err := driver.Revise(h.Object, desired)
	if !equality.Semantic.DeepEqual(driver.Describe(h.Object).Selector, driver.Describe(desired).Selector) {
		err = errors.New(`"spec.selector" has changed`)
	}
	if err != nil {
		return Invalidf("%w, and Kubernetes does not let that change on %s %q: put it back, or create a Rollout under another name",
			err, driver.Kind().Name(), h.Object.GetName())
	}
	hash, lastHash := desired.GetAnnotations()[api.TemplateHashAnnotation], h.Object.GetAnnotations()[api.TemplateHashAnnotation]
	templateHash, _, _ := strings.Cut(hash, "-")
	// If the Rollout's template is unchanged, the workload's is kept as stored, so that no new revision is made.
	sameTemplate := false
	if strings.HasPrefix(lastHash, templateHash+"-") {
		if sameTemplate, err = h.hasTemplateOf(revised, templateHash); err != nil {
			return invalidIfRefused(err)
		}
	}
	if sameTemplate {
		*driver.Describe(desired).Template = *driver.Describe(h.Object).Template.DeepCopy()
	} else if ready, err := h.prepareForTemplate(revised); err != nil || !ready {
		return invalidIfRefused(err)
	}
	if revised, err = driver.Revise(h.Object, desired); err != nil {
		return err
	}
	revised.SetAnnotations(labels.Merge(revised.GetAnnotations(), labels.Set{api.TemplateHashAnnotation: hash}))
	if equality.Semantic.DeepEqual(revised, h.Object) {
		return nil
	}
	if err := h.send(h.patchTo(revised)); err != nil {
		return invalidIfRefused(err)
	}
	return h.noteStoredTemplate(templateHash)
}

// prepareForTemplate reports whether a new template can be written without a downgrade of any pod that is lost.
func (h *Held[T]) prepareForTemplate(revised T) (bool, error) {
	holder := h.oneWayHolder()
	if holder == nil {
		return true, nil
	}
	// Preparing for a template that is then refused would be undone by an abort, over and over.
	if _, err := h.dryRun(revised); err != nil {
		return false, err
	}
	return holder.HoldOneWay(h.call, h, true)
}

// patchTo is the request that turns the workload into revised, unless it has changed at all.
func (h *Held[T]) patchTo(revised T) *rest.Request {
	return h.call.Kube.AppsV1().RESTClient().Patch(types.MergePatchType).Name(revised.GetName()).Body(difference(h.Object, revised))
}

// difference is a merge patch with the live object's resourceVersion. Unlike an update, it keeps the fields that are
// newer than our API types, since neither object has them.
func difference[T watch.Object](live, revised T) []byte {
	unversioned := live.DeepCopyObject().(T)
	unversioned.SetResourceVersion("")
	// This fails only on JSON that is not an object.
	patch, _ := jsonpatch.CreateMergePatch(api.MustMarshal(unversioned), api.MustMarshal(revised))
	return patch
}

func (h *Held[T]) dryRun(revised T) (T, error) {
	answer, err := h.request(h.patchTo(revised).Param("dryRun", metav1.DryRunAll))
	stored, _ := answer.(T)
	return stored, err
}

// hasTemplateOf reports whether the workload's template is what the API server stores for revised. Where neither a
// comparison nor the annotation shows that, a dry run decides. Its answer is cached, to save repeating it in every call.
func (h *Held[T]) hasTemplateOf(revised T, templateHash string) (bool, error) {
	live := h.templateHash(h.Object)
	key := strings.Join([]string{string(h.Object.GetUID()), templateHash, live}, "/")
	_, known := h.call.done.Get(key)
	if known || live == templateHash || h.Object.GetAnnotations()[api.StoredTemplateAnnotation] == templateHash+"-"+live {
		return true, nil
	}
	// The first release wrote no such annotation. What a Rollout at rest has accepted as stable is no edit.
	if status := h.call.Rollout.Status; status.StableRS != "" && status.StableRS == status.CurrentPodHash {
		facts := h.plugin.driver.Describe(h.Object)
		if history, err := h.call.LoadHistory(h.Object, facts); err != nil || history.Matches(status.StableRS, facts.Template) {
			return err == nil, err
		}
	}
	stored, err := h.dryRun(revised)
	if err != nil || h.templateHash(stored) != live {
		return false, err
	}
	h.call.done.Set(key, true, time.Hour)
	return true, nil
}

// noteStoredTemplate follows a write of the template. A dry run cannot always tell later what admission made of it,
// since a webhook may act only on creation.
func (h *Held[T]) noteStoredTemplate(templateHash string) error {
	var note string
	if stored := h.templateHash(h.Object); stored != templateHash {
		note = templateHash + "-" + stored
	}
	if h.Object.GetAnnotations()[api.StoredTemplateAnnotation] == note {
		return nil
	}
	return h.Annotate(api.StoredTemplateAnnotation, note, nil)
}

func invalidIfRefused(err error) error {
	if apierrors.IsInvalid(err) {
		return Invalidf("correct spec.template or spec.resourcePlugin.config: %w", err)
	}
	return err
}

func (h *Held[T]) delete() error {
	options := &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(h.Object.GetUID()))}
	return IgnoreNotFound(h.send(h.call.Kube.AppsV1().RESTClient().Delete().Name(h.Object.GetName()).Body(options)))
}

// IgnoreNotFound is for writes whose aim is met if the object is gone.
func IgnoreNotFound(err error) error { return utilerrors.FilterOut(err, apierrors.IsNotFound) }
