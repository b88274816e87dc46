package daemonset

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

func TestARaceEndsWhenItsNodeHasAnotherPodOrAnotherRace(t *testing.T) {
	d, set, node := driver{races: cache.NewExpiring()}, &appsv1.DaemonSet{}, &corev1.Node{}
	see := func(uid types.UID) {
		d.endDecidedRaces(set, []*nodeState{{node: node, pod: &workload.Pod{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid}}}}})
	}
	first := d.beginRace(nodeKey(set, node), "first", time.Hour)
	second := d.beginRace(nodeKey(set, node), "second", time.Hour)
	assert.Error(t, first.ctx.Err())

	see("second")
	d.endDecidedRaces(set, []*nodeState{{node: node}})
	assert.Same(t, second, d.raceOn(nodeKey(set, node)))

	see("successor")
	assert.Error(t, second.ctx.Err())
	assert.Nil(t, d.raceOn(nodeKey(set, node)))
}
