package bench_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	rounds    = 3
	rpcPlugin = "bench/statefulset"
	// restTime is longer than the slowest poll that the controller has.
	restTime = 35 * time.Second
)

// BenchmarkSingle is about one workload at a time, whose pods start in 0.2 s.
func BenchmarkSingle(b *testing.B) {
	s := newStage(b, cluster.Options{})
	plugin, err := cluster.Build(b.Context(), "./test/cmd/statefulset-plugin")
	require.NoError(b, err)
	s.apply(cluster.Namespace, fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {resourcePlugins: %q}",
		cluster.ConfigMap, fmt.Sprintf("- {name: %s, location: %q}", rpcPlugin, "file://"+plugin)))
	s.startController(ours)

	s.run("Update", s.updateBesidePlainStatefulSet)
	s.run("Floor", s.lowerPartitionByAStep)
	s.run("Reaction", func() {
		s.react("built in", workload{namespace: "built-in", kind: statefulSet, pods: 10, canary: fiveSteps})
		s.react("over RPC", workload{namespace: "rpc", kind: statefulSet, pods: 10, canary: fiveSteps, plugin: rpcPlugin})
	})
	s.run("Rest", s.rest)
}

func (s *stage) updateBesidePlainStatefulSet() {
	// An update is short, and one differs from the next by as much as the target allows.
	const rounds = 9
	scripted := s.deployForScript(workload{namespace: "scripted", kind: statefulSet, pods: 10, canary: fiveSteps})
	s.startController(ours)
	plain := s.deploy(workload{namespace: "plain", kind: statefulSet, pods: 10})
	managed := s.deploy(workload{namespace: "managed", kind: statefulSet, pods: 10, canary: fiveSteps})
	var bare, took, script []cost
	var writes float64
	for round := range rounds {
		bare, took, script = append(bare, plain.update()), append(took, managed.update()), append(script, scripted.runScript(allRequests, 2))
		writes = max(writes, took[round].writes())
	}
	atMostTimes(s.B, "10 pods in 5 steps, against no Rollout: time", seconds, medianOf(took, cost.time), medianOf(bare, cost.time), 1.1)
	atMost(s.B, "10 pods in 5 steps: writes", count, writes, 22)
	compare(s.B, "10 pods in 5 steps, against no Rollout: everyone's requests", count, medianOf(took, cost.load), medianOf(bare, cost.load))
	compare(s.B, "floor: a script that makes our requests, against no Rollout: time", seconds, medianOf(script, cost.time), medianOf(bare, cost.time))
}

func (s *stage) react(how string, w workload) {
	f := s.deploy(w)
	var delays []float64
	for range rounds {
		delays = append(delays, f.reactions()...)
	}
	s.Logf("%s: %d moves, the slowest after %.1f ms", how, len(delays), slices.Max(delays))
	atMost(s.B, "pod ready to next move, "+how+": median", milliseconds, median(delays), 50)
}

// reactions updates a StatefulSet. For each pod but the first, it returns the milliseconds between the pod above
// it turning ready and the partition coming down to it.
func (f *fleet) reactions() []float64 {
	// With no version, a watch may first wait for the API server's cache to catch up.
	fromCache := metav1.ListOptions{ResourceVersion: "0"}
	pods, err := f.cluster.Kube.CoreV1().Pods(f.namespace).Watch(f.Context(), fromCache)
	require.NoError(f, err)
	sets, err := f.cluster.Kube.AppsV1().StatefulSets(f.namespace).Watch(f.Context(), fromCache)
	require.NoError(f, err)
	ready, opened := map[string]time.Time{}, map[int]time.Time{}
	f.changeImage()
	var watching sync.WaitGroup
	watching.Go(func() {
		for event := range pods.ResultChan() {
			if pod, isPod := event.Object.(*corev1.Pod); isPod && f.isUpdated(pod) && ready[pod.Name].IsZero() {
				ready[pod.Name] = time.Now()
			}
		}
	})
	watching.Go(func() {
		for event := range sets.ResultChan() {
			if set, isSet := event.Object.(*appsv1.StatefulSet); isSet {
				if partition := int(*set.Spec.UpdateStrategy.RollingUpdate.Partition); opened[partition].IsZero() {
					opened[partition] = time.Now()
				}
			}
		}
	})
	f.awaitNewRevision()
	f.requireUpdated()
	pods.Stop()
	sets.Stop()
	watching.Wait()

	delays := make([]float64, f.pods-1)
	for ordinal := range delays {
		above := fmt.Sprint(f.names()[0], "-", ordinal+1)
		require.Contains(f, ready, above)
		require.Contains(f, opened, ordinal)
		delays[ordinal] = opened[ordinal].Sub(ready[above]).Seconds() * 1000
	}
	return delays
}

// rest has each kind of Rollout twice: at rest, and paused in an update.
func (s *stage) rest() {
	const config = `config: {restore: {configMaps: ["*"]}, preflight: true, prePull: true`
	application := fmt.Sprintf("application: {%s}", strings.Join([]string{harness.ByRole, harness.CaughtUp, harness.Switchover, harness.Drain, harness.Undrain}, ", "))
	for name, w := range map[string]workload{
		"statefulset": {kind: statefulSet, pods: 4, settings: config + ", maxUnavailable: 2}"},
		"database":    {kind: statefulSet, pods: 4, settings: config + "}, " + application, isDatabase: true},
		"list":        {kind: statefulSet, pods: 2, settings: config + "}, settle: 1s", copies: 2, asOne: true},
		"daemonset":   {kind: daemonSet, pods: 6, settings: config + "}"},
		"rpc":         {kind: statefulSet, pods: 4, plugin: rpcPlugin},
	} {
		w.canary, w.readsConfig = pausing, true
		s.deployToRest("resting-"+name, w)
		s.deployToRest("paused-"+name, w).pause()
	}
	s.settle()
	time.Sleep(restTime)
	made := s.requests().ofController().where(func(request cluster.Request) bool { return request.Verb != "watch" })
	require.NoError(s, s.controller.Err())
	if len(made) > 0 {
		s.Log(made)
	}
	atMost(s.B, fmt.Sprintf("at rest and paused for %s, with every feature: reads and writes", restTime), count, float64(len(made)), 0)
}

func (s *stage) deployToRest(namespace string, w workload) *fleet {
	if w.namespace = namespace; w.isDatabase {
		// This gives the pods loopback addresses, which the controller may call.
		db, b := database.New(), s.B
		require.NoError(b, s.cluster.Kubelet.Run(namespace, db))
		b.Cleanup(func() { require.NoError(b, db.Close()) })
	}
	return s.deploy(w)
}
