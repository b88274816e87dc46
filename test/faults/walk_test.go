package faults_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/cmd/retry"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

var seeds = flag.Int("seeds", 4, "with -all, how many random walks each kind of Rollout takes")

const (
	walkLength = 14
	walkSteps  = `[{setWeight: 34}, {pause: {}}, {setWeight: 100}, {pause: {}}]`
)

var walkStarts = map[string]func(*run){
	"ordered":    func(r *run) { r.statefulSet(3, harness.WithClaims); r.adopt("", "canary: {steps: "+walkSteps+"}") },
	"parallel":   func(r *run) { r.statefulSet(3, harness.Parallel); r.adopt("", "canary: {steps: "+walkSteps+"}") },
	"daemonset":  func(r *run) { r.workload = r.DaemonSet(name, 3); r.adopt("", "canary: {steps: "+walkSteps+"}") },
	"inplace":    func(r *run) { r.statefulSet(3, harness.Parallel); r.adoptBlueGreen("inPlace") },
	"sidebyside": func(r *run) { r.statefulSet(3, harness.WithClaims); r.adoptBlueGreen("sideBySide") },
}

// walker is a user who acts at random, without waiting for one action to take effect before the next.
type walker struct {
	*run
	random   *rand.Rand
	versions []string
	size     int
}

var actions = []struct {
	name string
	do   func(*walker)
}{
	{"new image", func(w *walker) { w.release("") }},
	{"new image", func(w *walker) { w.release("") }},
	{"broken image", func(w *walker) { w.release("-" + kubelet.ImageCrashLoop) }},
	{"revert", func(w *walker) { w.workload.SetImage(w.versions[w.random.IntN(len(w.versions))]) }},
	{"scale or add a node", (*walker).resize},
	{"abort", (*walker).abort},
	{"retry", (*walker).retry},
	{"promote", (*walker).promoteIfPaused},
	{"promote", (*walker).promoteIfPaused},
	{"promote", (*walker).promoteIfPaused},
	{"pause", func(w *walker) { w.rollout.Patch("spec: {paused: true}") }},
	{"lose a pod", (*walker).losePod},
}

func (w *walker) release(suffix string) {
	version := fmt.Sprintf("v%d%s", len(w.versions)+1, suffix)
	w.versions = append(w.versions, version)
	w.workload.SetImage(version)
}

func (w *walker) resize() {
	if w.workload.Kind == "DaemonSet" {
		w.size += len(w.AddNodes(1))
		return
	}
	w.size = 2 + w.random.IntN(3)
	w.workload.Scale(w.size)
}

func (w *walker) retry() {
	_, err := retry.RetryRollout(w.rollouts, name)
	require.NoError(w.T, err)
}

// promoteIfPaused never skips a step that is under way, which would be the user's way of passing a broken image.
func (w *walker) promoteIfPaused() {
	if ro := w.rollout.Get(); len(ro.Status.PauseConditions) > 0 {
		w.promote()
	} else if ro.Spec.Paused {
		w.rollout.Patch("spec: {paused: false}")
	}
}

func (w *walker) losePod() {
	choice := w.random.Int()
	if pods := w.Pods(); len(pods) > 0 {
		if err := w.Kube.CoreV1().Pods(w.Namespace).Delete(w.Ctx, pods[choice%len(pods)].Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			require.NoError(w.T, err)
		}
	}
}

// allOn is nil if the workload has its full size, ready and on one revision, and no other pod is left.
func (w *walker) allOn(revision string) error {
	pods := w.Pods()
	errs := []error{harness.Equal("pods", len(pods), w.size)}
	for _, pod := range pods {
		errs = append(errs, harness.Equal("revision of "+pod.Name, guarantee.Revision(&pod), revision))
	}
	return errors.Join(errs...)
}

// mustRollBack requires that, wherever the walk has ended, an abort brings every pod to the stable revision.
func (w *walker) mustRollBack() {
	w.settle(func() error {
		status := w.rollout.Get().Status
		if !status.Abort && status.StableRS != status.CurrentPodHash {
			w.abort()
			return errors.New("it is not aborted")
		}
		return errors.Join(w.allOn(status.StableRS), w.atRest())
	})
}

// mustUpdate requires that a good image then goes all the way.
func (w *walker) mustUpdate() {
	before := w.rollout.Get().Status.StableRS
	w.release("")
	w.await(func() error {
		w.promoteIfPaused()
		return harness.Equal("the stable revision has changed", w.rollout.Get().Status.StableRS != before, true)
	})
	w.settle(func() error {
		status := w.rollout.Get().Status
		return errors.Join(harness.Equal("phase", status.Phase, harness.Healthy), w.allOn(status.StableRS), w.atRest())
	})
	require.Equal(w.T, map[string]int{w.versions[len(w.versions)-1]: w.size}, w.workload.Count())
}

func TestRandomWalk(t *testing.T) {
	t.Parallel()
	walks := atOnce(t, 6)
	defer walks.Wait()
	for seed := range *seeds {
		for kind, start := range walkStarts {
			if !*everything && (seed > 0 || (kind != "ordered" && kind != "daemonset")) {
				continue
			}
			walks.run(fmt.Sprintf("%s-%d", kind, seed), func(t *testing.T) {
				w := &walker{run: newRun(t, fault{}, steady), random: rand.New(rand.NewPCG(uint64(seed), uint64(len(kind)))), versions: []string{"v1"}, size: 3}
				start(w.run)
				w.release("")
				for range walkLength {
					time.Sleep(time.Duration(w.random.Int64N(int64(2 * time.Second))))
					action := actions[w.random.IntN(len(actions))]
					t.Log(time.Now().Format("04:05.000"), action.name)
					action.do(w)
				}
				w.rollout.Patch("spec: {paused: false}")
				w.mustRollBack()
				w.mustUpdate()
			})
		}
	}
}
