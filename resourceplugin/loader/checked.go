package loader

import (
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/prometheus/client_golang/prometheus"
	log "github.com/sirupsen/logrus"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/internal/pluginreply"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/internal/wire"
)

type (
	request = wire.Request[resourceplugin.ResourceContext]
	result  = resourceplugin.ResourceResult
)

// backend is a plugin in this process or in another.
type backend interface {
	// prepare initialises the plugin if need be. It is cheap once that is done.
	prepare() error
	call(request) (result, error)
}

// checkedPlugin stands between the reconciler and a plugin: it recovers from panics, checks results and keeps the metrics.
type checkedPlugin struct {
	name    string
	backend backend
}

func newCheckedPlugin(name string, backend backend) *checkedPlugin {
	startMetrics(name)
	return &checkedPlugin{name: name, backend: backend}
}

func (p *checkedPlugin) Init() (err error) {
	defer p.recoverPanic(wire.Init, &err)
	if err := p.backend.prepare(); err != nil {
		return fmt.Errorf("resource plugin %q %w", p.name, err)
	}
	return nil
}

func (p *checkedPlugin) Run(rollout *v1alpha1.Rollout, context resourceplugin.ResourceContext) (result, error) {
	return p.measure(request{Method: wire.Run, Rollout: rollout, Context: context})
}

func (p *checkedPlugin) Abort(rollout *v1alpha1.Rollout, context resourceplugin.ResourceContext) (result, error) {
	return p.measure(request{Method: wire.Abort, Rollout: rollout, Context: context})
}

func (p *checkedPlugin) Terminate(rollout *v1alpha1.Rollout, context resourceplugin.ResourceContext) (result, error) {
	return p.measure(request{Method: wire.Terminate, Rollout: rollout, Context: context})
}

func (p *checkedPlugin) measure(request request) (result, error) {
	start := time.Now()
	reply, err := p.callAndCheck(request)
	callDuration.WithLabelValues(p.name, string(request.Method)).Observe(time.Since(start).Seconds())
	if err != nil || reply.Phase == resourceplugin.PhaseError {
		callErrors.WithLabelValues(p.name, string(request.Method)).Inc()
	}
	return reply, err
}

func (p *checkedPlugin) callAndCheck(request request) (_ result, err error) {
	defer p.recoverPanic(request.Method, &err)
	reply, err := p.backend.call(request)
	if err != nil {
		reply.Phase = resourceplugin.PhaseError
	}
	reply, refusal := pluginreply.Accept(reply)
	if err == nil && refusal != nil {
		err = fmt.Errorf("the reply of resource plugin %q to %s was refused: %s", p.name, request.Method, pluginreply.Shorten(refusal.Error()))
	}
	return reply, err
}

// recoverPanic, when deferred, turns a panic into an error.
func (p *checkedPlugin) recoverPanic(method wire.Method, err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("resource plugin %q panicked in %s: %v", p.name, method, value)
		log.WithField(logField, p.name).Errorf("%v\n%s", *err, debug.Stack())
	}
}

// builtIn is a plugin that runs inside the controller.
type builtIn struct {
	plugin resourceplugin.ResourcePlugin

	mutex       sync.Mutex
	initialised bool
}

func (b *builtIn) prepare() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.initialised {
		return nil
	}
	if err := b.plugin.Init(); err != nil {
		return fmt.Errorf("failed in Init: %w", err)
	}
	b.initialised = true
	return nil
}

func (b *builtIn) call(request request) (result, error) {
	switch request.Method {
	case wire.Abort:
		return b.plugin.Abort(request.Rollout, request.Context)
	case wire.Terminate:
		return b.plugin.Terminate(request.Rollout, request.Context)
	default:
		return b.plugin.Run(request.Rollout, request.Context)
	}
}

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
