package manager

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/prometheus/client_golang/prometheus"
	log "github.com/sirupsen/logrus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout"
)

var heldWithoutRollout = prometheus.NewDesc("rollout_resource_plugin_held_without_rollout",
	"1 for each workload that is still held although its Rollout has gone.", []string{"namespace", "kind", "name"}, nil)

// holdCollector reports the workloads that nothing will update any more. It is not the reconciler's, which knows no kind of workload.
type holdCollector struct{ rollout.Config }

func (holdCollector) Describe(out chan<- *prometheus.Desc) { out <- heldWithoutRollout }

func (c holdCollector) Collect(out chan<- prometheus.Metric) {
	if !c.Rollouts.HasSynced() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	// A Rollout that the cache lacks may belong to a controller with another instance id.
	listAll := sync.OnceValues(func() (*metav1.PartialObjectMetadataList, error) {
		return c.Metadata.Resource(v1alpha1.RolloutGVR).Namespace(c.Namespace).List(ctx, metav1.ListOptions{})
	})
	hasRollout := func(hold workload.Hold) bool {
		key := cache.NewObjectName(hold.Namespace, hold.Rollout)
		if _, cached, _ := c.Rollouts.GetStore().GetByKey(key.String()); cached || hold.Rollout == "" {
			return cached
		}
		all, err := listAll()
		if err != nil {
			log.WithError(err).Warn("Could not tell whether a held workload has a Rollout")
			return true
		}
		return slices.ContainsFunc(all.Items, func(item metav1.PartialObjectMetadata) bool { return cache.MetaObjectToName(&item) == key })
	}
	for _, plugin := range c.BuiltIn {
		plugin, isBuiltIn := plugin.(workload.BuiltIn)
		if !isBuiltIn {
			continue
		}
		for _, hold := range slices.DeleteFunc(plugin.Holds(), hasRollout) {
			out <- prometheus.MustNewConstMetric(heldWithoutRollout, prometheus.GaugeValue, 1, hold.Namespace, plugin.Kind().Name, hold.Name)
		}
	}
}
