package dashboard_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestAnUpdateFromStartToEnd(t *testing.T) {
	h := harness.New(t)
	set := h.StatefulSet("db", 4, harness.Parallel)
	rollout := set.Rollout(twoPauses)
	u := newUser(h)
	u.openRollout("db")
	u.sees("#situation", "Up to date")
	u.fitsEveryScreen("at-rest")

	u.reviewImage("app v2")
	u.sees("dialog [role=alert]", `"app v2" is not the name of an image`)
	u.write("app:v2")
	u.press("Enter")
	u.sees("dialog", "until step 2, where it waits for you", "image: app:v1", "image: app:v2")
	u.reads("dialog .moves > :first-child .chips li", "db-3")
	u.fitsEveryScreen("set-image")
	u.press("Enter")
	set.StaysVersions("v1 v1 v1 v1", time.Second)
	u.confirm()
	u.sees("#situation", "Waiting for your approval, with 1 of 4 pods updated: promote to go on, or abort to go back.")
	u.reads(".tile.new strong", "db-3")
	u.sees("[aria-current=step]", "Pause", "until you promote")
	u.sees("#traffic", "25% new")
	u.sees("#changes ins", "image: app:v2")

	u.begin("promote")
	u.reads("dialog .moves > :first-child .chips li", "db-2")
	u.sees("dialog .moves > :last-child", "Only after your next promote", "db-1 db-0")
	u.confirm()
	rollout.WaitPausedAt(3)
	set.WaitVersions("v1 v1 v2 v2")

	u.begin("abort")
	u.counts("dialog .chips li", 2)
	u.sees("dialog .moves", "Go back", "db-2", "db-3")
	u.confirm()
	set.WaitVersions("v1 v1 v1 v1")
	u.sees("#situation", "The update was aborted: undo")

	u.begin("retry")
	u.reads("dialog .moves > :first-child .chips li", "db-3")
	u.confirm()
	rollout.WaitPausedAt(1)
	set.WaitVersions("v1 v1 v1 v2")

	u.begin("promote-full")
	u.reads("dialog .chips li", "db-2 db-1 db-0")
	u.confirm()
	set.WaitVersions("v2 v2 v2 v2")
	u.sees("#situation", "Up to date")
	u.sees("#events", "RolloutAborted", "RolloutCompleted")
}

func TestPauseRestartAndUndo(t *testing.T) {
	h := harness.New(t)
	set, rollout := pausedSet(h)
	u := newUser(h)
	u.openRollout("db")

	u.click(`[aria-label="Undo to revision 1"]`)
	u.sees("dialog", "the stable one", "--to-revision=1")
	u.reads("dialog .chips li", "db-3")
	u.confirm()
	set.WaitVersions("v1 v1 v1 v1")
	rollout.WaitPhase(harness.Healthy)

	u.begin("pause")
	u.confirm()
	u.sees("#situation", "Someone has paused it: promote to resume")
	assert.True(t, rollout.Get().Spec.Paused)
	u.begin("promote")
	u.sees("dialog", "no pod is updated")
	u.confirm()
	u.sees("#situation", "Up to date")

	before := map[types.UID]bool{}
	for _, pod := range set.Pods() {
		before[pod.UID] = true
	}
	harness.AgePods()
	u.begin("restart")
	u.counts("dialog .chips li", 4)
	u.confirm()
	h.Eventually(func() error {
		for _, pod := range set.Pods() {
			if before[pod.UID] {
				return fmt.Errorf("%s has not been replaced", pod.Name)
			}
		}
		return nil
	})
	set.WaitVersions("v1 v1 v1 v1")
}

func TestAnOrdinaryRollout(t *testing.T) {
	h := harness.New(t)
	rollout := ordinary(h, "web", twoPauses)
	u := newUser(h)
	u.openRollout("web")
	podsOn := func(version string) (names []string) {
		for _, pod := range h.Pods() {
			if pod.DeletionTimestamp == nil && strings.HasSuffix(pod.Spec.Containers[0].Image, version) {
				names = append(names, pod.Name)
			}
		}
		return names
	}
	u.reviewImage("app:v2")
	u.confirm()
	rollout.WaitPausedAt(1)
	u.reads(".tile.new strong", podsOn("v2")[0])
	u.fitsEveryScreen("ordinary")
	u.begin("promote")
	u.confirm()
	rollout.WaitPausedAt(3)
	u.begin("undo")
	u.counts("dialog .chips li", 2)
	u.sees("dialog .chips", podsOn("v2")...)
	u.confirm()
	h.Eventually(func() error {
		return harness.Equal("pods on v1 and v2", fmt.Sprint(len(podsOn("v1")), len(podsOn("v2"))), "4 0")
	})
}

func TestAnActionIsRefusedOnceTheRolloutHasMovedOn(t *testing.T) {
	h := harness.New(t)
	set, rollout := pausedSet(h)
	u := newUser(h)
	u.openRollout("db")
	u.begin("promote")
	u.sees("dialog", "until step 4")

	rollout.Promote()
	rollout.WaitPausedAt(3)
	u.click("#confirm")
	u.sees("dialog", "has moved on since this was shown, so nothing was done", "until every pod is updated")
	u.fitsEveryScreen("moved-on")
	set.StaysVersions("v1 v1 v2 v2", 2*time.Second)

	// What was approved for v2 is no approval of v3.
	set.SetImage("v3")
	rollout.WaitPausedAt(1)
	u.click("#confirm")
	u.sees("dialog", "has moved on", "until step 4")
	rollout.StaysAt(harness.Paused, 1, 2*time.Second)

	u.confirm()
	rollout.WaitPausedAt(3)
	set.WaitVersions("v1 v1 v3 v3")
}

func TestAMissingRightIsNamed(t *testing.T) {
	h := harness.New(t)
	set, _ := pausedSet(h)
	h.Kubectl("create", "role", "viewer", "--verb=get,list,watch", "--resource=rollouts.argoproj.io")
	h.Kubectl("create", "rolebinding", "viewer", "--role=viewer", "--user=viewer")
	u := newUser(h, "--as=viewer", "--namespace="+h.Namespace)
	u.open("")
	u.click("a.rollout")
	u.sees("#situation", "Waiting for your approval")
	u.sees("#pods", "viewer, who may not list statefulsets in namespace "+h.Namespace)
	u.sees("#events", "may not list events")
	u.begin("abort")
	u.click("#confirm")
	u.sees("dialog [role=alert]", "You are signed in as viewer, who may not patch rollouts/status in namespace "+h.Namespace)
	u.fitsEveryScreen("forbidden")
	set.StaysVersions("v1 v1 v1 v2", time.Second)

	// An abort needs no right beyond the Rollout.
	h.Kubectl("create", "role", "aborter", "--verb=patch", "--resource=rollouts.argoproj.io/status")
	h.Kubectl("create", "rolebinding", "aborter", "--role=aborter", "--user=viewer")
	h.Kubectl("auth", "can-i", "patch", "rollouts.argoproj.io", "--subresource=status", "--as=viewer")
	u.confirm()
	set.WaitVersions("v1 v1 v1 v1")

	u = newUser(h, "--as=viewer")
	u.open("")
	u.sees("main", "Not allowed", "may not list rollouts in namespace default")
}

func TestReadOnly(t *testing.T) {
	h := harness.New(t)
	pausedSet(h)
	u := newUser(h, "--read-only", "--root-path=/team/a/")
	assert.True(t, strings.HasSuffix(u.dashboard.URL, "/team/a/"), u.dashboard.URL)
	u.openRollout("db")
	u.sees("body", "Read-only", "Waiting for your approval", "Revision 1")
	u.counts("[data-action], #revisions button", 0)
}
