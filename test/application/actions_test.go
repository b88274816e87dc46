package application_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestActionsSurroundEachPodInOrder(t *testing.T) {
	f := newSet(t, 2)
	f.update(noSteps, harness.ByRole, harness.Switchover, "connection: {port: http}",
		`before: [{name: drain, http: {method: POST, path: /drain}}, {name: flush, tcp: {port: text, send: "FLUSH {{pod.name}}\r\nQUIT\r\n"}}]`,
		`after: [{name: warm, http: {method: PUT, path: /warm}}, {name: undrain, http: {method: DELETE, path: /drain}}]`)
	f.waitUpdated()
	assert.Equal(t, []string{
		"POST /drain db-0:v1", "FLUSH db-0 db-0:v1", "stop db-0:v1", "PUT /warm db-0:v2", "DELETE /drain db-0:v2",
		"POST /switchover db-1:v1", "lead db-0:v2",
		"POST /drain db-1:v1", "FLUSH db-1 db-1:v1", "stop db-1:v1", "PUT /warm db-1:v2", "DELETE /drain db-1:v2",
	}, f.db.Story())
}

func TestAnActionIsRecordedBeforeItIsSent(t *testing.T) {
	f := newSet(t, 1)
	for path, stage := range map[string]pluginapi.TurnStage{"/drain": pluginapi.TurnBefore, "/undrain": pluginapi.TurnAfter} {
		f.db.Handle("*", path, func(http.ResponseWriter, *http.Request) {
			object, err := f.Resource(v1alpha1.RolloutGVR).Get(f.Ctx, "db", metav1.GetOptions{})
			if !assert.NoError(t, err) {
				return
			}
			rollout, err := api.FromUnstructured(object)
			if assert.NoError(t, err) && assert.NotNil(t, rollout.PluginStatus.Application) && assert.Len(t, rollout.PluginStatus.Application.Turns, 1) {
				turn := rollout.PluginStatus.Application.Turns[0]
				assert.Equal(t, []any{"db-0", stage, path[1:]}, []any{turn.Pod, turn.Stage, turn.Action})
			}
		})
	}
	f.update(noSteps, harness.Drain, harness.Undrain)
	f.waitUpdated()
	f.waitStory("POST /drain db-0:v1", "stop db-0:v1", "POST /undrain db-0:v2")
}

func TestAFailingActionIsRepeatedAndKeepsTheNextPod(t *testing.T) {
	f := newSet(t, 2)
	f.db.SetLeaders()
	mendBefore, mendAfter := f.db.Handle("*", "/drain", database.Fail), f.db.Handle("*", "/undrain", database.Fail)
	f.update(noSteps, with(harness.Drain, "timeout: 1s"), with(harness.Undrain, "timeout: 1s"))
	f.rollout.WaitMessage("drain", "db-1")
	f.waitForCount("db-1", "POST /drain", 3)
	assert.Empty(t, f.stopped())
	mendBefore()
	f.rollout.WaitMessage("undrain", "db-1")
	f.waitForCount("db-1", "POST /undrain", 3)
	f.waitStory("POST /drain db-1:v1", "stop db-1:v1", "POST /undrain db-1:v2")
	mendAfter()
	f.waitUpdated()
}

func TestAfterGoesToTheSamePodWhenItsTurnIsCalledOff(t *testing.T) {
	t.Parallel()
	for name, callOff := range map[string]func(*fixture){
		"abort":    func(f *fixture) { f.rollout.Abort() },
		"pause":    func(f *fixture) { f.rollout.Pause() },
		"revert":   func(f *fixture) { f.workload.SetImage("v1") },
		"no block": func(f *fixture) { f.rollout.Patch("spec: {paused: true, resourcePlugin: {application: null}}") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newSet(t, 2)
			f.db.Handle("*", "/drain", database.Fail)
			f.update(noSteps, harness.Drain, harness.Undrain)
			f.waitFor("db-1", "POST /drain")
			callOff(f)
			f.waitFor("db-1", "POST /undrain")
			f.staysStopped("")
			f.waitStory("POST /drain db-1:v1", "POST /undrain db-1:v1")
		})
	}
}

func TestAfterFollowsABadCanaryBack(t *testing.T) {
	f := newSet(t, 2)
	f.db.SetLeaders()
	f.adopt(harness.PausingAt(50), harness.Drain, harness.Undrain)
	f.workload.SetImage("v2-neverready")
	f.workload.WaitVersions("v1 v2-neverready!")
	f.rollout.Abort()
	f.waitAborted()
	f.waitStory("POST /drain db-1:v1", "stop db-1:v1", "stop db-1:v2-neverready", "POST /undrain db-1:v1")
}

func TestAfterGoesToAnotherPodWhenItsOwnIsScaledAway(t *testing.T) {
	f := newSet(t, 2)
	f.db.SetLeaders()
	letGo := f.Linger("db-1")
	f.update(noSteps, harness.Drain, `after: [{name: undrain, http: {method: POST, port: http, path: "/undrain?pod={{pod.name}}"}}]`)
	f.waitFor("db-1", database.Stopped)
	f.workload.Scale(1)
	letGo()
	f.waitUpdated()
	f.waitStory("POST /drain db-1:v1", "stop db-1:v1", "POST /undrain?pod=db-1 db-0:v1",
		"POST /drain db-0:v1", "stop db-0:v1", "POST /undrain?pod=db-0 db-0:v2")
}

func TestAPodThatBecomesLeaderDuringBeforeIsKept(t *testing.T) {
	f := newSet(t, 3)
	mend := f.db.Handle("db-1", "/drain", database.Fail)
	f.update(harness.PausingAt(34), harness.ByRole, harness.Drain, harness.Undrain)
	f.waitFor("db-1", "POST /drain")
	f.db.SetLeaders("db-1")
	mend()
	f.rollout.WaitPausedAt(1)
	f.waitStory("POST /drain db-1:v1", "POST /undrain db-1:v1", "POST /drain db-2:v1", "stop db-2:v1", "POST /undrain db-2:v2")
	f.rollout.Abort()
	f.waitAborted()
}

func TestAfterOutlivesTheController(t *testing.T) {
	f := newSet(t, 2)
	controller := f.OwnController(cluster.ControllerOptions{})
	answer, letGo := f.db.Handle("db-0", "/drain", database.Hang), f.Linger("db-1")
	f.update(noSteps, harness.Drain, harness.Undrain)

	// The pod comes back while there is no controller.
	f.waitFor("db-1", database.Stopped)
	controller.Kill()
	letGo()
	f.Eventually(func() error {
		return harness.Equal("db-1 is ready", !strings.Contains(f.workload.Versions(), "!") && len(f.Pods()) == 2, true)
	})
	require.NoError(t, controller.Restart())

	// The controller never learns what became of this call, and the update is aborted before it is back.
	f.waitFor("db-0", "POST /drain")
	controller.Kill()
	answer()
	f.rollout.Abort()
	require.NoError(t, controller.Restart())
	f.waitAborted()
	f.waitFor("db-1:v1", "POST /undrain")
	assert.NotEmpty(t, f.db.Events("db-1:v2", "POST /undrain"))
	assert.NotEmpty(t, f.db.Events("db-0:v1", "POST /undrain"))
	assert.Empty(t, f.db.Events("db-0", database.Stopped))
}

func (f *fixture) startDeletion() {
	f.T.Helper()
	require.NoError(f.T, f.Resource(v1alpha1.RolloutGVR).Delete(f.Ctx, "db", metav1.DeleteOptions{}))
}

func (f *fixture) waitDeleted() {
	f.T.Helper()
	f.Eventually(func() error {
		_, err := f.Resource(v1alpha1.RolloutGVR).Get(f.Ctx, "db", metav1.GetOptions{})
		return harness.Equal("the Rollout has gone", apierrors.IsNotFound(err), true)
	})
}

func TestADeletionWaitsForAfter(t *testing.T) {
	f := newSet(t, 2)
	f.db.Handle("*", "/drain", database.Fail)
	mend := f.db.Handle("*", "/undrain", database.Fail)
	f.update(noSteps, harness.Drain, harness.Undrain)
	f.waitFor("db-1", "POST /drain")
	f.startDeletion()
	f.waitForCount("db-1:v1", "POST /undrain", 2)
	assert.NotNil(t, f.rollout.Get().DeletionTimestamp)
	mend()
	f.waitDeleted()
	assert.GreaterOrEqual(t, len(f.db.Events("db-1:v1", "POST /undrain")), 3, "two that failed, and one that did not")
}

func TestADeletionWaitsForThePodThatIsOwedAfter(t *testing.T) {
	f := newSet(t, 2)
	letGo := f.Linger("db-1")
	f.update(noSteps, harness.Drain, harness.Undrain)
	f.waitFor("db-1", database.Stopped)
	f.startDeletion()
	f.staysStopped("db-1:v1")
	letGo()
	f.waitDeleted()
	assert.NotEmpty(t, f.db.Events("db-1", "POST /undrain"))
}

func TestADeletionWaitsNoLongerThanTheTimeout(t *testing.T) {
	f := newSet(t, 1)
	f.db.Handle("*", "/undrain", database.Fail)
	f.update(noSteps, harness.Drain, with(harness.Undrain, "timeout: 2s"))
	f.waitFor("db-0", "POST /undrain")
	f.rollout.Delete()
}
