package workload

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// readyUnit is a lead and two followers.
func readyUnit(name string) *Pod {
	pod := func(name string) *Pod {
		return &Pod{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}, Revision: "one", Ready: true, Available: true}
	}
	lead := pod(name)
	lead.Unit = &Unit{Followers: []*Pod{pod(name + "-1"), pod(name + "-2")}}
	return lead
}

func TestAUnitIsOnlyAsWellAsItsWorstPod(t *testing.T) {
	for want, edit := range map[string]func(follower *Pod){
		"pod a-2 to become ready":                   func(p *Pod) { p.Ready, p.Available = false, false },
		"pod a-2 to shut down":                      func(p *Pod) { p.Ready, p.Available, p.Terminating = false, false, true },
		"pod a-2 to stay ready for minReadySeconds": func(p *Pod) { p.Available = false },
		"the unit of pod a to have 3 pods, not 2":   func(p *Pod) { p.Revision = "earlier" },
	} {
		lead := readyUnit("a")
		edit(lead.Unit.Followers[1])
		lead.SumUp(3)
		assert.False(t, lead.Available, want)
		assert.Equal(t, want, lead.WaitingFor())
	}
	whole := readyUnit("a")
	whole.SumUp(3)
	assert.True(t, whole.Available)
}
