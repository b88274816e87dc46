package quota

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestOldPodIsTakenOnlyIfThatMakesRoomInTheQuota(t *testing.T) {
	cpu := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	old := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpu, Limits: cpu}}}}}
	for amounts, want := range map[string]bool{
		"requested: count/pods=1,pods=1, used: count/pods=5,pods=5, limited: count/pods=5,pods=5": true,
		"requested: pods=1, used: pods=6, limited: pods=5":                                        false,
		"requested: requests.cpu=2, used: requests.cpu=3, limited: requests.cpu=4":                true,
		"requested: limits.cpu=1500m, used: limits.cpu=4, limited: limits.cpu=4":                  false,
		"requested: memory=1Gi, used: memory=4Gi, limited: memory=4Gi":                            false,
	} {
		assert.Equal(t, want, freesEnough(old, errors.New("exceeded quota: team, "+amounts)), amounts)
	}
}
