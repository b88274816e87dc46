package workload

import (
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

func TestMarkUnsteady(t *testing.T) {
	now := time.Unix(1e9, 0)
	ago := func(seconds int64) metav1.Time { return metav1.Unix(now.Unix()-seconds, 0) }
	// crashed returns a pod whose last run had this length, and which has been ready since that ended.
	crashed := func(restarts int32, length, secondsAgo int64) *Pod {
		container := corev1.ContainerStatus{RestartCount: restarts}
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: ago(secondsAgo)}
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{StartedAt: ago(secondsAgo + length), FinishedAt: ago(secondsAgo)}
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{container}}}
		return &Pod{Pod: pod, Revision: "new", Ready: true, Available: true, Since: ago(secondsAgo).Time}
	}
	down := func(_ *Call, pod *Pod) {
		pod.Ready, pod.Available, pod.Status.ContainerStatuses[0].State.Running = false, false, nil
	}
	steadySeconds := func(seconds int32) func(*Call, *Pod) {
		return func(call *Call, _ *Pod) { call.Settings.SteadySeconds = &seconds }
	}
	restartWith := func(newUnits int32) func(*Call, *Pod) {
		return func(call *Call, _ *Pod) { call.Goal = &resourceplugin.Goal{NewUnits: newUnits, RestartAt: new(ago(0))} }
	}
	const steady, recovering, flapping = "steady", "recovering", "flapping"
	for name, c := range map[string]struct {
		pod  *Pod
		edit func(*Call, *Pod)
		want string
		// secondsLeft is when another call is asked for.
		secondsLeft int
	}{
		"never crashed":               {crashed(0, 0, 0), func(_ *Call, pod *Pod) { pod.Status.ContainerStatuses = nil }, steady, 0},
		"a second early":              {crashed(1, 8, 59), nil, recovering, 1},
		"after a minute":              {crashed(1, 8, 60), nil, steady, 0},
		"twice the run":               {crashed(1, 100, 60), nil, recovering, 140},
		"at most five minutes":        {crashed(1, 9000, 60), nil, recovering, 240},
		"a shorter setting":           {crashed(1, 1, 1), steadySeconds(5), recovering, 4},
		"a setting over five minutes": {crashed(1, 9000, 60), steadySeconds(600), recovering, 540},
		"turned off":                  {crashed(5, 100, 1), steadySeconds(0), steady, 0},
		"crashed again":               {crashed(2, 8, 5), nil, flapping, 55},
		"crashed again much later":    {crashed(7, 9000, 5), nil, recovering, 295},
		"down between crashes":        {crashed(3, 8, 100), down, flapping, 0},
		"down after one crash":        {crashed(0, 8, 5), down, recovering, 55},
		"down for good":               {crashed(1, 8, 60), down, flapping, 0},
		"never seen unready":          {crashed(1, 8, 5), func(_ *Call, pod *Pod) { pod.Since = ago(900).Time }, recovering, 55},
		"unready again since":         {crashed(1, 8, 900), func(_ *Call, pod *Pod) { pod.Since = ago(5).Time }, recovering, 55},
		"a run with no start": {crashed(1, 8, 5), func(_ *Call, pod *Pod) {
			pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.StartedAt = metav1.Unix(0, 0)
		}, recovering, 55},
		"a forgotten run": {crashed(2, 8, 5), func(_ *Call, pod *Pod) { pod.Status.ContainerStatuses[0].LastTerminationState.Terminated = nil }, flapping, 55},
		"a sidecar": {crashed(2, 8, 5), func(_ *Call, pod *Pod) {
			pod.Status = corev1.PodStatus{InitContainerStatuses: pod.Status.ContainerStatuses}
		}, flapping, 55},
		"on another revision":           {crashed(2, 8, 5), func(_ *Call, pod *Pod) { pod.Revision = "abandoned" }, steady, 0},
		"at rest":                       {crashed(2, 8, 5), func(call *Call, _ *Pod) { call.Rollout.Status.StableRS = "new" }, steady, 0},
		"before adoption":               {crashed(2, 8, 5), func(call *Call, _ *Pod) { call.Rollout.Status.StableRS = "" }, steady, 0},
		"aborted":                       {crashed(2, 8, 5), func(call *Call, _ *Pod) { call.Rollout.Status.Abort = true }, steady, 0},
		"in a restart":                  {crashed(2, 8, 5), restartWith(1), steady, 0},
		"in a restart, with a move due": {crashed(2, 8, 5), restartWith(2), flapping, 55},
	} {
		t.Run(name, func(t *testing.T) {
			call := &Call{Now: now, Rollout: &v1alpha1.Rollout{Status: v1alpha1.RolloutStatus{StableRS: "stable"}}}
			if c.edit != nil {
				c.edit(call, c.pod)
			}
			wasReady := c.pod.Ready
			call.MarkUnsteady([]*Pod{c.pod}, "new")

			got := steady
			if unit := c.pod.Unsteady; unit != nil {
				got = map[bool]string{true: recovering, false: flapping}[unit.Recovering]
			}
			assert.Equal(t, c.want, got)
			assert.Equal(t, c.want == steady, c.pod.Available)
			assert.Equal(t, wasReady, c.pod.Ready)
			assert.Equal(t, time.Duration(c.secondsLeft)*time.Second, call.Result.RequeueAfter)
		})
	}
}
