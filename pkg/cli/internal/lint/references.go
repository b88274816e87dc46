package lint

import (
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/validation"
	ingressutil "github.com/argoproj/argo-rollouts/utils/ingress"
	istioutil "github.com/argoproj/argo-rollouts/utils/istio"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// lookUp returns nil for an object that is not in the file.
func lookUp[T any](f file, rollout *api.Rollout, group, kind, name string) (*T, error) {
	object := f.find(rollout, group, kind, name)
	if object == nil {
		return nil, nil
	}
	typed := new(T)
	if err := decodeStrictly(object, typed); err != nil {
		return nil, fmt.Errorf("%s %q: %w", kind, name, err)
	}
	return typed, nil
}

// setOnPods are labels that a pod gets beside those of its template.
var setOnPods = []string{"controller-revision-hash", "rollouts-pod-template-hash", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"}

func (f file) checkServices(rollout *api.Rollout, podLabels labels.Set) (warnings []string, err error) {
	for _, name := range slices.Concat(rollout.Services()) {
		service, err := lookUp[corev1.Service](f, rollout, corev1.GroupName, "Service", name)
		if err != nil {
			return warnings, err
		}
		if service == nil {
			continue
		}
		selector := labels.Set(service.Spec.Selector)
		for _, key := range setOnPods {
			delete(selector, key)
		}
		fixed, byRole := splitByRole(rollout, selector, podLabels)
		if len(byRole) > 0 {
			warnings = append(warnings, fmt.Sprintf("Service %q selects by role (%s), and the strategy narrows it to one revision, so it is empty "+
				"whenever no pod of that revision has the role: leave it out of the strategy, and name a Service that selects every pod", name, byRole))
		}
		if !fixed.AsSelectorPreValidated().Matches(podLabels) {
			return warnings, fmt.Errorf("the selector of Service %q is %q, but the workload's pods are labelled %q: correct one of them", name, selector, podLabels)
		}
	}
	return warnings, nil
}

func (f file) checkRoutes(rollout *api.Rollout) error {
	for _, key := range ingressutil.GetRolloutIngressKeys(rollout.Rollout) {
		_, name, _ := cache.SplitMetaNamespaceKey(key)
		ingress, err := lookUp[networkingv1.Ingress](f, rollout, networkingv1.GroupName, "Ingress", name)
		if ingress != nil {
			err = validation.ValidateIngress(rollout.Rollout, ingressutil.NewIngress(ingress)).ToAggregate()
		}
		if err != nil {
			return err
		}
	}
	for _, key := range istioutil.GetRolloutVirtualServiceKeys(rollout.Rollout) {
		_, name, _ := cache.SplitMetaNamespaceKey(key)
		if service := f.find(rollout, istioutil.GetIstioVirtualServiceGVR().Group, "VirtualService", name); service != nil {
			if err := validation.ValidateVirtualService(rollout.Rollout, *service).ToAggregate(); err != nil {
				return err
			}
		}
	}
	return nil
}
