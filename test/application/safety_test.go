package application_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	secretLabel = "resourceplugin.argoproj.io/application-secret"
	token       = "made-up-token-0815"
	bearer      = `connection: {secretName: db, headers: {Authorization: "Bearer {{secret.token}}"}}`
)

func (f *fixture) secret(isLabelled bool, data map[string]string) {
	f.T.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db"}, StringData: data}
	if isLabelled {
		secret.Labels = map[string]string{secretLabel: "true"}
	}
	_, err := f.Kube.CoreV1().Secrets(f.Namespace).Create(f.Ctx, secret, metav1.CreateOptions{})
	require.NoError(f.T, err)
}

func (f *fixture) patchSecret(patch string) {
	f.T.Helper()
	f.Patch(corev1.SchemeGroupVersion.WithResource("secrets"), "db", patch)
}

// staysSilent waits for calls that are under way, and requires that no other comes, even in a further reconcile.
func (f *fixture) staysSilent() {
	f.T.Helper()
	f.Eventually(func() error {
		calls := f.db.Calls()
		return harness.Equal("the calls have ended", len(calls) == 0 || time.Since(calls[len(calls)-1].At) > twoProbes, true)
	})
	before := len(f.db.Calls())
	f.rollout.Patch(fmt.Sprintf("metadata: {annotations: {test/nudged: %q}}", time.Now()))
	f.Stays(twoProbes, func() error { return harness.Equal("calls", len(f.db.Calls()), before) })
}

func TestNoCallIsMadeAtRest(t *testing.T) {
	fields := []string{harness.ByRole, harness.CaughtUp, harness.Switchover, harness.Drain, harness.Undrain}
	t.Parallel()
	t.Run("after adoption, scaling and a lost pod", func(t *testing.T) {
		f := newSet(t, 2)
		f.adopt(noSteps, fields...)
		f.workload.Scale(3)
		f.DeletePod("db-0")
		f.workload.WaitVersions("v1 v1 v1")
		f.staysSilent()
		assert.Empty(t, f.db.Calls())
	})
	t.Run("after an update", func(t *testing.T) {
		f := newSet(t, 1)
		f.update(noSteps, fields...)
		f.waitUpdated()
		f.staysSilent()
	})
	t.Run("after an abort", func(t *testing.T) {
		f := newSet(t, 1)
		f.pauseWithAllUpdated(fields...)
		f.rollout.Abort()
		f.waitAborted()
		f.staysSilent()
	})
}

func TestNoCallGoesToAnUndeclaredPort(t *testing.T) {
	f := newSet(t, 2)
	port := strconv.Itoa(database.UndeclaredPort)
	f.adopt(noSteps, harness.CaughtUp)
	f.rollout.Patch(`spec: {resourcePlugin: {application: {checks: [{name: hidden, http: {port: ` + port + `}}]}}}`)
	f.workload.SetImage("v2")
	f.rollout.WaitMessage(port)
	f.staysStopped("")

	// The new template's word does not count for the old pods.
	f.workload.Patch(`spec: {template: {spec: {containers: [{name: app, image: "app:v2", ports: [{containerPort: ` + port + `}]}]}}}`)
	f.rollout.WaitMessage(port)
	f.staysStopped("")
	assert.Empty(t, f.db.Calls())
}

func TestNoCallGoesToAnotherWorkloadsPod(t *testing.T) {
	f := newSet(t, 2)
	// Its pod has the labels that db selects.
	f.StatefulSet("other", 1, harness.WithDatabase, func(set *appsv1.StatefulSet) {
		set.Spec.Selector.MatchLabels = map[string]string{"name": "other"}
		set.Spec.Template.Labels = map[string]string{"name": "other", "app": "db"}
	})
	f.update(noSteps, harness.ByRole, harness.CaughtUp, harness.Switchover)
	f.waitUpdated()
	assert.Empty(t, f.db.Events("other-0", ""))
}

func TestARedirectIsNotFollowed(t *testing.T) {
	f := newSet(t, 2)
	mend := f.db.Handle("db-0", "/health", http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP)
	f.update(noSteps, `checks: [{name: healthy, http: {port: http, path: /health}}]`)
	f.rollout.WaitMessage("healthy", "db-0")
	f.staysStopped("")
	mend()
	f.waitUpdated()
	assert.Empty(t, f.db.Events("*", "GET /elsewhere"))
}

func TestAReplyIsBounded(t *testing.T) {
	f := newSet(t, 2)
	padded := func(size int) http.HandlerFunc {
		return database.Reply(http.StatusOK, `{"lag": 0}`+strings.Repeat(" ", size))
	}
	f.db.Handle("db-0:v1", "/status", padded(2<<20))
	f.update(noSteps, harness.CaughtUp)
	f.waitFor("db-0", "GET /status")
	f.rollout.WaitMessage("caught-up", "db-0")
	f.staysStopped("")
	f.db.Handle("db-0:v1", "/status", padded(1<<19))
	f.waitUpdated()
}

func TestASilentPodHoldsUpNoOtherRollout(t *testing.T) {
	f := newSet(t, 2)
	f.OwnController(cluster.ControllerOptions{Args: []string{"--rollout-threads=1"}})
	other := f.StatefulSet("other", 1)
	otherRollout := other.Rollout(harness.PausingAt(100))

	// The other Rollout must move while one and the same call is open.
	otherMoved := make(chan struct{})
	var stayedOpen atomic.Bool
	f.db.Handle("db-1", "/drain", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-otherMoved:
			stayedOpen.Store(true)
		case <-r.Context().Done():
		}
	})
	f.update(noSteps, harness.Drain)
	f.waitFor("db-1", "POST /drain")
	otherRollout.Patch("spec: {paused: true}")
	otherRollout.WaitPhase(harness.Paused)
	close(otherMoved)
	f.waitUpdated()
	assert.True(t, stayedOpen.Load())
	assert.Len(t, f.db.Events("db-1", "POST /drain"), 1)
}

func TestASecretNeedsItsLabel(t *testing.T) {
	f := newSet(t, 2)
	f.secret(false, map[string]string{"token": token + "\n"})
	f.adopt(noSteps, harness.CaughtUp)
	f.rollout.Patch("spec: {resourcePlugin: {application: {" + bearer + "}}}")
	f.workload.SetImage("v2")
	f.rollout.WaitMessage(secretLabel)
	f.staysStopped("")
	assert.Empty(t, f.db.Calls())

	f.patchSecret(`metadata: {labels: {` + secretLabel + `: "true"}}`)
	f.waitUpdated()
	for _, call := range f.db.Calls() {
		assert.Equal(t, "Bearer "+token, call.Header.Get("Authorization"))
	}
}

func TestTLSAndCredentials(t *testing.T) {
	f := newSet(t, 2)
	credentials, err := f.db.ServeTLS("db-0.example.test", "db-1.example.test")
	require.NoError(t, err)
	credentials["password"] = token
	f.secret(true, credentials)
	f.update(noSteps, `connection: {secretName: db, tls: {serverName: other.example.test},
  basicAuth: {username: admin, password: "{{secret.password}}"}, sendFirst: "AUTH {{secret.password}}\r\n"}`,
		`leader: {http: {port: https, path: /leader}}`, `handover: {tcp: {port: text-tls, send: "FAILOVER {{successor.name}}\r\nQUIT\r\n"}}`)
	f.rollout.WaitMessage("certificate")
	f.staysStopped("")
	assert.Empty(t, f.db.Calls())

	f.rollout.Patch(`spec: {resourcePlugin: {application: {connection: {tls: {serverName: "{{pod.name}}.example.test"}}}}}`)
	f.waitUpdated()
	f.waitStory("stop db-0:v1", "FAILOVER db-0 db-1:v1", "lead db-0:v2", "stop db-1:v1")
	assert.Equal(t, "AUTH "+token, f.waitFor("db-1", "AUTH").What)
	probe := f.waitFor("db-1", "GET /leader")
	user, password, _ := (&http.Request{Header: probe.Header}).BasicAuth()
	assert.Equal(t, []string{"db-1.example.test", "admin", token}, []string{probe.ServerName, user, password})
}

func TestTLSTrustsOnlyTheSecretsAuthority(t *testing.T) {
	f := newSet(t, 2)
	earlier, earlierErr := f.db.ServeTLS("db.example.test")
	credentials, err := f.db.ServeTLS("db.example.test")
	require.NoError(t, errors.Join(earlierErr, err))
	authority := credentials["ca.crt"]
	credentials["ca.crt"] = earlier["ca.crt"]
	f.secret(true, credentials)
	f.update(noSteps, fmt.Sprintf(`connection: {secretName: db, tls: {serverName: db.example.test, ports: [%d]}}`, database.HTTPSPort),
		`checks: [{name: secure, http: {port: https}}]`, harness.Drain)
	f.rollout.WaitMessage("secure", "certificate")
	f.staysStopped("")
	assert.Empty(t, f.db.Calls())

	f.patchSecret(fmt.Sprintf("stringData: {ca.crt: %q}", authority))
	f.waitUpdated()
	assert.Equal(t, database.HTTPPort, f.waitFor("db-0", "POST /drain").Port, "a port that TLS is not for")
}

func TestRepliesAndCredentialsReachNoStatusEventOrLog(t *testing.T) {
	f := newSet(t, 2)
	controller := f.OwnController(cluster.ControllerOptions{Args: []string{"--loglevel=debug"}})
	f.secret(true, map[string]string{"token": token})
	f.adopt(noSteps, bearer, harness.ByRole,
		`checks: [{name: caught-up, http: {port: http, path: "/lag?token={{secret.token}}&note={{pod.result.note}}"}, condition: asInt(result.lag) < 1000}]`,
		`handover: {http: {port: http, path: "/switchover?note={{pod.result.note}}", json: {candidate: "{{successor.name}}"}}}`)

	// Each of these makes a library put the reply, or the request, into its error.
	raw := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			if connection, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
				fmt.Fprint(connection, text)
				connection.Close()
			}
		}
	}
	for i, handler := range []http.HandlerFunc{
		database.Reply(http.StatusOK, `{"lag": "`+database.Private+`"}`),
		database.Reply(http.StatusOK, database.Private),
		http.RedirectHandler("/"+database.Private, http.StatusFound).ServeHTTP,
		raw(database.Private + "\r\n\r\n"),
		raw("HTTP/1.1 500 " + database.Private + "\r\n\r\n"),
		raw("HTTP/1.1 500 Error\r\nContent-Length: 0\r\n\r\n" + database.Private),
		raw(""),
	} {
		if f.db.Handle("*", "/lag", handler); i == 0 {
			f.workload.SetImage("v2")
		}
		f.waitForCount("db-1", "GET /lag", len(f.db.Events("db-1", "GET /lag"))+1)
	}
	mend := f.db.Handle("*", "/switchover", database.Fail)
	f.db.Handle("*", "/lag", database.Reply(http.StatusOK, `{"lag": "0"}`))
	f.waitFor("db-1", "POST /switchover?note="+database.Private)
	mend()
	f.waitUpdated()

	log, err := os.ReadFile(controller.LogFile)
	require.NoError(t, err)
	require.Contains(t, string(log), f.Namespace)
	changes, changesErr := json.Marshal(f.History().Changes)
	events, eventsErr := json.Marshal(f.Events(""))
	require.NoError(t, errors.Join(changesErr, eventsErr))
	require.Contains(t, string(changes), `"stage":"Handover"`, "the history has our part of the status")
	for place, text := range map[string][]byte{"log": log, "objects": changes, "events": events} {
		for _, private := range []string{database.Private, token} {
			if at := strings.Index(string(text), private); at >= 0 {
				t.Errorf("%s in the %s: %s", private, place, text[max(at-200, 0):at+len(private)])
			}
		}
	}
}

func TestSubstitutedValuesStayText(t *testing.T) {
	const awkward = "a\",\"admin\":true,\"b\":\"/../switchover?c=d&e#f {{secret.token}}\r\nFLUSHALL\r\n%2F\\"
	f := newSet(t, 1)
	f.secret(true, map[string]string{"token": token})
	status, err := json.Marshal(map[string]string{"role": "primary", "note": awkward, "up": ".."})
	require.NoError(t, err)
	f.db.Handle("*", "/status", database.Reply(http.StatusOK, string(status)))
	f.update(noSteps, "connection: {secretName: db}", harness.ByRole, `before: [
  {name: json, http: {port: http, path: /json, json: {note: "{{pod.result.note}}"}}},
  {name: path, http: {method: PUT, port: http, path: "/notes/{{pod.result.up}}/{{pod.result.note}}/x?note={{pod.result.note}}"}},
  {name: send, tcp: {port: text, send: "SET note {{pod.result.note}}\r\nQUIT\r\n"}}]`)
	f.waitUpdated()

	var body map[string]any
	require.NoError(t, json.Unmarshal([]byte(f.waitFor("db-0", "POST /json").Body), &body))
	assert.Equal(t, map[string]any{"note": awkward}, body)

	target, err := url.ParseRequestURI(strings.TrimPrefix(f.waitFor("db-0", "PUT /notes").What, "PUT "))
	require.NoError(t, err)
	assert.Equal(t, "/notes/../"+awkward+"/x", target.Path)
	assert.Len(t, strings.Split(target.EscapedPath(), "/"), 5, "segments")
	assert.NotContains(t, target.EscapedPath(), "/../")
	assert.Equal(t, url.Values{"note": {awkward}}, target.Query())

	sent, err := strconv.Unquote(strings.TrimPrefix(f.waitFor("db-0", "SET note ").What, "SET note "))
	require.NoError(t, err)
	assert.Equal(t, awkward, sent)
	assert.Len(t, f.db.Story(), 4, "three actions and the pod's end")
}

func TestAValueCannotAddAHeader(t *testing.T) {
	f := newSet(t, 1)
	mend := f.db.Handle("*", "/status", database.Reply(http.StatusOK, `{"role": "primary", "note": "a\r\nX-Admin: true"}`))
	f.update(noSteps, harness.ByRole, `before: [{name: noted, http: {method: POST, port: http, headers: {X-Note: "{{pod.result.note}}"}}}]`)
	f.rollout.WaitMessage("noted", "db-0")
	f.staysStopped("")
	mend()
	f.waitUpdated()
	for _, call := range f.db.Calls() {
		assert.NotContains(t, call.Header, "X-Admin")
	}
}
