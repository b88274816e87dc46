package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

func TestAPackedPodIsIndexedComparedAndReadAsItWas(t *testing.T) {
	pod := func(version string, phase corev1.PodPhase) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name: "db-0", Namespace: "prod", UID: "pod", ResourceVersion: version, Labels: map[string]string{"app": "db", "tier": "data"},
				OwnerReferences: []metav1.OwnerReference{{UID: "set", Controller: new(true)}},
			},
			Spec:   corev1.PodSpec{TerminationGracePeriodSeconds: new(int64(0))},
			Status: corev1.PodStatus{Phase: phase},
		}
	}
	cached := func(version string, phase corev1.PodPhase) packed {
		object, err := pack(pod(version, phase))
		require.NoError(t, err)
		return object
	}
	running := cached("7", corev1.PodRunning)

	owners, err := indexByOwner(running)
	require.NoError(t, err)
	assert.Equal(t, []string{"set"}, owners)
	key, err := cache.MetaNamespaceKeyFunc(running)
	require.NoError(t, err)
	assert.Equal(t, "prod/db-0", key)
	assert.True(t, sameButForVersion(running, cached("8", corev1.PodRunning)))
	assert.False(t, sameButForVersion(running, cached("8", corev1.PodFailed)))
	assert.Equal(t, pod("7", corev1.PodRunning), unpack[*corev1.Pod](running))
	assert.Same(t, unpack[*corev1.Pod](running), unpack[*corev1.Pod](running))
}
