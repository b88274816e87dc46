package commands

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

// builtIns has the kind and resource of each built-in plugin's workloads, by the plugin's name.
var builtIns = func() map[string]target {
	targets := map[string]target{}
	for name, plugin := range builtin.Plugins(nil) {
		kind := plugin.(workload.BuiltIn).Kind()
		targets[name] = target{kind: kind.Name, resource: kind.Resource, podPerNode: kind.PodPerNode, builtIn: true}
	}
	return targets
}()

// target says where a Rollout's workload is in the Kubernetes API.
type target struct {
	kind, namespace, name string
	resource              schema.GroupVersionResource
	builtIn, fromTemplate bool
	podPerNode            bool
}

func (t target) String() string { return t.kind + " " + t.name }

// noTargetError says why a Rollout has no workload that the CLI can read. Its status can still be shown.
type noTargetError struct{ error }

func isNoTarget(err error) bool { return errors.As(err, &noTargetError{}) }

// claimOf returns the plugin and workload that the spec asks for.
func claimOf(rollout *api.Rollout) (api.Claim, error) {
	if rollout.Plugin == nil {
		if claim := rollout.Claim(); claim != nil {
			return *claim, nil
		}
		return api.Claim{}, errors.New("spec.resourcePlugin is missing: install the Rollout CRD that has it")
	}
	ref, err := rollout.Workload()
	return api.Claim{Plugin: rollout.Plugin.Name, WorkloadRef: ref}, err
}

func (c cli) targetOf(rollout *api.Rollout) (target, error) {
	claim, err := claimOf(rollout)
	if err != nil {
		return target{}, noTargetError{err}
	}
	return c.locate(rollout.Namespace, claim)
}

func (c cli) locate(namespace string, claim api.Claim) (_ target, err error) {
	found, builtIn := builtIns[api.CanonicalPluginName(claim.Plugin)]
	switch {
	case builtIn && !claim.FromTemplate && claim.Kind != found.kind:
		return target{}, noTargetError{fmt.Errorf("plugin %q manages a %s, but the Rollout names a %s", claim.Plugin, found.kind, claim.Kind)}
	case !builtIn && claim.FromTemplate:
		return target{}, noTargetError{fmt.Errorf("only plugin %q knows what it makes from the Rollout's template", claim.Plugin)}
	case !builtIn:
		if found, err = c.discover(claim.WorkloadRef); err != nil {
			return target{}, err
		}
	}
	found.namespace, found.name, found.fromTemplate = namespace, claim.Name, claim.FromTemplate
	return found, nil
}

func (c cli) discover(ref resourceplugin.WorkloadRef) (target, error) {
	mapper, err := c.RESTClientGetter.ToRESTMapper()
	if err != nil {
		return target{}, err
	}
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) || (err == nil && mapping.Scope.Name() != meta.RESTScopeNameNamespace) {
		return target{}, noTargetError{fmt.Errorf("%s %s is not a namespaced kind of this cluster", ref.APIVersion, ref.Kind)}
	}
	if err != nil {
		return target{}, err
	}
	return target{kind: ref.Kind, resource: mapping.Resource}, nil
}

func (c cli) workloads(t target) dynamic.ResourceInterface {
	return c.DynamicClient.Resource(t.resource).Namespace(t.namespace)
}

// findWorkload returns nil if the workload does not exist.
func (c cli) findWorkload(ctx context.Context, t target) (*unstructured.Unstructured, error) {
	object, err := c.workloads(t).Get(ctx, t.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// desiredReplicas is how many units the workload should have. Upstream would show spec.replicas, or 1.
func desiredReplicas(rollout *api.Rollout) *int32 {
	if rollout.Status.CurrentPodHash == "" && rollout.Spec.Replicas != nil {
		return rollout.Spec.Replicas
	}
	return &rollout.PluginStatus.DesiredReplicas
}
