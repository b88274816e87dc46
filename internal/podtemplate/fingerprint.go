// Package podtemplate compares pod templates, and keeps those of their fields that are newer than our API types.
package podtemplate

import (
	"encoding/json"
	"hash/fnv"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"
)

// Fingerprint is the same for templates that differ only in how they were serialised, or in spelling out a
// default. Its values are stored in clusters, so they must never change.
func Fingerprint(template *corev1.PodTemplateSpec) string {
	defaulted := corev1.PodTemplate{Template: *template.DeepCopy()}
	coredefaults.SetObjectDefaults_PodTemplate(&defaulted)
	data, err := json.Marshal(defaulted.Template)
	utilruntime.Must(err)
	hash := fnv.New64a()
	hash.Write(data)
	return strconv.FormatUint(hash.Sum64(), 36)
}
