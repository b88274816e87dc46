package workload

import (
	"reflect"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// BuiltIn is what a built-in plugin offers the CLI beyond the plugin contract. Every Plugin implements it.
type BuiltIn interface {
	resourceplugin.ResourcePlugin
	// Kind returns the kind of workload that the plugin drives, and its resource in the Kubernetes API.
	Kind() (string, schema.GroupVersionResource)
	// Declared describes a workload without a cluster. If the Rollout has a template, that is the workload
	// that the plugin would make. Otherwise decode is called to fill in the one that the Rollout refers to.
	Declared(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext, decode func(runtime.Object) error) (Facts, Config, error)
}

// Kind implements BuiltIn.
func (p *Plugin[T]) Kind() (string, schema.GroupVersionResource) {
	kind := p.driver.Kind().Name()
	return kind, appsv1.SchemeGroupVersion.WithResource(strings.ToLower(kind) + "s")
}

// Declared implements BuiltIn.
func (p *Plugin[T]) Declared(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext, decode func(runtime.Object) error) (Facts, Config, error) {
	config, err := p.driver.Check(rollout, input)
	if err != nil {
		return Facts{}, config, err
	}
	if input.Workload.FromTemplate {
		return p.driver.Describe(p.driver.Build(&Call{Rollout: rollout, Settings: config})), config, nil
	}
	object := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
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
