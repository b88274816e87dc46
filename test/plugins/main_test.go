// Package plugins_test runs plugin processes under the real controller, and the conformance check on a real cluster.
package plugins_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	// workers is how many Rollouts of one plugin the shared controller reconciles at once.
	workers         = 4
	serveArgument   = "serve-unwatchable"
	serveStrict     = "serve-strict"
	servePermitless = "serve-permitless"
	serveMisleading = "serve-misleading"
)

// scratch is a folder outside the checkout, which goes with the cluster.
var scratch string

func TestMain(m *testing.M) {
	plugins := map[string]resourceplugin.ResourcePlugin{serveArgument: &unwatchable{}, serveStrict: &strict{}, servePermitless: &permitless{}, serveMisleading: &misleading{}}
	if plugin := plugins[os.Args[len(os.Args)-1]]; plugin != nil {
		resourceplugin.Serve(plugin)
		return
	}
	harness.Main(m, harness.Options{
		Setup: register,
		// No call times out, so a test of a frozen plugin decides when it thaws.
		Controller: cluster.ControllerOptions{Args: []string{"--resource-plugin-timeout=1h", "--rollout-threads=" + strconv.Itoa(workers)}},
	})
}

// serverRecovered lets the plugin test/offline be downloaded.
var serverRecovered atomic.Bool

// register builds and installs the sample as the guide says, and lists the other tests' plugins beside it.
func register(ctx context.Context, c *cluster.Cluster) error {
	scratch = c.Dir
	sample, err := buildAsTheGuideSays(ctx)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(sample)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(filepath.Dir(sample))))
	routes.HandleFunc("/offline", func(w http.ResponseWriter, r *http.Request) {
		if serverRecovered.Load() {
			http.ServeFile(w, r, sample)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	server := httptest.NewServer(routes)
	objects, err := manifests.Parse([]byte(strings.NewReplacer(
		"https://example.com", server.URL,
		"<the output of sha256sum settings-plugin>", fmt.Sprintf("%x", sha256.Sum256(content)),
	).Replace(guide["Register"])))
	if err != nil {
		return err
	}
	others, err := otherEntries(ctx, sample, server.URL)
	if err != nil {
		return err
	}
	list, _, _ := unstructured.NestedString(objects[0].Object, "data", "resourcePlugins")
	if err := unstructured.SetNestedField(objects[0].Object, list+others, "data", "resourcePlugins"); err != nil {
		return err
	}
	return errors.Join(c.Apply(ctx, cluster.Namespace, objects), registerForOwnHost(ctx, c))
}

// registerForOwnHost gives the plugin host that the conformance test runs in this process its own list and folder.
func registerForOwnHost(ctx context.Context, c *cluster.Cluster) error {
	_, err := c.Kube.CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: cluster.ConfigMap},
		Data:       map[string]string{"resourcePlugins": fmt.Sprintf("[{name: test/statefulset, location: %q}]", location("statefulset"))},
	}, metav1.CreateOptions{})
	return errors.Join(err, os.Setenv("POD_NAMESPACE", metav1.NamespaceDefault), os.Chdir(scratch))
}

// otherEntries gives each test that signals or counts a plugin its own name, and so its own process.
func otherEntries(ctx context.Context, sample, serverURL string) (string, error) {
	statefulSet, err := cluster.Build(ctx, "./test/cmd/statefulset-plugin")
	if err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	list := fmt.Sprintf(`
- {name: test/missing, location: "%s/missing"}
- {name: test/offline, location: "%[1]s/offline"}
- {name: test/altered, location: %[2]q, sha256: %[3]x}
- {name: test/disabled, location: %[2]q, disabled: true}
`, serverURL, location("statefulset"), sha256.Sum256(nil))
	for name, command := range map[string]string{
		"statefulset": fmt.Sprintf("exec '%s'", statefulSet),
		"killed":      fmt.Sprintf("exec '%s'", statefulSet),
		"frozen":      fmt.Sprintf("exec '%s'", statefulSet),
		"greedy":      fmt.Sprintf("exec '%s'", sample),
		"watched":     fmt.Sprintf("exec '%s'", sample),
		"unwatchable": fmt.Sprintf("exec '%s' %s", self, serveArgument),
		"strict":      fmt.Sprintf("exec '%s' %s", self, serveStrict),
		"permitless":  fmt.Sprintf("exec '%s' %s", self, servePermitless),
		"misleading":  fmt.Sprintf("exec '%s' %s", self, serveMisleading),
		"dying":       fmt.Sprintf("[ -e '%s' ] && exit 1\nexec '%s'", filepath.Join(scratch, "dead"), statefulSet),
		"future":      "echo '1|2|unix|none|netrpc|'",
		"late":        fmt.Sprintf("[ -e '%s' ] || export KUBECONFIG=/\nexec '%s'", filepath.Join(scratch, "repaired"), sample),
	} {
		path := filepath.Join(scratch, name+".sh")
		if err := os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\necho $$ >'%s.pid'\n%s\n", path, command), 0o600); err != nil {
			return "", err
		}
		list += fmt.Sprintf("- {name: test/%s, location: %q}\n", name, location(name))
	}
	return list, nil
}

func location(name string) string { return "file://" + filepath.Join(scratch, name+".sh") }

// processOf returns the latest process of the plugin test/<name>.
func processOf(h *harness.H, name string) int {
	h.T.Helper()
	text, err := os.ReadFile(filepath.Join(scratch, name+".sh.pid"))
	require.NoError(h.T, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(h.T, err)
	return pid
}

func through(name string) string { return "resourcePlugin: {name: test/" + name + "}" }

// unwatchable is the StatefulSet plugin, but asks only for a watch that the controller has no right to.
type unwatchable struct{ resourceplugin.ResourcePlugin }

func (u *unwatchable) Init() error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	if err != nil {
		return err
	}
	config.QPS = -1
	u.ResourcePlugin = builtin.Plugins(kubernetes.NewForConfigOrDie(config))["statefulset"]
	return u.ResourcePlugin.Init()
}

func (u *unwatchable) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	result, err := u.ResourcePlugin.Run(rollout, input)
	result.Watches, result.RequeueAfter = []resourceplugin.Watch{{APIVersion: "v1", Kind: "LimitRange"}}, 0
	return result, err
}
