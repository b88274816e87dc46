// Package playground is the cluster of `make cluster`: a few workloads with their Rollouts, and the dashboard.
package playground

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/monitor"
)

//go:embed playground.yaml
var playgroundYAML string

// ImageBuggy, in an image's name, makes its pods ready but gives them a high error rate.
const ImageBuggy = "buggy"

// Playground is running, with every Rollout at rest.
type Playground struct {
	Cluster    *cluster.Cluster
	Controller *cluster.Controller
	Dashboard  *cluster.Dashboard
	stops      []func()
}

// Start gives the dashboard the port, or a free one if that is 0 or taken.
func Start(ctx context.Context, port int) (*Playground, error) {
	p := &Playground{}
	if err := p.start(ctx, port); err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

// Stop ends its processes and removes its data.
func (p *Playground) Stop() {
	for _, stop := range slices.Backward(p.stops) {
		stop()
	}
}

func (p *Playground) start(ctx context.Context, port int) (err error) {
	for _, program := range []string{cluster.OurController, cluster.OurCLI} {
		if _, err := cluster.Build(ctx, program); err != nil {
			return err
		}
	}
	cluster.Say("Starting etcd, the API server, the controller manager and the scheduler on loopback.")
	if p.Cluster, err = cluster.Start(ctx, cluster.Options{Kubelet: kubelet.Options{Startup: 2 * time.Second, Termination: time.Second}}); err != nil {
		return err
	}
	p.stops = append(p.stops, p.Cluster.Stop)
	if p.Controller, err = p.Cluster.StartController(ctx, cluster.ControllerOptions{}); err != nil {
		return err
	}
	cluster.Say("Starting the workloads.")
	if err := p.startWorkloads(ctx); err != nil {
		return err
	}
	if p.Dashboard, err = p.Cluster.StartDashboard(ctx, fmt.Sprint("--port=", port)); err != nil {
		if p.Dashboard, err = p.Cluster.StartDashboard(ctx); err != nil {
			return err
		}
	}
	p.stops = append(p.stops, p.Dashboard.Kill)
	return nil
}

func (p *Playground) startWorkloads(ctx context.Context) error {
	server := httptest.NewServer(monitor.Handler(p.Cluster.Kube.CoreV1().Pods(metav1.NamespaceDefault), errorRate))
	p.stops = append(p.stops, server.Close)
	objects, err := manifests.Parse([]byte(strings.ReplaceAll(playgroundYAML, "MONITOR_URL", server.URL)))
	if err != nil {
		return err
	}
	electLeader, err := p.startDatabase(ctx, objects)
	if err != nil {
		return err
	}
	for _, namespace := range []string{"logging", "metrics", "shop"} {
		if err := p.Cluster.CreateNamespace(ctx, namespace); err != nil {
			return err
		}
	}
	if err := p.Cluster.Apply(ctx, metav1.NamespaceDefault, objects); err != nil {
		return err
	}
	if err := p.awaitHealthy(ctx); err != nil {
		return err
	}
	return electLeader()
}

// errorRate varies a little, as a real one does.
func errorRate(pod corev1.PodSpec) float64 {
	usual := 0.003
	if strings.Contains(pod.Containers[0].Image, ImageBuggy) {
		usual = 0.2
	}
	return usual * (0.6 + 0.8*rand.Float64())
}

func (p *Playground) awaitHealthy(ctx context.Context) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		rollouts, err := p.Cluster.Dynamic.Resource(v1alpha1.RolloutGVR).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		for _, rollout := range rollouts.Items {
			if phase, _, _ := unstructured.NestedString(rollout.Object, "status", "phase"); phase != string(v1alpha1.RolloutPhaseHealthy) {
				message, _, _ := unstructured.NestedString(rollout.Object, "status", "message")
				last = fmt.Errorf("the Rollout %s is %s: %s", rollout.GetName(), phase, message)
				return false, p.Controller.Err()
			}
		}
		return true, nil
	})
	if err != nil {
		return errors.Join(err, last)
	}
	return nil
}

// WriteShellFile writes what points a shell at the cluster, and at its kubectl and our plugin.
func (p *Playground) WriteShellFile(ctx context.Context, file string) error {
	assets, assetsErr := cluster.Assets(ctx)
	cli, buildErr := cluster.Build(ctx, cluster.OurCLI)
	if err := errors.Join(assetsErr, buildErr, os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	quoted := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	return os.WriteFile(file, fmt.Appendf(nil, "export KUBECONFIG=%s\nexport KUBECACHEDIR=%s\nexport PATH=%s:%s:\"$PATH\"\n",
		quoted(p.Cluster.Kubeconfig), quoted(filepath.Join(p.Cluster.Dir, "kubectl-cache")), quoted(filepath.Dir(cli)), quoted(assets)), 0o644)
}
