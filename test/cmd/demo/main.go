// Command demo takes a StatefulSet to a good image step by step, then shows a broken one being rolled back.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"net/http/httptest"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/monitor"
)

// These agree with demo.yaml.
const (
	namespace = "default"
	replicas  = 5
)

// errorRates is the share of requests that each simulated image fails. v3 passes its probes all the same.
var errorRates = map[string]float64{"v1": 0.002, "v2": 0.001, "v3": 0.35}

//go:embed demo.yaml
var demoYAML string

type demo struct {
	screen
	cluster    *cluster.Cluster
	controller *cluster.Controller
	argo       versioned.Interface
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
	fmt.Println("\nThe cluster is stopped. To try things yourself, run: make cluster")
}

func run(ctx context.Context) (err error) {
	if _, err := cluster.Build(ctx, cluster.OurController); err != nil {
		return err
	}
	if _, err := cluster.Assets(ctx); err != nil {
		return err
	}
	fmt.Println("Starting a real Kubernetes control plane on loopback. Only the kubelets and the monitoring are simulated.")
	d := &demo{screen: screen{reported: sets.New[string]()}}
	d.cluster, err = cluster.Start(ctx, cluster.Options{Kubelet: kubelet.Options{Startup: 1200 * time.Millisecond, Termination: 700 * time.Millisecond}})
	if err != nil {
		return err
	}
	defer d.cluster.Stop()
	fmt.Printf("Kubernetes %s is up.\n", d.cluster.Version)
	if d.controller, err = d.cluster.StartController(ctx, cluster.ControllerOptions{}); err != nil {
		return err
	}
	if d.argo, err = versioned.NewForConfig(d.cluster.Config); err != nil {
		return err
	}
	server := httptest.NewServer(monitor.Handler(d.cluster.Kube.CoreV1().Pods(namespace), func(pod corev1.PodSpec) float64 { return errorRates[version(pod)] }))
	defer server.Close()
	return d.play(ctx, server.URL)
}

func (d *demo) play(ctx context.Context, monitorURL string) error {
	d.chapter("1. A StatefulSet of five pods, and a Rollout that names it", "kubectl apply -f test/cmd/demo/demo.yaml")
	objects, err := manifests.Parse([]byte(strings.ReplaceAll(demoYAML, "MONITOR_URL", monitorURL)))
	if err != nil {
		return err
	}
	if err := d.cluster.Apply(ctx, namespace, objects); err != nil {
		return err
	}
	if _, err := d.follow(ctx, v1alpha1.RolloutPhaseHealthy, "v1"); err != nil {
		return err
	}

	if err := d.setImage(ctx, "2. A good image goes out step by step", "v2"); err != nil {
		return err
	}
	before, err := d.follow(ctx, v1alpha1.RolloutPhaseHealthy, "v2")
	if err != nil {
		return err
	}

	if err := d.setImage(ctx, "3. A broken image passes its probes but fails requests", "v3"); err != nil {
		return err
	}
	after, err := d.follow(ctx, v1alpha1.RolloutPhaseDegraded, "v2")
	if err != nil {
		return err
	}
	if len(after.runs) < 2 || !after.rollout.Status.Abort {
		return fmt.Errorf("the update ended before its analysis: %s", after.rollout.Status.Message)
	}
	var untouched []string
	for i := range replicas {
		if name := podName(i); before.pods[name].UID == after.pods[name].UID {
			untouched = append(untouched, name)
		}
	}
	fmt.Printf("\n%s\nEvery pod runs v2 again, and %s were never restarted.\n", after.rollout.Status.Message, strings.Join(untouched, ", "))
	return nil
}

func (d *demo) setImage(ctx context.Context, title, version string) error {
	args := []string{"set", "image", "statefulset/db", "db=db:" + version}
	d.chapter(title, "kubectl "+strings.Join(args, " "))
	if output, err := d.cluster.Command(ctx, "kubectl", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl: %w: %s", err, output)
	}
	return nil
}

// follow shows what happens until the Rollout is in the phase and every pod is ready on the version.
func (d *demo) follow(ctx context.Context, phase v1alpha1.RolloutPhase, wanted string) (now snapshot, err error) {
	err = wait.PollUntilContextTimeout(ctx, 150*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (done bool, err error) {
		if now, err = d.look(ctx); err != nil {
			return false, err
		}
		d.show(now)
		status := now.rollout.Status
		caughtUp := status.AvailableReplicas == replicas && (!status.Abort || status.UpdatedReplicas == 0)
		return status.Phase == phase && caughtUp && now.readyOn(wanted) == replicas, d.controller.Err()
	})
	if err != nil {
		err = fmt.Errorf("waiting for a %s Rollout with every pod on %s: %w", phase, wanted, err)
	}
	return now, err
}

// snapshot is the demo's objects at one moment.
type snapshot struct {
	rollout *v1alpha1.Rollout
	runs    []v1alpha1.AnalysisRun
	pods    map[string]*corev1.Pod
}

func (d *demo) look(ctx context.Context) (snapshot, error) {
	rollout, err := d.argo.ArgoprojV1alpha1().Rollouts(namespace).Get(ctx, "db", metav1.GetOptions{})
	if err != nil {
		return snapshot{}, err
	}
	runs, err := d.argo.ArgoprojV1alpha1().AnalysisRuns(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return snapshot{}, err
	}
	pods, err := d.cluster.Kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return snapshot{}, err
	}
	now := snapshot{rollout: rollout, runs: runs.Items, pods: map[string]*corev1.Pod{}}
	for _, pod := range pods.Items {
		now.pods[pod.Name] = &pod
	}
	return now, nil
}

func (s snapshot) readyOn(wanted string) (count int) {
	for _, pod := range s.pods {
		if version(pod.Spec) == wanted && pod.DeletionTimestamp == nil && kubelet.HasCondition(&pod.Status, corev1.PodReady) {
			count++
		}
	}
	return count
}

func podName(ordinal int) string { return fmt.Sprint("db-", ordinal) }

func version(pod corev1.PodSpec) string { return strings.TrimPrefix(pod.Containers[0].Image, "db:") }
