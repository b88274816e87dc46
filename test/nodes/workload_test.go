//go:build linux

package nodes

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// workload is a real program with its clients.
type workload struct {
	*harness.Workload
	h *harness.H
	// title is its name in the table.
	title string
	size  int
	// clients run side by side during every change.
	clients []request
	// database is nil for a workload that stores nothing.
	database *database
	// runsFor is how long its flapping image runs, which is enough for it to become ready.
	runsFor time.Duration
	// spec is added to that of its Rollout.
	spec []string
	// application is the part of a spec that has its example's application block. Only a database has one.
	application string
	// check asserts what the workload's clients are promised, whatever the change.
	check func(figures)
}

// deploy applies testdata/<name>.yaml and waits for its pods.
func deploy(h *harness.H, title, kind, name string, size int) *workload {
	h.T.Helper()
	text, err := os.ReadFile("testdata/" + name + ".yaml")
	require.NoError(h.T, err)
	return deployText(h, title, kind, name, size, text)
}

func deployText(h *harness.H, title, kind, name string, size int, text []byte) *workload {
	h.T.Helper()
	w := &workload{Workload: h.Workload(kind, name), h: h, title: title, size: size, runsFor: 8 * time.Second}
	h.T.Cleanup(w.showLogsIfFailed)
	h.Apply(string(text))
	w.waitAll("v1")
	return w
}

func (w *workload) showLogsIfFailed() {
	if !w.h.T.Failed() {
		return
	}
	for _, pod := range w.h.Pods() {
		log, _ := w.h.TryKubectl("logs", "--tail=25", pod.Name) // An error is as telling as a log.
		w.h.T.Logf("log of %s on %s:\n%s", pod.Name, pod.Spec.NodeName, log)
	}
	for _, node := range machines {
		w.h.T.Logf("log of %s:\n%s", node.Name(), node.Log())
	}
}

func (w *workload) waitAll(version string) {
	w.h.T.Helper()
	w.WaitCount(map[string]int{version: w.size})
}

// measure is observe, and adds the figures to the table.
func (w *workload) measure(change string, act func()) figures {
	w.h.T.Helper()
	seen := w.observe(change, act)
	addToTable(seen)
	return seen
}

// observe makes a change while the clients run, and checks what they saw.
func (w *workload) observe(change string, act func()) figures {
	w.h.T.Helper()
	seen := figures{workload: w.title, change: change, clients: make([]attempts, len(w.clients))}
	if w.database != nil {
		w.database.leadFromHighest()
	}
	for _, send := range w.clients {
		w.h.Eventually(func() error { return send(w.h.Ctx) })
	}

	ctx, cancel := context.WithCancel(w.h.Ctx)
	stop := make(chan struct{})
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	for i, send := range w.clients {
		running.Go(func() { seen.clients[i] = repeat(ctx, send, stop) })
	}
	if w.database != nil {
		seen.database = &databaseFigures{}
		running.Go(func() { seen.database.leaderChanges = w.database.countLeaderChanges(ctx, stop) })
	}
	act()
	close(stop)
	defer time.AfterFunc(harness.Timeout, cancel).Stop()
	running.Wait()
	require.NoError(w.h.T, ctx.Err(), "after %q the clients were never served again", change)

	if w.database != nil {
		seen.database.lost = w.database.lostWrites()
	}
	w.h.T.Log(seen.row())
	w.check(seen)
	return seen
}

// run is one start of a pod's container.
type run struct {
	pod      types.UID
	restarts int32
}

// runsOf returns the runs of the pods that are ready on a version.
func (w *workload) runsOf(version string) []run {
	var runs []run
	for _, pod := range w.Pods() {
		if harness.Version(pod) == version {
			runs = append(runs, run{pod.UID, restartsOf(pod)})
		}
	}
	return runs
}

func restartsOf(pod corev1.Pod) int32 {
	var restarts int32
	for _, container := range pod.Status.ContainerStatuses {
		restarts += container.RestartCount
	}
	return restarts
}

// podsEverMade returns the last that was seen of every pod of a version, gone or not.
func (w *workload) podsEverMade(version string) map[types.UID]*corev1.Pod {
	pods := map[types.UID]*corev1.Pod{}
	for _, change := range w.h.History().Changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod && strings.TrimSuffix(harness.Version(*pod), "!") == version {
			pods[pod.UID] = pod
		}
	}
	return pods
}
