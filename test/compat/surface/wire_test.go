package surface

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	"github.com/hashicorp/go-plugin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/loader"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/probe"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/release"
)

const wireFile = "wire.json"

// The names that are written here reach the record only if the released plugin answers to them.
func TestRecordWire(t *testing.T) {
	recording, program := release.Recording(t), buildProbeIn(t, released(t, "RELEASED_SOURCE"))
	recorded := conversation{
		Handshake: plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "ARGO_ROLLOUTS_RPC_PLUGIN", MagicCookieValue: "resource"},
		Service:   "ResourcePlugin", RPCMethod: "Plugin.Call",
	}
	sample := string(output(t, "", exec.Command(program, "sample")))
	requests := []string{`{"method":"Init"}`}
	// A panic comes last, because the controller then gives the process up.
	for _, call := range [][2]string{{"Run", "Running"}, {"Abort", "Failed"}, {"Terminate", "Successful"}, {"Run", "error"}, {"Run", "panic"}} {
		request := strings.Replace(sample, "{", fmt.Sprintf(`{"method":%q,`, call[0]), 1)
		requests = append(requests, strings.Replace(request, `"Running"`, `"`+call[1]+`"`, 1))
	}
	lastCall := filepath.Join(t.TempDir(), "call")
	send, err := recorded.dial(t, exec.Command(program, lastCall))
	require.NoError(t, err)
	for _, request := range requests {
		reply, err := send([]byte(request))
		require.NoError(t, err)
		recorded.Exchanges = append(recorded.Exchanges, exchange{[]byte(request), reply, readJSON[probe.Call](t, lastCall)})
	}
	text, err := json.MarshalIndent(recorded, "", "  ")
	require.NoError(t, err)
	recording.Write(t, wireFile, append(text, '\n'))
}

// buildProbeIn compiles the probe against a release. An overlay puts it in that module without writing there.
func buildProbeIn(t *testing.T, source string) string {
	dir := t.TempDir()
	main, overlay, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "probe")
	require.NoError(t, os.WriteFile(main, []byte(`package main
import ("log"; "os"; "`+module+`/recorder/probe")
func main() { if err := probe.Main(os.Args[1]); err != nil { log.Fatal(err) } }`), 0o600))
	replace := map[string]string{filepath.Join(source, "recorder", "main.go"): main}
	files, err := filepath.Glob(filepath.Join(repository(t), "test", "compat", "internal", "probe", "*.go"))
	require.NoError(t, err)
	for _, file := range files {
		replace[filepath.Join(source, "recorder", "probe", filepath.Base(file))] = file
	}
	text, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(overlay, text, 0o600))
	output(t, source, exec.Command("go", "build", "-buildvcs=false", "-overlay", overlay, "-o", program, "./recorder"))
	return program
}

func TestLoaderRunsAnOldPlugin(t *testing.T) {
	release.Each(t, func(t *testing.T, r release.Release) { assert.Empty(t, loaderBreaks(t, r.Path(wireFile))) })
}

func TestServeAnswersAnOldController(t *testing.T) {
	release.Each(t, func(t *testing.T, r release.Release) { assert.Empty(t, serveBreaks(t, r.Path(wireFile))) })
}

// A recording that is edited differs from today's code just as it would if the code had been.
func TestWireChecksFindBreaks(t *testing.T) {
	text := string(release.All(t)[0].Read(t, wireFile))
	for name, edit := range map[string][]string{
		"cookie":         {`"resource"`, `"workload"`},
		"service":        {`"ResourcePlugin"`, `"Plugin"`},
		"request field":  {`"newUnits"`, `"units"`},
		"reply field":    {`"awaitingRestart"`, `"restarts"`},
		"swapped fields": {`"newUnits"`, `"stableUnits"`, `"stableUnits"`, `"newUnits"`},
		"error field":    {`"error":`, `"failure":`},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), wireFile)
			require.NoError(t, os.WriteFile(file, []byte(strings.NewReplacer(edit...).Replace(text)), 0o600))
			assert.NotEmpty(t, loaderBreaks(t, file))
			assert.NotEmpty(t, serveBreaks(t, file))
		})
	}
}

// serveBreaks sends the recorded requests to a plugin that is built on today's Serve.
func serveBreaks(t *testing.T, file string) (findings []string) {
	recorded, lastCall := readJSON[conversation](t, file), filepath.Join(t.TempDir(), "call")
	t.Setenv(roleVariable, "probe")
	send, err := recorded.dial(t, exec.Command(thisProgram(t), lastCall))
	if err != nil {
		return []string{err.Error()}
	}
	for _, old := range recorded.Exchanges {
		reply, err := send(old.Request)
		if err != nil {
			return append(findings, err.Error())
		}
		call := readJSON[probe.Call](t, lastCall)
		if call.Method != old.Call.Method {
			findings = append(findings, old.Call.Method+" called "+call.Method)
		}
		findings = slices.Concat(findings, release.Lost(old.Call.Received, call.Received), lostJSON(old.Reply, reply))
	}
	return findings
}

// loaderBreaks makes the recorded calls through today's loader, to a stand-in for the recorded plugin.
func loaderBreaks(t *testing.T, file string) (findings []string) {
	recorded := readJSON[conversation](t, file)
	old, err := loadStandIn(t, file)
	if err != nil {
		return []string{err.Error()}
	}
	methods := map[string]func(*v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error){
		"Run": old.Run, "Abort": old.Abort, "Terminate": old.Terminate,
	}
	// Loading has made the first call, which is Init.
	for _, exchange := range recorded.Exchanges[1:] {
		var input probe.Sample
		require.NoError(t, kubejson.Unmarshal(exchange.Request, &input))
		result, err := methods[exchange.Call.Method](input.Rollout, input.Context)
		findings = slices.Concat(findings, release.Lost(exchange.Call.Received, probe.Fields(input)), release.Lost(exchange.Call.Returned, probe.Fields(result)))

		wanted := map[any]string{"error": "the probe was told to fail", "panic": "panicked in Run: the probe was told to panic"}[input.Context.Config["outcome"]]
		if (err != nil) != (wanted != "") || !strings.Contains(fmt.Sprint(err), wanted) {
			findings = append(findings, fmt.Sprintf("%s gave the error %v, not %q", exchange.Call.Method, err, wanted))
		}
	}
	return findings
}

func loadStandIn(t *testing.T, file string) (resourceplugin.ResourcePlugin, error) {
	// The loader copies a plugin into the working directory, and a script is less to copy.
	script := filepath.Join(t.TempDir(), "plugin")
	require.NoError(t, os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\n%s=replay exec %q %q\n", roleVariable, thisProgram(t), file), 0o700))
	t.Chdir(t.TempDir())
	registry := loader.Load(t.Context(), loader.Options{Kube: fake.NewClientset(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: defaults.Namespace(), Name: defaults.DefaultRolloutsConfigMapName},
		Data:       map[string]string{"resourcePlugins": fmt.Sprintf("[{name: test/probe, location: %q}]", "file://"+script)},
	})})
	t.Cleanup(registry.Close)
	return registry.Get("test/probe")
}

func thisProgram(t *testing.T) string {
	program, err := os.Executable()
	require.NoError(t, err)
	return program
}

func readJSON[T any](t *testing.T, file string) (value T) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &value))
	return value
}
