//go:build linux

package nodes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/watch"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// The annotations tell the simulated kubelet how long the real container takes. A real kubelet ignores them.
const podLife = `
metadata:
  annotations: {kubelet.test/startup: 1s, kubelet.test/back-off-scale: "1", %s}
spec:
  containers:
    - name: app
      args: [sh, -c, "trap 'exit 0' TERM; sleep inf & wait"]
      %s
  %s
`

// life is a pod that is deleted once its status has the text in until.
type life struct {
	annotations, container, spec string
	until                        string
	// twin makes the same pod run on the node first.
	twin bool
}

var lives = map[string]life{
	"crash-loop":      {annotations: "kubelet.test/crash-after: 8s", container: "image: app:flapping", until: "ready restarts=2"},
	"missing-image":   {container: "image: app:nonexistent", until: "ImagePullBackOff"},
	"slow-stop":       {container: "image: app:v1\n      lifecycle: {preStop: {sleep: {seconds: 4}}}", until: "running ready"},
	"port-conflict":   {container: "image: app:v1\n      ports: [{containerPort: 80, hostPort: 9200}]", spec: "nodeName: NODE", until: "Failed", twin: true},
	"scheduling-gate": {container: "image: app:v1", spec: "schedulingGates: [{name: example.com/wait}]", until: "running ready"},
}

func TestTheSimulatedKubeletShowsWhatARealOneDoes(t *testing.T) {
	h := harness.New(t)
	simulation, err := cluster.Start(h.Ctx, cluster.Options{Nodes: 1})
	require.NoError(t, err)
	t.Cleanup(simulation.Stop)
	require.NoError(t, simulation.CreateNamespace(h.Ctx, h.Namespace))
	ctx, cancel := context.WithTimeout(h.Ctx, 2*harness.Timeout)
	defer cancel()

	var all errgroup.Group
	for name, life := range lives {
		all.Go(func() error {
			// A real kubelet skips a status that is outdated before it has been written, so the pod lives once on each node.
			real, simulated := make([]string, len(machines)), ""
			var copies errgroup.Group
			for i, node := range machines {
				copies.Go(func() (err error) {
					real[i], err = life.live(ctx, h.Kube.CoreV1().Pods(h.Namespace), name+"-"+node.Name(), node.Name())
					return err
				})
			}
			copies.Go(func() (err error) {
				simulated, err = life.live(ctx, simulation.Kube.CoreV1().Pods(h.Namespace), name, kubelet.Nodes("node", 1)[0].Name)
				return err
			})
			err := copies.Wait()
			t.Logf("%s showed on real nodes:\n%s", name, strings.Join(sets.List(sets.New(real...)), "\nor:\n"))
			assert.Contains(t, real, simulated, name)
			return err
		})
	}
	require.NoError(t, all.Wait())
}

// live returns a line for each different status that the pod has, from its creation until it has gone.
func (l life) live(ctx context.Context, pods coreclient.PodInterface, name, node string) (string, error) {
	if l.twin {
		first := life{container: l.container, spec: l.spec}
		if _, err := first.follow(ctx, pods, name+"-twin", node, func(status string) (bool, error) { return strings.Contains(status, "running"), nil }); err != nil {
			return "", err
		}
	}
	statuses, err := l.follow(ctx, pods, name, node, func(status string) (done bool, err error) {
		switch {
		case strings.HasPrefix(status, "deleted"):
		case strings.Contains(status, corev1.PodReasonSchedulingGated):
			_, err = pods.Patch(ctx, name, types.MergePatchType, []byte(`{"spec": {"schedulingGates": null}}`), metav1.PatchOptions{})
		case strings.Contains(status, l.until):
			err = pods.Delete(ctx, name, metav1.DeleteOptions{})
		}
		return false, err
	})
	return strings.Join(statuses, "\n"), err
}

// follow creates the pod, and reacts to each new status until that is done or the pod has gone.
func (l life) follow(ctx context.Context, pods coreclient.PodInterface, name, node string, react func(status string) (done bool, _ error)) ([]string, error) {
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, podLife, l.annotations, l.container, strings.Replace(l.spec, "NODE", node, 1)), &pod); err != nil {
		return nil, err
	}
	pod.Name = name
	changes, err := pods.Watch(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: name}))
	if err != nil {
		return nil, err
	}
	defer changes.Stop()
	if _, err := pods.Create(ctx, &pod, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	var statuses []string
	for change := range changes.ResultChan() {
		pod, isPod := change.Object.(*corev1.Pod)
		if !isPod {
			break
		}
		status := describe(pod)
		if len(statuses) == 0 || status != statuses[len(statuses)-1] {
			statuses = append(statuses, status)
			if done, err := react(status); done || err != nil {
				return statuses, err
			}
		}
		if change.Type == watch.Deleted {
			return statuses, nil
		}
	}
	return statuses, fmt.Errorf("%s never went away", name)
}

// describe has all of a pod's status that the product reads, but for times.
func describe(pod *corev1.Pod) string {
	var words []string
	add := func(holds bool, word string) {
		if holds && word != "" {
			words = append(words, word)
		}
	}
	add(pod.DeletionTimestamp != nil, "deleted")
	add(true, string(pod.Status.Phase))
	add(true, pod.Status.Reason)
	add(slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool { return condition.Reason == corev1.PodReasonSchedulingGated }),
		corev1.PodReasonSchedulingGated)
	add(pod.Spec.NodeName != "", "bound")
	add(kubelet.HasCondition(&pod.Status, corev1.PodReady), "Ready")
	for _, container := range pod.Status.ContainerStatuses {
		add(true, describeState(container.State))
		add(container.Ready, "ready")
		add(container.RestartCount > 0, fmt.Sprintf("restarts=%d", container.RestartCount))
		add(container.LastTerminationState.Terminated != nil, "last="+describeState(container.LastTerminationState))
	}
	return strings.Join(words, " ")
}

func describeState(state corev1.ContainerState) string {
	switch {
	case state.Running != nil:
		return "running"
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil:
		return fmt.Sprintf("%s(%d)", state.Terminated.Reason, state.Terminated.ExitCode)
	}
	return ""
}
