//go:build linux

package nodes

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// check asserts what the workload's clients are promised, whatever the change.
	check func(figures)
}

// deploy applies testdata/<name>.yaml and waits for its pods.
func deploy(h *harness.H, title, kind, name string, size int) *workload {
	h.T.Helper()
	w := &workload{Workload: h.Workload(kind, name), h: h, title: title, size: size, runsFor: 8 * time.Second}
	h.T.Cleanup(w.showLogsIfFailed)
	text, err := os.ReadFile("testdata/" + name + ".yaml")
	require.NoError(h.T, err)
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

// measure makes a change while the clients run, adds what they saw to the table, and checks it.
func (w *workload) measure(change string, act func()) figures {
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
	addToTable(seen)
	w.check(seen)
	return seen
}

// createMembers gives each pod of a StatefulSet a volume on a node of its own, and a Service in place of a DNS name.
// It returns the Services' addresses by ordinal. Pods get them as $MEMBERS from the ConfigMap "members".
func createMembers(h *harness.H, set string, size int, ports ...int) []string {
	h.T.Helper()
	var addresses, servicePorts []string
	for _, port := range ports {
		servicePorts = append(servicePorts, fmt.Sprintf("{name: port-%d, port: %[1]d}", port))
	}
	for ordinal := range size {
		pod := fmt.Sprintf("%s-%d", set, ordinal)
		h.Apply(fmt.Sprintf(member, pod, h.Namespace, machines[ordinal].Name(), strings.Join(servicePorts, ", ")))
		service, err := h.Kube.CoreV1().Services(h.Namespace).Get(h.Ctx, pod, metav1.GetOptions{})
		require.NoError(h.T, err)
		addresses = append(addresses, service.Spec.ClusterIP)
	}
	h.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: members}, data: {MEMBERS: %q}}", strings.Join(addresses, " ")))
	return addresses
}

const member = `
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec:
  selector: {statefulset.kubernetes.io/pod-name: %[1]s}
  publishNotReadyAddresses: true
  ports: [%[4]s]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[2]s-%[1]s}
spec:
  claimRef: {namespace: %[2]s, name: data-%[1]s}
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  hostPath: {path: /volumes/%[2]s, type: DirectoryOrCreate}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[3]s]}]}]
`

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
