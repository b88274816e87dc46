// Package quota reads a ResourceQuota's refusal of a pod.
package quota

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// quotaRefusal is the API server's wording, which has no structured form. Each list has only the resources that are short.
var quotaRefusal = regexp.MustCompile(`exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)`)

// IsExceeded reports whether the error is a quota's refusal.
func IsExceeded(err error) bool {
	return apierrors.IsForbidden(err) && quotaRefusal.MatchString(err.Error())
}

// FitsInPlaceOf reports whether a quota has refused a pod that it will admit once the old one has gone.
func FitsInPlaceOf(call *workload.Call, old *workload.Pod, refusal error) bool {
	if !IsExceeded(refusal) {
		return false
	}
	whole, err := readWhole(call, old)
	return err == nil && freesEnough(whole, refusal)
}

// StaysExceededWithout reports whether a quota's refusal is known to outlast the old pod.
func StaysExceededWithout(call *workload.Call, old *workload.Pod, refusal error) bool {
	whole, err := readWhole(call, old)
	return err == nil && !freesEnough(whole, refusal)
}

// readWhole is needed because a cached pod lacks its containers' resources.
func readWhole(call *workload.Call, pod *workload.Pod) (*corev1.Pod, error) {
	return call.Kube.CoreV1().Pods(pod.Namespace).Get(call.Ctx, pod.Name, metav1.GetOptions{})
}

// freesEnough reports whether the pod uses at least what a quota's refusal says is missing.
func freesEnough(pod *corev1.Pod, refusal error) bool {
	lists := quotaRefusal.FindStringSubmatch(refusal.Error())
	requested, used, limited := parseAmounts(lists[1]), parseAmounts(lists[2]), parseAmounts(lists[3])
	for name, needed := range requested {
		needed.Add(used[name])
		needed.Sub(quotaUsage(pod, name))
		if needed.Cmp(limited[name]) > 0 {
			return false
		}
	}
	return len(requested) > 0
}

// parseAmounts reads a list such as "pods=1,requests.cpu=100m". What it cannot read counts as nothing.
func parseAmounts(list string) map[string]resource.Quantity {
	pairs, _ := labels.ConvertSelectorToLabelsMap(list)
	amounts := map[string]resource.Quantity{}
	for name, text := range pairs {
		amounts[name], _ = resource.ParseQuantity(text)
	}
	return amounts
}

// quotaUsage is what a pod uses of a resource, by the name that a quota has for it.
func quotaUsage(pod *corev1.Pod, name string) resource.Quantity {
	if name == "pods" || name == "count/pods" {
		return resource.MustParse("1")
	}
	if limit, isLimit := strings.CutPrefix(name, "limits."); isLimit {
		return resourcehelpers.PodLimits(pod, resourcehelpers.PodResourcesOptions{})[corev1.ResourceName(limit)]
	}
	return resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})[corev1.ResourceName(strings.TrimPrefix(name, "requests."))]
}
