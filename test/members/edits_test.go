package members_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func TestMembersAreAddedRemovedAndReorderedAtRest(t *testing.T) {
	h := harness.New(t)
	zones, lost := h.Zones(abc, 1), story{h: h}
	a, b, c := zones[0], zones[1], zones[2]
	rollout := a.Rollout(noSteps, "resourcePlugin: {settle: 2s}")

	rollout.Patch(list(b, a))
	waitMembers(rollout, "b a")
	rollout.Patch(list(c, a))
	assert.Len(t, waitMembers(rollout, "c a").PluginStatus.Revisions, 1, "an edit is no update")
	waitHeld(h, b, false)
	assert.NotContains(t, h.Pod("b-0").Annotations, api.PodMetadataAnnotation)
	rollout.WaitPhase(harness.Healthy)
	assert.Empty(t, lost.since())

	harness.Members{a, c}.SetImage("v2")
	zones.WaitVersions("v2 | v1 | v2")
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "c a", lost.since())

	rollout.Patch("spec: {resourcePlugin: {workloadRefs: null, workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: a}}}")
	assert.Equal(t, "a-"+waitMembers(rollout, "").Status.StableRS, a.StatefulSet().Status.CurrentRevision)
	waitHeld(h, c, false)
	rollout.WaitPhase(harness.Healthy)
	assert.Empty(t, lost.since())

	wasHeld := false
	for _, change := range h.History().Changes {
		if set, isSet := change.Object.(*appsv1.StatefulSet); isSet && set.Name == "a" {
			isOurs := set.Labels[api.ManagedLabel] == "true"
			assert.True(t, isOurs || !wasHeld, "a was let go at resourceVersion %s", set.ResourceVersion)
			wasHeld = wasHeld || isOurs
		}
	}
}

func TestAnEditWaitsForTheUpdate(t *testing.T) {
	t.Parallel()
	for name, adopt := range map[string]func(harness.Members) *harness.Rollout{
		"of a list":        func(zones harness.Members) *harness.Rollout { return zones[:2].Rollout("db", harness.PausingAt(50)) },
		"of a workloadRef": func(zones harness.Members) *harness.Rollout { return zones[0].Rollout(harness.PausingAt(50)) },
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			zones := h.Zones(abc, 2)
			rollout := adopt(zones)
			zones[0].SetImage("v2")
			rollout.WaitPausedAt(1)

			rollout.Patch(list(zones[2], zones[0]))
			rollout.WaitPhase(harness.Paused, "the edit of the list of workloads waits")
			rollout.WaitEvent("MembersEditWaits")
			zones.StaysVersions("v1 v2 | v1 v1 | v1 v1", quiet)
			assert.False(t, isHeld(zones[2].StatefulSet()))

			rollout.Promote()
			waitMembers(rollout, "c a")
			waitHeld(h, zones[1], false)
			rollout.WaitPhase(harness.Healthy)
			zones.WaitVersions("v2 v2 | v1 v1 | v1 v1")
		})
	}
}

func TestAMissingMemberStopsTheUpdateButNotItsAbort(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 2)
	rollout := zones.Rollout("db", harness.PausingAt(34))
	zones.SetImage("v2")
	rollout.WaitPausedAt(1)

	h.Kubectl("delete", "statefulset", "c")
	rollout.WaitInvalid(`member c: StatefulSet "c" was not found`, "remove it from the list")
	rollout.Promote()
	zones[:2].StaysVersions("v2 v2 | v1 v1", quiet)
	rollout.Abort()
	zones[:2].WaitVersions("v1 v1 | v1 v1")

	rollout.Retry()
	rollout.Patch(list(zones[:2]...))
	waitMembers(rollout, "a b")
	rollout.WaitPausedAt(1)
	zones[:2].WaitVersions("v1 v2 | v1 v1")
}

func TestAnAbortWaitsForThePodsThatAMissingMemberHasLeftBehind(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc[:2], 2)
	rollout := zones.Rollout("db", harness.PausingAt(50))
	zones.SetImage("v2")
	rollout.WaitPausedAt(1)

	h.Kubectl("delete", "statefulset", "b", "--cascade=orphan")
	rollout.WaitInvalid(`member b: StatefulSet "b"`)
	h.SetPodState("b-0", kubelet.Unready)
	h.Kubectl("wait", "pod/b-0", "--for=condition=Ready=false")
	rollout.Abort()
	zones[:1].StaysVersions("v2 v2", pastSettling)
	h.SetPodState("b-0", kubelet.Healthy)
	zones[:1].WaitVersions("v1 v1")
}

func TestAMemberThatIsCreatedAgainDuringAnAbortGoesBackToo(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc[:2], 2)
	rollout := zones.Rollout("db", harness.PausingAt(100))
	zones.SetImage("v2")
	rollout.WaitPausedAt(1)

	again := zones[1].StatefulSet()
	again.ObjectMeta, again.Spec.UpdateStrategy = metav1.ObjectMeta{Name: again.Name}, appsv1.StatefulSetUpdateStrategy{}
	h.Kubectl("delete", "statefulset", "b", "--cascade=orphan")
	rollout.WaitInvalid(`member b: StatefulSet "b"`)
	rollout.Abort()
	zones[:1].WaitVersions("v1 v1")

	_, err := h.Kube.AppsV1().StatefulSets(h.Namespace).Create(h.Ctx, again, metav1.CreateOptions{})
	require.NoError(t, err)
	zones.WaitVersions("v1 v1 | v1 v1")
	rollout.WaitPhase(harness.Degraded, "aborted")
}

func TestAMistypedMemberCostsNoHold(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc[:2], 1)
	rollout := zones.Rollout("db", noSteps)
	rollout.Patch(list(zones[0], h.Workload("StatefulSet", "bb")))
	rollout.WaitInvalid(`"bb" was not found`)
	zones.SetImage("v2")
	zones.StaysVersions("v1 | v1", pastSettling)

	rollout.Patch(list(zones...))
	zones.WaitVersions("v2 | v2")
	rollout.WaitPhase(harness.Healthy)
}

func TestAMemberThatAnotherRolloutHolds(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 1)
	rollout, rival := zones[:2].Rollout("db", noSteps), zones[2].Rollout(noSteps)
	zones[1].NewRollout(noSteps).WaitInvalid(`already managed by Rollout "db"`)

	rollout.Patch(list(zones...))
	rollout.WaitInvalid(`member "c" is already managed by Rollout "c"`)
	zones[0].SetImage("v2")
	zones.StaysVersions("v1 | v1 | v1", pastSettling)
	rollout.Patch(list(zones[:2]...))
	zones.WaitVersions("v2 | v1 | v1")
	rollout.WaitPhase(harness.Healthy)

	rollout.Delete()
	waitHeld(h, zones[0], false)
	h.Rollout("b").WaitPhase(harness.Healthy)
	rival.WaitPhase(harness.Healthy)
	assert.Equal(t, "c", zones[2].StatefulSet().Annotations[api.RolloutAnnotation])
}

func TestWhatAListCannotDoIsRefused(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc[:2], 1)
	zones.NewRollout("blue", "blueGreen: {activeService: web}").WaitInvalid("blue-green cannot be used", "each member has its own")
	zones.NewRollout("routed", "canary: {stableService: web}").WaitInvalid("traffic routing cannot be used")
	zones.NewRollout("template", noSteps, "template: {metadata: {labels: {app: x}}}").WaitInvalid(`"spec.template" cannot be used`)
	assert.False(t, isHeld(zones[0].StatefulSet()))
}
