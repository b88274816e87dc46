// Package monitor stands in for a monitoring system, which an analysis asks through the web provider.
package monitor

import (
	"fmt"
	"net/http"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Handler reports the mean error rate of the pods that carry a revision's label.
func Handler(client typed.PodInterface, errorRate func(corev1.PodSpec) float64) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		selector := labels.Set{v1alpha1.DefaultRolloutUniqueLabelKey: request.FormValue("revision")}
		pods, err := client.List(request.Context(), metav1.ListOptions{LabelSelector: selector.String()})
		switch {
		case err != nil:
			http.Error(response, err.Error(), http.StatusBadGateway)
		case len(pods.Items) == 0:
			http.Error(response, "no pod runs that revision", http.StatusNotFound)
		default:
			var sum float64
			for _, pod := range pods.Items {
				sum += errorRate(pod.Spec)
			}
			fmt.Fprintf(response, `{"errorRate": %.3g}`, sum/float64(len(pods.Items)))
		}
	}
}
