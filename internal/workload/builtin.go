package workload

import (
	"context"
	"reflect"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// BuiltIn is what a built-in plugin offers the CLI and the metrics beyond the plugin contract. Every Plugin implements it.
type BuiltIn interface {
	resourceplugin.ResourcePlugin
	// Kind describes the kind of workload that the plugin drives.
	Kind() KindInfo
	// Declared describes a workload without a cluster. If the Rollout has a template, that is the workload
	// that the plugin would make. Otherwise decode is called to fill in the one that the Rollout refers to.
	Declared(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext, decode func(runtime.Object) error) (Facts, Config, error)
	// WouldMove describes the pods that Kubernetes would move if the named workload were not held, or returns "".
	WouldMove(ctx context.Context, rollout *v1alpha1.Rollout, name string) (string, error)
	// Rehearse reads a workload for a rehearsal. It need not be held yet.
	Rehearse(context.Context, *v1alpha1.Rollout, resourceplugin.ResourceContext) (*Rehearsal, error)
	// Holds lists the held workloads in the controller's cache, which the first call starts to fill.
	Holds() []Hold
}

// KindInfo describes a kind of workload.
type KindInfo struct {
	Name       string
	Resource   schema.GroupVersionResource
	PodPerNode bool
}

// Kind implements BuiltIn.
func (p *Plugin[T]) Kind() KindInfo {
	name := p.driver.Kind().Name()
	return KindInfo{name, appsv1.SchemeGroupVersion.WithResource(strings.ToLower(name) + "s"), p.driver.Describe(newObject[T]()).PodPerNode}
}

// newObject returns an empty object. T is a pointer type, so new(T) would not.
func newObject[T any]() T { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }

// Declared implements BuiltIn.
func (p *Plugin[T]) Declared(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext, decode func(runtime.Object) error) (Facts, Config, error) {
	config, err := p.driver.Check(rollout, input)
	if err != nil {
		return Facts{}, config, err
	}
	if input.Workload.FromTemplate {
		return p.driver.Describe(p.driver.Build(&Call{Rollout: rollout, Settings: config})), config, nil
	}
	object := newObject[T]()
	err = decode(object)
	return p.driver.Describe(object), config, err
}

// Check implements validate.Checker.
func (p *Plugin[T]) Check(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (addedVolumes []string, err error) {
	config, err := p.driver.Check(rollout, input)
	for _, claim := range config.VolumeClaimTemplates {
		addedVolumes = append(addedVolumes, claim.Name)
	}
	return addedVolumes, err
}
