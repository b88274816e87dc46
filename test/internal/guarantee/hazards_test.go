package guarantee

import (
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

func (s *story) configure(config map[string]any) {
	s.edit(func(r *api.Rollout) { r.Plugin.Config = config })
}

// pauseAtHalf takes two pods to v2, and waits for a promote.
func (s *story) pauseAtHalf() {
	s.step(0)
	s.replace("v2", 3, 2)
	s.answer(func(r *api.Rollout) {
		r.Status.CurrentStepIndex = new(int32(1))
		r.Status.PauseConditions = []v1alpha1.PauseCondition{{Reason: v1alpha1.PauseReasonCanaryPauseStep}}
	})
}

func clearPause(r *api.Rollout)  { r.Status.PauseConditions = nil }
func makeStable(r *api.Rollout)  { r.Status.StableRS = "v2" }
func forgetAbort(r *api.Rollout) { r.Status.Abort, r.Status.AbortedAt = false, nil }

func (s *story) abort() {
	s.edit(func(r *api.Rollout) { r.Status.Abort = true })
	s.answer(func(r *api.Rollout) {
		r.Status.AbortedAt, r.Status.CurrentStepIndex, r.Status.PauseConditions = &metav1.Time{}, new(int32(0)), nil
	})
}

func (s *story) invalidate() {
	s.answer(func(r *api.Rollout) {
		r.Status.Conditions = []v1alpha1.RolloutCondition{{Type: v1alpha1.InvalidSpec, Status: corev1.ConditionTrue}}
	})
}

func (s *story) lose(i int, comesBackOn string) {
	s.DeletedByTest.Insert(s.pods[i].UID)
	s.replace(comesBackOn, i)
}

func (s *story) deleteRollout() {
	s.record(s.rollout)
	s.Changes[len(s.Changes)-1].Deleted = true
}

func (s *story) deleteWorkload() {
	s.writeWorkload()
	s.Changes[len(s.Changes)-1].Deleted = true
}

// recreateWorkload leaves the pods running, as --cascade=orphan does.
func (s *story) recreateWorkload() {
	s.DeletedByTest.Insert(s.meta.UID)
	s.deleteWorkload()
	s.meta.UID += "-again"
	s.writeWorkload()
	for i := range s.pods {
		s.editPod(i, func(p *corev1.Pod) { p.OwnerReferences[0].UID = s.meta.UID })
	}
	s.answer(func(*api.Rollout) {})
}

// crash ends a run of eight seconds, and has the pod ready again at once.
func (s *story) crash(i int) {
	s.editPod(i, func(p *corev1.Pod) {
		container := corev1.ContainerStatus{RestartCount: 1}
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(s.now)}
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{StartedAt: metav1.NewTime(s.now.Add(-8 * time.Second)), FinishedAt: metav1.NewTime(s.now)}
		p.Status.ContainerStatuses = []corev1.ContainerStatus{container}
	})
}

func TestOneWay(t *testing.T) {
	start := func(s *story) { s.configure(map[string]any{"onAbort": "hold"}); s.pauseAtHalf() }
	judge(t, []tale{
		{"an abort puts a pod back", set, OneWay, func(s *story) { start(s); s.abort(); s.replace("v1", 3) }},
		{"a lost pod comes back older", daemon, OneWay, func(s *story) { start(s); s.lose(2, "v1") }},
		{"the same after a second change", set, OneWay, func(s *story) { start(s); s.setImage("v3"); s.lose(2, "v1") }},
		{"the same with a typo", set, OneWay, func(s *story) { start(s); s.configure(map[string]any{"onAbort": "hlod"}); s.lose(2, "v1") }},
		{"the same once the Rollout has gone", set, OneWay, func(s *story) { start(s); s.deleteRollout(); s.lose(2, "v1") }},
		{"the same in a workload created again", set, OneWay, func(s *story) { start(s); s.recreateWorkload(); s.lose(2, "v1") }},
		{"a pod that never moved comes back as it was", set, "", func(s *story) { start(s); s.lose(0, "v1") }},
		{"the user reverts", set, "", func(s *story) { start(s); s.setImage("v1"); s.replace("v1", 3) }},
		{"the user allows a rollback", set, "", func(s *story) { start(s); s.configure(nil); s.abort(); s.replace("v1", 3) }},
	})
}

func TestRemembered(t *testing.T) {
	aborted := func(s *story) { s.pauseAtHalf(); s.abort(); s.replace("v1", 3, 2) }
	judge(t, []tale{
		{"an abort is forgotten", set, Remembered, func(s *story) { aborted(s); s.answer(forgetAbort); s.replace("v2", 3) }},
		{"the same by a workload created again", daemon, Remembered, func(s *story) {
			aborted(s)
			s.recreateWorkload()
			s.answer(forgetAbort)
			s.replace("v2", 3)
		}},
		{"the same by a Rollout created again", set, Remembered, func(s *story) {
			aborted(s)
			s.deleteRollout()
			s.answer(func(r *api.Rollout) { r.UID = "again"; forgetAbort(r) })
			s.replace("v2", 3)
		}},
		{"an abort right after a new image is dropped", set, Remembered, func(s *story) {
			s.setImage("v2")
			s.edit(func(r *api.Rollout) { r.Status.Abort = true })
			s.answer(forgetAbort)
			s.step(0)
			s.replace("v2", 3)
		}},
		{"a retry", set, "", func(s *story) {
			aborted(s)
			s.edit(func(r *api.Rollout) { r.Status.Abort = false })
			s.answer(forgetAbort)
			s.replace("v2", 3)
		}},
		{"the same template after a revert", set, "", func(s *story) {
			aborted(s)
			s.setImage("v1")
			s.setImage("v2")
			s.answer(forgetAbort)
			s.replace("v2", 3)
		}},
		{"a pause ends by itself", set, both(Earned, Counted), func(s *story) { s.pauseAtHalf(); s.answer(clearPause); s.step(2); s.replace("v2", 1) }},
		{"a paused revision becomes stable", set, both(Remembered, Earned), func(s *story) { s.pauseAtHalf(); s.answer(makeStable) }},
		{"a promote", set, "", func(s *story) { s.pauseAtHalf(); s.edit(clearPause); s.step(2); s.replace("v2", 1) }},
		{"an edit drops the steps before the controller answers", set, Counted, func(s *story) {
			s.pauseAtHalf()
			s.edit(func(r *api.Rollout) { r.Spec.Strategy.Canary.Steps = nil })
			s.replace("v2", 1)
		}},
		{"edited steps keep the pods moved so far", set, "", func(s *story) {
			s.pauseAtHalf()
			s.edit(func(r *api.Rollout) { r.Spec.Strategy.Canary.Steps[0].SetWeight = new(int32(25)) })
			s.step(0)
			s.recreateWorkload()
			s.lose(2, "v1")
			s.replace("v2", 2)
		}},
	})
}

func TestAnAbortAndTrafficDoNotStall(t *testing.T) {
	aborted := func(s *story) { s.pauseAtHalf(); s.abort() }
	emptied := func(s *story) {
		s.edit(func(r *api.Rollout) { r.Spec.Strategy.Canary.CanaryService = "web" })
		s.pauseAtHalf()
		s.serve(3)
		s.invalidate()
		s.setReady(3, corev1.ConditionFalse)
		s.serve()
	}
	judge(t, []tale{
		{"an abort does nothing", set, Reversible, func(s *story) { aborted(s); s.wait(2 * patience) }},
		{"an abort leaves a node empty", daemon, Reversible, func(s *story) {
			aborted(s)
			s.replace("v1", 3)
			s.take(2)
			s.Changes[len(s.Changes)-1].Deleted = true
			s.wait(2 * patience)
		}},
		{"an abort takes a pod in vain", set, Reversible, func(s *story) { aborted(s); s.replace("v2", 3) }},
		{"an abort edits the template", set, Reversible, func(s *story) {
			aborted(s)
			s.meta.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: api.FieldManager, FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:spec":{"f:template":{}}}`)}}}
			s.setImage("v1")
		}},
		{"an abort has finished", set, "", func(s *story) { aborted(s); s.replace("v1", 3, 2); s.wait(2 * patience) }},
		{"an abort waits for a stable pod", set, "", func(s *story) { s.pauseAtHalf(); s.setReady(0, corev1.ConditionFalse); s.abort(); s.wait(2 * patience) }},
		{"an abort waits for the Rollout to be mended", set, FailSafe, func(s *story) { s.invalidate(); aborted(s); s.wait(2 * patience); s.replace("v1", 3, 2) }},
		{"traffic stays on an empty Service", set, FailSafe, func(s *story) { emptied(s); s.wait(2 * patience) }},
		{"traffic is moved", set, "", func(s *story) { emptied(s); s.serve(0, 1); s.wait(2 * patience) }},
	})
}

func TestWhatIsDoneToAWorkload(t *testing.T) {
	pointAt := func(s *story, name string) { s.edit(func(r *api.Rollout) { r.Plugin.WorkloadRef.Name = name }) }
	other := func(s *story, labels map[string]string) {
		s.record(&appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "other", UID: "other", Labels: labels}})
	}
	held := map[string]string{api.ManagedLabel: "true"}
	judge(t, []tale{
		{"a typo deletes it", set, Harmless, func(s *story) { pointAt(s, "typo"); s.deleteWorkload() }},
		{"an invalid Rollout deletes it", set, Harmless, func(s *story) {
			s.meta.OwnerReferences = []metav1.OwnerReference{{UID: s.rollout.UID, Controller: new(true)}}
			s.invalidate()
			s.deleteWorkload()
		}},
		{"it makes way for another", set, "", func(s *story) { other(s, nil); pointAt(s, "other"); s.deleteWorkload() }},
		{"it goes with its Rollout", set, "", func(s *story) { s.deleteRollout(); s.deleteWorkload() }},
		{"one that no Rollout names is held", set, NoNewRights, func(s *story) { other(s, nil); other(s, held) }},
		{"one that a Rollout names is held", set, "", func(s *story) { other(s, nil); pointAt(s, "other"); other(s, held) }},
	})
}

func TestSteady(t *testing.T) {
	crashedAgo := func(s *story, duration time.Duration) { s.step(0); s.replace("v2", 3); s.crash(3); s.wait(duration) }
	stepDoneAgo := func(s *story, duration time.Duration) { s.step(0); s.replace("v2", 3, 2); s.crash(3); s.wait(duration) }
	judge(t, []tale{
		{"a brief Ready lets the next pod go", set, Steady, func(s *story) { crashedAgo(s, 5*time.Second); s.replace("v2", 2) }},
		{"a step ends", daemon, Steady, func(s *story) { stepDoneAgo(s, 59*time.Second); s.step(1) }},
		{"the revision is promoted", set, Steady, func(s *story) {
			s.skipTo(3)
			s.replace("v2", 3, 2, 1, 0)
			s.crash(3)
			s.wait(5 * time.Second)
			s.answer(makeStable)
		}},
		{"twice the run has not passed", set, Steady, func(s *story) {
			s.configure(map[string]any{"steadySeconds": int64(5)})
			stepDoneAgo(s, 15*time.Second)
			s.step(1)
		}},
		{"the pod has stayed ready", set, "", func(s *story) { crashedAgo(s, time.Minute); s.replace("v2", 2); s.step(1) }},
		{"the crash is in the same instant", set, "", func(s *story) { stepDoneAgo(s, 0); s.step(1) }},
		{"the kubelet gives the run no start", set, "", func(s *story) {
			stepDoneAgo(s, time.Minute)
			s.pods[3].Status.ContainerStatuses[0].LastTerminationState.Terminated.StartedAt = metav1.Unix(0, 0)
			s.step(1)
		}},
		{"the rule is off", set, "", func(s *story) {
			s.configure(map[string]any{"steadySeconds": int64(0)})
			stepDoneAgo(s, 5*time.Second)
			s.step(1)
		}},
		{"an abort", set, "", func(s *story) { crashedAgo(s, 5*time.Second); s.abort(); s.replace("v1", 3) }},
	})
}
