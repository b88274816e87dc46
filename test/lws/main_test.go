// Package lws_test runs the LeaderWorkerSet plugin under our controller, against the real LeaderWorkerSet controller.
package lws_test

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const pluginName = "argoproj-labs/leaderworkerset"

// programs are LeaderWorkerSet's controller and our plugin. source is the folder of LeaderWorkerSet's module.
var programs struct{ controller, plugin, source string }

func TestMain(m *testing.M) {
	harness.ExitUnlessTestsRun(m)
	if err := build(context.Background()); err != nil {
		cluster.Say("lws: %v", err)
		os.Exit(1)
	}
	var controller *cluster.Process
	harness.Main(m, harness.Options{
		Cluster: cluster.WithMutatingPolicies(cluster.Options{
			Nodes: 3, Manifests: []string{filepath.Join(programs.source, "config", "crd", "bases")},
		}),
		Parallelism: 4,
		Setup: func(ctx context.Context, c *cluster.Cluster) (err error) {
			if controller, err = startLeaderWorkerSet(ctx, c); err != nil {
				return err
			}
			return errors.Join(listPlugin(ctx, c), installPolicies(ctx, c), hostPluginHere(c))
		},
		Finish: func() { controller.Kill() },
	})
}

func build(ctx context.Context) error {
	root, err := cluster.Root()
	if err != nil {
		return err
	}
	programs.controller, programs.plugin = filepath.Join(root, "bin", "test", "lws"), filepath.Join(root, "bin", "test", "leaderworkerset")
	cluster.Say("Building LeaderWorkerSet and its plugin. With an empty Go cache this takes about 3 minutes on two cores.")
	err = errors.Join(
		cluster.Run(ctx, "programs", "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", programs.controller, "sigs.k8s.io/lws/cmd"),
		cluster.Run(ctx, filepath.Join(root, "plugins", "leaderworkerset"), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", programs.plugin, "."))
	if err != nil {
		return err
	}
	source, err := exec.CommandContext(ctx, "go", "list", "-C", "programs", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/lws").Output()
	programs.source = strings.TrimSpace(string(source))
	return err
}

// listPlugin makes the one ConfigMap entry that turns the plugin on. The shipped role has the rights already.
func listPlugin(ctx context.Context, c *cluster.Cluster) error {
	_, err := c.Kube.CoreV1().ConfigMaps(cluster.Namespace).Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: cluster.ConfigMap},
		Data:       map[string]string{"resourcePlugins": fmt.Sprintf("[{name: %s, location: %q}]", pluginName, "file://"+programs.plugin)},
	}, metav1.CreateOptions{})
	return err
}

// startLeaderWorkerSet runs its controller with its webhooks on loopback, under the API server's own certificate.
func startLeaderWorkerSet(ctx context.Context, c *cluster.Cluster) (*cluster.Process, error) {
	port, portErr := cluster.FreePort()
	healthPort, healthErr := cluster.FreePort()
	key, keyErr := x509.MarshalPKCS8PrivateKey(c.Certificate.PrivateKey)
	dir, dirErr := os.MkdirTemp(c.Dir, "lws-")
	if err := errors.Join(portErr, healthErr, keyErr, dirErr); err != nil {
		return nil, err
	}
	for name, content := range map[string][]byte{
		"tls.crt": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate.Certificate[0]}),
		"tls.key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"config.yaml": fmt.Appendf(nil, `
apiVersion: config.lws.x-k8s.io/v1alpha1
kind: Configuration
leaderElection: {leaderElect: false}
internalCertManagement: {enable: false}
metrics: {bindAddress: "0"}
health: {healthProbeBindAddress: "127.0.0.1:%d"}
webhook: {host: 127.0.0.1, port: %d, certDir: %q}
`, healthPort, port, dir),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	command := exec.Command(programs.controller, "--config="+filepath.Join(dir, "config.yaml"), "--kubeconfig="+c.Kubeconfig, "--zap-log-level=error")
	process, err := cluster.StartProcess(command, filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	if err := registerWebhooks(ctx, c, port); err != nil {
		return nil, errors.Join(err, process.Err())
	}
	return process, nil
}

// registerWebhooks returns once they fill in a LeaderWorkerSet's defaults.
func registerWebhooks(ctx context.Context, c *cluster.Cluster, port int) error {
	configurations, err := manifests.Read(filepath.Join(programs.source, "config", "webhook", "manifests.yaml"))
	if err != nil {
		return err
	}
	for _, configuration := range configurations {
		for _, item := range configuration.Object["webhooks"].([]any) {
			webhook := item.(map[string]any)
			path, _, _ := unstructured.NestedString(webhook, "clientConfig", "service", "path")
			webhook["clientConfig"] = map[string]any{
				"url": fmt.Sprintf("https://127.0.0.1:%d%s", port, path), "caBundle": base64.StdEncoding.EncodeToString(c.Config.CAData),
			}
		}
	}
	probe, parseErr := manifests.Parse([]byte(manifest("probe", 1, 1, "v1")))
	if err := errors.Join(parseErr, c.Apply(ctx, "", configurations)); err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, harness.Timeout, true, func(ctx context.Context) (bool, error) {
		var defaulted *unstructured.Unstructured
		defaulted, last = c.Dynamic.Resource(leaderWorkerSets).Namespace("default").Create(ctx, probe[0], metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return last == nil && partitionOf(defaulted) == "0", nil
	})
	if err != nil {
		return fmt.Errorf("waiting for LeaderWorkerSet's webhooks: %w", errors.Join(err, last))
	}
	return nil
}
