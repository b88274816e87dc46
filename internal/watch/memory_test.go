package watch_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

// statefulPod is about the size of a small pod in a real cluster.
func statefulPod(index int) string {
	return fmt.Sprintf(`{"metadata": {"name": "db-%[1]d", "generateName": "db-", "namespace": "prod", "uid": "%036[1]d", "resourceVersion": "1",
	"labels": {"app": "db", "controller-revision-hash": "db-5d8f7c9b6d", "statefulset.kubernetes.io/pod-name": "db-%[1]d", "apps.kubernetes.io/pod-index": "%[1]d"},
	"ownerReferences": [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "uid": "set", "controller": true}],
	"managedFields": [{"manager": "kubelet", "operation": "Update", "fieldsV1": {"f:%[2]s": {}}}]},
	"spec": {"nodeName": "node", "containers": [{"name": "db", "image": "db:v1", "volumeMounts": [{"name": "token", "mountPath": "/token"}]}],
	"volumes": [{"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}]},
	"status": {"phase": "Running", "conditions": [{"type": "PodScheduled", "status": "True"}, {"type": "Ready", "status": "True"}],
	"containerStatuses": [{"name": "db", "ready": true, "state": {"running": {}}}]}}`, index, strings.Repeat("x", 2000))
}

func liveHeap() float64 {
	// The second collection empties the pools of buffers.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkHeapFor3000Pods compares the hub with a generated informer that has a transform, which is why the hub
// has its own list function and keeps pods encoded. Run it with -benchtime=1x.
func BenchmarkHeapFor3000Pods(b *testing.B) {
	measure := func(name string, fill func(*testing.B, watch.Source)) {
		b.Run(name, func(b *testing.B) {
			listing := make(chan float64, 1)
			server := &apiServer{apiVersion: "v1", kind: "Pod", count: 3000, item: statefulPod, beforeLastPage: func() { listing <- liveHeap() }}
			source := server.start(b)
			before := liveHeap()
			fill(b, source)
			b.ReportMetric(<-listing-before, "MiB-listing")
			b.ReportMetric(liveHeap()-before, "MiB-at-rest")
		})
	}
	measure("hub", func(b *testing.B, source watch.Source) { subscribe(b, source, watch.RevisionPods.Matching("")) })
	measure("generated", func(b *testing.B, source watch.Source) {
		factory := informers.NewSharedInformerFactoryWithOptions(source.Kube, 0, informers.WithTransform(func(item any) (any, error) {
			pod := item.(*corev1.Pod)
			pod.ManagedFields = nil
			return &corev1.Pod{ObjectMeta: pod.ObjectMeta}, nil
		}))
		pods := factory.Core().V1().Pods().Lister()
		factory.Start(b.Context().Done())
		factory.WaitForCacheSync(b.Context().Done())
		_, err := pods.Pods("prod").Get("db-2999")
		require.NoError(b, err)
	})
}
