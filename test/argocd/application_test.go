//go:build linux

package argocd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// application is an Application and its Git repository. That has a chart, which no test changes, the user's values for
// it, and a folder "own" with the user's own manifests.
type application struct {
	*harness.H
	workload   *harness.Workload
	rollout    *harness.Rollout
	repository string
	client     dynamic.ResourceInterface
	// head is the last commit.
	head string
}

const applicationManifest = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}
  sources:
    - {repoURL: %[2]q, targetRevision: main, path: chart, helm: {valueFiles: [../values.yaml]}}
    - {repoURL: %[2]q, targetRevision: main, path: own}
  syncPolicy:
    automated: {selfHeal: true, prune: true}
    syncOptions: [ServerSideApply=%[3]t]
    retry: {limit: 100, refresh: true, backoff: {duration: 1s, maxDuration: 3s}}`

// newApplication returns once the chart runs on v1, with no Rollout.
func newApplication(h *harness.H, chart string, serverSide bool) *application {
	kind := "StatefulSet"
	if chart == "agent" {
		kind = "DaemonSet"
	}
	a := &application{H: h, workload: h.Workload(kind, "app"), rollout: h.Rollout("app"), repository: filepath.Join(h.Cluster.Dir, "git", h.Namespace)}
	a.client = h.Dynamic.Resource(schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}).Namespace(namespace)
	require.NoError(h.T, os.CopyFS(filepath.Join(a.repository, "chart"), os.DirFS(filepath.Join("..", "charts", chart))))
	require.NoError(h.T, os.Mkdir(filepath.Join(a.repository, "own"), 0o755))
	a.git("init", "--initial-branch=main")
	a.write("values.yaml", "tag: v1")
	a.write("own/.keep", "")
	a.commit()
	// Not through the harness, which would give it our controller's instance id.
	objects, err := manifests.Parse(fmt.Appendf(nil, applicationManifest, h.Namespace, "file://"+a.repository, serverSide))
	require.NoError(h.T, errors.Join(err, h.Cluster.Apply(h.Ctx, namespace, objects)))
	h.T.Cleanup(func() { require.NoError(h.T, a.client.Delete(h.Ctx, h.Namespace, metav1.DeleteOptions{})) })
	a.wait("Healthy")
	a.workload.WaitVersions("v1 v1 v1")
	return a
}

func (a *application) git(args ...string) string {
	a.T.Helper()
	command := a.Cluster.Command(a.Ctx, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir, command.Env = a.repository, append(command.Env, "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := command.CombinedOutput()
	require.NoError(a.T, err, string(output))
	return strings.TrimSpace(string(output))
}

func (a *application) write(file, text string) {
	require.NoError(a.T, os.WriteFile(filepath.Join(a.repository, file), []byte(text), 0o644))
}

func (a *application) commit() {
	a.git("add", "--all")
	a.git("commit", "--message=change")
	a.head = a.git("rev-parse", "HEAD")
}

// push commits, and tells Argo CD as a webhook would.
func (a *application) push() {
	a.commit()
	_, err := a.client.Patch(a.Ctx, a.Namespace, types.MergePatchType, []byte(`{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`), metav1.PatchOptions{})
	require.NoError(a.T, err)
}

func (a *application) release(version string) {
	a.write("values.yaml", "tag: "+version)
	a.push()
}

// manage commits a Rollout or a RolloutPlugin, and waits until that is Healthy.
func (a *application) manage(manifest string) {
	a.T.Helper()
	a.write("own/rollout.yaml", manifest)
	a.push()
	a.wait("Healthy")
}

type health struct{ Status, Message string }

type applicationStatus struct {
	Health health
	Sync   struct {
		Status    string
		Revisions []string
	}
	OperationState struct {
		Phase, Message string
		StartedAt      string
		RetryCount     int
	}
	Resources []struct {
		Kind, Status string
		Health       health
	}
	Conditions []struct{ Message string }
}

func (a *application) status() applicationStatus {
	a.T.Helper()
	object, err := a.client.Get(a.Ctx, a.Namespace, metav1.GetOptions{})
	require.NoError(a.T, err)
	var decoded struct{ Status applicationStatus }
	text, err := object.MarshalJSON()
	require.NoError(a.T, errors.Join(err, json.Unmarshal(text, &decoded)))
	return decoded.Status
}

// shows checks the health, and that Argo CD has compared the last commit.
func (a *application) shows(health, sync string) error {
	status := a.status()
	err := errors.Join(harness.Equal("health", status.Health.Status, health), harness.Equal("sync", status.Sync.Status, sync),
		harness.Equal("revisions", fmt.Sprint(status.Sync.Revisions), fmt.Sprint([]string{a.head, a.head})))
	if err != nil {
		return fmt.Errorf("%w\n%+v", err, status)
	}
	return nil
}

// wait waits until the last commit is synced, with this health.
func (a *application) wait(health string) {
	a.T.Helper()
	a.Eventually(func() error {
		return errors.Join(a.shows(health, "Synced"), harness.Equal("operation", a.status().OperationState.Phase, "Succeeded"))
	})
}

// staysAtRest requires that self-heal finds nothing to do, for longer than its first back-off.
func (a *application) staysAtRest(health string) {
	a.T.Helper()
	a.wait(health)
	lastSync := a.status().OperationState.StartedAt
	a.Stays(4*time.Second, func() error {
		return errors.Join(a.shows(health, "Synced"), harness.Equal("the last sync", a.status().OperationState.StartedAt, lastSync))
	})
}

// runAction has Argo CD's code run an action on the RolloutPlugin, and writes the result as its API server would.
func (a *application) runAction(name string) {
	a.T.Helper()
	a.Eventually(func() error {
		object, err := a.Resource(pluginapi.RolloutPluginGVR).Get(a.Ctx, "app", metav1.GetOptions{})
		require.NoError(a.T, err)
		before, err := object.MarshalJSON()
		require.NoError(a.T, err)
		var stderr bytes.Buffer
		command := a.Cluster.Command(a.Ctx, programs.argoCD, "action", name)
		command.Stdin, command.Stderr = bytes.NewReader(before), &stderr
		after, err := command.Output()
		if err != nil {
			return fmt.Errorf("%w: %s", err, &stderr)
		}
		patch, err := jsonpatch.CreateMergePatch(before, after)
		require.NoError(a.T, err)
		a.Patch(pluginapi.RolloutPluginGVR, "app", string(patch), "status")
		return nil
	})
}

// adopt returns what the CLI prints on stdout.
func (a *application) adopt() string {
	program, err := cluster.Build(a.Ctx, cluster.OurCLI)
	require.NoError(a.T, err)
	var warnings strings.Builder
	command := a.Cluster.Command(a.Ctx, program, "adopt", a.workload.Kind+"/app", "--namespace", a.Namespace)
	command.Stderr = &warnings
	manifest, err := command.Output()
	require.NoError(a.T, err, warnings.String())
	require.NotContains(a.T, warnings.String(), "the hold", "the hold policy has settled that")
	return string(manifest)
}
