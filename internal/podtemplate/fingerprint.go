// Package podtemplate compares pod templates, and keeps those of their fields that are newer than our API types.
package podtemplate

import (
	corev1 "k8s.io/api/core/v1"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// Fingerprint is the same for templates that differ only in how they were serialised, or in spelling out a
// default. Its values are stored in clusters, so they must never change.
func Fingerprint(template *corev1.PodTemplateSpec) string {
	defaulted := corev1.PodTemplate{Template: *template.DeepCopy()}
	coredefaults.SetObjectDefaults_PodTemplate(&defaulted)
	return api.Digest(api.MustMarshal(defaulted.Template))
}
