package dashboard_test

import (
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestAListOfWorkloads(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones([]string{"west", "east", "north"}, 2, harness.Parallel)
	rollout := zones.Rollout("zones", `canary: {steps: [{setWeight: 50}, {pause: {}}]}`)
	u := newUser(h)
	u.openRollout("zones")
	u.sees(".title", "3 StatefulSets")
	u.reviewImage("app:v2")
	u.reads("dialog .chips li", "west-1 west-0 east-1 east-0 north-1 north-0")
	u.fitsEveryScreen("members-set-image")
	u.confirm()
	rollout.WaitPausedAt(1)
	zones.WaitVersions("v2 v2 | v1 v2 | v1 v1")
	u.sees("#situation", "with 3 of 6 pods updated")
	u.reads(".group h3", "west 2/2 ready · 2 new east 2/2 ready · 1 new north 2/2 ready")
	u.reads("#changes figcaption", "west, east, north")
	u.fitsEveryScreen("members")

	u.begin("abort")
	u.sees("dialog .chips li", "east-1", "west-0", "west-1")
	u.counts("dialog .chips li", 3)
	u.confirm()
	zones.WaitVersions("v1 v1 | v1 v1 | v1 v1")
	u.begin("undo")
	u.reads("dialog figcaption", "west, east, north")
	u.confirm()
	rollout.WaitPhase(harness.Healthy)
	u.sees("#changes", "None")
}

// A member that a revision leaves unchanged is part of that one and the one before.
func TestRevisionsThatChangeOneMemberEach(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones([]string{"west", "east"}, 2, harness.Parallel)
	rollout := zones.Rollout("zones", `canary: {steps: [{setWeight: 50}, {pause: {}}]}`)
	u := newUser(h)
	u.openRollout("zones")

	zones[1].SetImage("v2")
	rollout.WaitPausedAt(1)
	zones.WaitVersions("v1 v1 | v1 v2")
	u.sees("#situation", "with 1 of 2 pods updated")
	u.reads("#revisions strong", "Revision 2 · new Revision 1 · stable")
	u.sees(`[data-pod="west-0"]`, "rev 1 · stable")
	u.reads(".tile.new strong", "east-1")
	u.reads("#changes figcaption", "east")
	u.fitsEveryScreen("one-member")
	u.begin("promote")
	u.reads("dialog .chips li", "east-0")
	u.confirm()
	rollout.WaitPhase(harness.Healthy)

	zones[0].SetImage("v3")
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	u.reads("#revisions strong", "Revision 3 · stable Revision 2 Revision 1")
	u.click(`[aria-label="Undo to revision 1"]`)
	u.reads("dialog figcaption", "west east")
	u.reads("dialog .chips li", "west-1 west-0 east-1 east-0")
	u.confirm()
	rollout.WaitPausedAt(1)
	zones.WaitVersions("v1 v1 | v2 v2")
}

func TestAMemberThatIsMissingIsNamed(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones([]string{"west", "east"}, 1)
	zones.Rollout("zones", twoPauses)
	u := newUser(h)
	u.openRollout("zones")
	h.Kubectl("delete", "statefulset", "east")
	u.sees("#pods", "StatefulSet east does not exist", "west-0")
	u.sees("#situation", "east")
	u.fitsEveryScreen("missing-member")
}
