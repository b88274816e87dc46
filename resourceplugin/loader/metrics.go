package loader

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/internal/wire"
)

var (
	callDuration = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "rollout_resource_plugin_call_duration_seconds",
		Help:    "Time taken by calls to resource plugins.",
		Buckets: []float64{0.001, 0.005, 0.025, 0.1, 0.5, 2, 10, 30},
	}, []string{"plugin", "method"})
	callErrors = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "rollout_resource_plugin_call_errors_total",
		Help: "Calls to resource plugins that ended in an error, a time-out or a refused reply.",
	}, []string{"plugin", "method"})
)

// Upstream's metrics endpoint gathers this registry beside its private one.
func init() {
	legacyregistry.RawMustRegister(callDuration, callErrors)
}

// startMetrics makes a plugin's series visible before its first call.
func startMetrics(plugin string) {
	for _, method := range []wire.Method{wire.Run, wire.Abort, wire.Terminate} {
		callDuration.WithLabelValues(plugin, string(method))
		callErrors.WithLabelValues(plugin, string(method))
	}
}
