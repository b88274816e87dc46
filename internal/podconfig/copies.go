package podconfig

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// Copies has the name of each object's copy.
type Copies map[Object]string

// CopiesOf returns the copies that a pod was made with, or that a revision's pods are.
func CopiesOf(object metav1.Object) Copies {
	var copies Copies
	// An annotation that is missing or cannot be read names none.
	_ = json.Unmarshal([]byte(object.GetAnnotations()[api.ConfigCopiesAnnotation]), &copies)
	return copies
}

// String is the value of api.ConfigCopiesAnnotation.
func (c Copies) String() string { return string(api.MustMarshal(c)) }

// Apply returns a template whose pods read the copies, and say so in an annotation. It leaves its argument as it is.
func (c Copies) Apply(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	if len(c) == 0 || template == nil {
		return template
	}
	template = template.DeepCopy()
	for _, reference := range References(&template.Spec) {
		if name, copied := c[reference.Object]; copied {
			*reference.name = name
		}
	}
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, api.ConfigCopiesAnnotation, c.String())
	return template
}
