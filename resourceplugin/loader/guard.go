package loader

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	log "github.com/sirupsen/logrus"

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

// guarded stands between the reconciler and a plugin: it contains panics, vets results and keeps the metrics.
type guarded struct {
	name                  string
	backend               backend
	run, abort, terminate methodMetrics
}

func guard(name string, backend backend) *guarded {
	return &guarded{
		name: name, backend: backend,
		run: metricsOf(name, wire.Run), abort: metricsOf(name, wire.Abort), terminate: metricsOf(name, wire.Terminate),
	}
}

func (g *guarded) Init() (err error) {
	defer g.contain(wire.Init, &err)
	if err := g.backend.prepare(); err != nil {
		return fmt.Errorf("resource plugin %q %w", g.name, err)
	}
	return nil
}

func (g *guarded) Run(rollout *v1alpha1.Rollout, context resourceplugin.ResourceContext) (result, error) {
	return g.measure(g.run, request{Method: wire.Run, Rollout: rollout, Context: context})
}

func (g *guarded) Abort(rollout *v1alpha1.Rollout, context resourceplugin.ResourceContext) (result, error) {
	return g.measure(g.abort, request{Method: wire.Abort, Rollout: rollout, Context: context})
}

func (g *guarded) Terminate(rollout *v1alpha1.Rollout, context resourceplugin.ResourceContext) (result, error) {
	return g.measure(g.terminate, request{Method: wire.Terminate, Rollout: rollout, Context: context})
}

func (g *guarded) measure(metrics methodMetrics, request request) (result, error) {
	start := time.Now()
	reply, err := g.vet(request)
	metrics.record(start, err != nil || reply.Phase == resourceplugin.PhaseError)
	return reply, err
}

func (g *guarded) vet(request request) (_ result, err error) {
	defer g.contain(request.Method, &err)
	reply, err := g.backend.call(request)
	if err != nil {
		reply.Phase = resourceplugin.PhaseError
	}
	reply, refusal := pluginreply.Accept(reply)
	if err == nil && refusal != nil {
		err = fmt.Errorf("the reply of resource plugin %q to %s was refused: %s", g.name, request.Method, pluginreply.Shorten(refusal.Error()))
	}
	return reply, err
}

// contain, when deferred, turns a panic into an error.
func (g *guarded) contain(method wire.Method, err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("resource plugin %q panicked in %s: %v", g.name, method, value)
		log.WithField(logField, g.name).Errorf("%v\n%s", *err, debug.Stack())
	}
}
