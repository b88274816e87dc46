package workload

import (
	"hash/fnv"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// desired is the workload that the Rollout's template asks for, with its marks.
func (p *Plugin[T]) desired(call *Call) T {
	object := p.driver.Build(call)
	hash := digest([]byte(encode(object)))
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

func (p *Plugin[T]) create(call *Call) error {
	held := Held[T]{call: call, plugin: p}
	call.Wait("creating " + p.driver.Kind().Name() + " " + call.Workload.Name)
	return invalidIfRefused(held.send(call.Kube.AppsV1().RESTClient().Post().Body(p.desired(call))))
}

// followTemplate keeps a workload that the Rollout made in step with it. A new template and the closed hold
// go in one write, so a second change never reaches the pods of the first.
func (h *Held[T]) followTemplate() error {
	driver, desired := h.plugin.driver, h.plugin.desired(h.call)
	revised, err := driver.Revise(h.Object, desired)
	if err != nil {
		return Invalidf("%w, and Kubernetes does not let that change on %s %q: put it back, or create a Rollout under another name",
			err, driver.Kind().Name(), h.Object.GetName())
	}
	hash := desired.GetAnnotations()[api.TemplateHashAnnotation]
	// The hash shows what was removed from the Rollout, and the comparison what was edited on the workload.
	if h.Object.GetAnnotations()[api.TemplateHashAnnotation] == hash && equality.Semantic.DeepDerivative(revised, h.Object) {
		return nil
	}
	revised.SetManagedFields(nil)
	revised.SetAnnotations(labels.Merge(revised.GetAnnotations(), labels.Set{api.TemplateHashAnnotation: hash}))
	return invalidIfRefused(h.send(h.call.Kube.AppsV1().RESTClient().Put().Name(revised.GetName()).Body(revised)))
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
