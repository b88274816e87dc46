package services

import (
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestNarrowingIsUndoneWhateverCameBetween(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "db", "track": "all"}}}
	service.Annotations = map[string]string{"team": "data"}
	written := service.DeepCopy()

	preview := Narrowed(service, "db", map[string]string{"hash": "b", "track": "preview"})
	assert.Equal(t, map[string]string{"app": "db", "hash": "b", "track": "preview"}, preview.Spec.Selector)
	assert.Equal(t, "db", NarrowedBy(preview))

	stable := Narrowed(preview, "db", map[string]string{"hash": "a"})
	assert.Equal(t, map[string]string{"app": "db", "hash": "a", "track": "all"}, stable.Spec.Selector)
	assert.Equal(t, written, Original(stable))
	assert.Equal(t, written, service, "the cache's object was changed")
}

func TestAnOrdinaryRolloutsSelectorIsDropped(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "db", v1alpha1.DefaultRolloutUniqueLabelKey: "old"}}}
	narrowed := Narrowed(service, "db", map[string]string{"hash": "a"})
	assert.Equal(t, map[string]string{"app": "db", "hash": "a"}, narrowed.Spec.Selector)
	assert.Equal(t, map[string]string{"app": "db"}, Original(narrowed).Spec.Selector)
}
