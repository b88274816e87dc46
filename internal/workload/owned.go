// A Rollout with a spec.template and no workloadRef owns its workload: we create it and keep it in step. An
// annotation has a hash of what we last wrote, as "<template hash>-<hash of the whole object>".

package workload

import (
	"errors"
	"hash/fnv"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
)

// desired is the workload that the Rollout's template asks for, with its marks.
func (p *Plugin[T]) desired(call *Call) T {
	object := p.driver.Build(call)
	hash := podtemplate.Fingerprint(p.driver.Describe(object).Template) + "-" + digest([]byte(encode(object)))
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
	return invalidIfRefused(h.send(h.call.Kube.AppsV1().RESTClient().Post().Body(h.plugin.desired(h.call))))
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
	if strings.HasPrefix(lastHash, templateHash+"-") {
		same, err := h.hasTemplateOf(revised, templateHash)
		if err != nil {
			return invalidIfRefused(err)
		}
		if same {
			*driver.Describe(desired).Template = *driver.Describe(h.Object).Template.DeepCopy()
			if revised, err = driver.Revise(h.Object, desired); err != nil {
				return err
			}
		}
	}
	// The hash shows what was removed from the Rollout, and the comparison what was edited on the workload.
	if lastHash == hash && equality.Semantic.DeepDerivative(revised, h.Object) {
		return nil
	}
	revised.SetAnnotations(labels.Merge(revised.GetAnnotations(), labels.Set{api.TemplateHashAnnotation: hash}))
	return invalidIfRefused(h.send(h.put(revised)))
}

func (h *Held[T]) put(object T) *rest.Request {
	object = object.DeepCopyObject().(T)
	object.SetManagedFields(nil)
	return h.call.Kube.AppsV1().RESTClient().Put().Name(object.GetName()).Body(object)
}

// hasTemplateOf reports whether the workload's template is what the API server would store for revised. The
// server and its webhooks fill in, drop and rewrite fields, so where a comparison fails a dry run decides. Its
// answer is cached, to save repeating it in every call.
func (h *Held[T]) hasTemplateOf(revised T, templateHash string) (bool, error) {
	describe := h.plugin.driver.Describe
	live := describe(h.Object).Template
	if equality.Semantic.DeepDerivative(describe(revised).Template, live) {
		return true, nil
	}
	key := strings.Join([]string{string(h.Object.GetUID()), templateHash, podtemplate.Fingerprint(live)}, "/")
	if _, known := h.call.done.Get(key); known {
		return true, nil
	}
	stored, err := h.request(h.put(revised).Param("dryRun", metav1.DryRunAll))
	if err != nil || podtemplate.Fingerprint(describe(stored.(T)).Template) != podtemplate.Fingerprint(live) {
		return false, err
	}
	h.call.done.Set(key, true, time.Hour)
	return true, nil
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
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func digest(data []byte) string {
	hash := fnv.New64a()
	hash.Write(data)
	return strconv.FormatUint(hash.Sum64(), 36)
}
