package main

import (
	"fmt"
	"net/http"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
)

// errorRates is the share of requests that each simulated image fails. v3 passes its probes all the same.
var errorRates = map[string]float64{"v1": 0.002, "v2": 0.001, "v3": 0.35}

// monitor stands in for a monitoring system: it reports the error rate of the pods that carry a revision's label.
func monitor(kube kubernetes.Interface) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		selector := labels.Set{v1alpha1.DefaultRolloutUniqueLabelKey: request.FormValue("revision")}
		pods, err := kube.CoreV1().Pods(namespace).List(request.Context(), metav1.ListOptions{LabelSelector: selector.String()})
		switch {
		case err != nil:
			http.Error(response, err.Error(), http.StatusBadGateway)
		case len(pods.Items) == 0:
			http.Error(response, "no pod runs that revision", http.StatusNotFound)
		default:
			var sum float64
			for _, pod := range pods.Items {
				sum += errorRates[version(pod.Spec)]
			}
			fmt.Fprintf(response, `{"errorRate": %g}`, sum/float64(len(pods.Items)))
		}
	}
}
