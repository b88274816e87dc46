package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

// BuiltIns has the kind and resource of each built-in plugin's workloads, by the plugin's name.
var BuiltIns = func() map[string]Target {
	targets := map[string]Target{}
	for name, plugin := range builtin.Plugins(nil) {
		kind := plugin.(workload.BuiltIn).Kind()
		targets[name] = Target{Plugin: name, Kind: kind.Name, Resource: kind.Resource, PodPerNode: kind.PodPerNode, BuiltIn: true}
	}
	return targets
}()

// Target says where one of a Rollout's workloads is in the Kubernetes API.
type Target struct {
	Plugin, Kind, Namespace, Name string
	Resource                      schema.GroupVersionResource
	BuiltIn, FromTemplate         bool
	PodPerNode                    bool
	// Unreadable says why the workload is not one that the CLI can read, and Resource is then empty.
	Unreadable error
}

func (t Target) String() string { return t.Kind + " " + t.Name }

// Claims returns a claim for each workload that the spec asks for. A list's are in the order that is in force, which
// an edit may have yet to change.
func Claims(rollout *api.Rollout) (claims []api.Claim, err error) {
	claimed := rollout.Claim()
	if rollout.Plugin == nil && claimed == nil {
		return nil, errors.New("spec.resourcePlugin is missing: install the Rollout CRD that has it")
	}
	if rollout.Plugin == nil || claimed.IsList() {
		for _, ref := range claimed.Workloads() {
			claims = append(claims, *claimed.Of(ref))
		}
	}
	if rollout.Plugin == nil {
		return claims, nil
	}
	refs, err := rollout.Workloads()
	for _, ref := range refs {
		if !slices.ContainsFunc(claims, func(claim api.Claim) bool { return claim.Name == ref.Name }) {
			claims = append(claims, api.Claim{Plugin: rollout.Plugin.Name, WorkloadRef: ref})
		}
	}
	if len(claims) > 0 {
		return claims, nil
	}
	return nil, err
}

// IsList reports whether the Rollout has a list of workloads, in its spec or still in force.
func IsList(rollout *api.Rollout) bool { return rollout.ListsWorkloads() || rollout.Claim().IsList() }

// Targets returns the workloads of a plugin Rollout, in order. If the spec names none, there is one that is Unreadable.
func (c *Client) Targets(rollout *api.Rollout) ([]Target, error) {
	claims, err := Claims(rollout)
	if len(claims) == 0 {
		return []Target{{Unreadable: cmp.Or(err, errors.New("the Rollout names no workload"))}}, nil
	}
	targets := make([]Target, len(claims))
	for i, claim := range claims {
		if targets[i], err = c.Locate(rollout.Namespace, claim); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// Locate finds the resource of a claim's workload, which need not exist.
func (c *Client) Locate(namespace string, claim api.Claim) (Target, error) {
	t := Target{Plugin: claim.Plugin, Kind: claim.Kind, Namespace: namespace, Name: claim.Name, FromTemplate: claim.FromTemplate}
	known, builtIn := BuiltIns[api.CanonicalPluginName(claim.Plugin)]
	switch {
	case builtIn && !claim.FromTemplate && claim.Kind != known.Kind:
		t.Unreadable = fmt.Errorf("plugin %q manages a %s, but the Rollout names a %s", claim.Plugin, known.Kind, claim.Kind)
	case builtIn:
		t.Kind, t.Resource, t.PodPerNode, t.BuiltIn = known.Kind, known.Resource, known.PodPerNode, true
	case claim.FromTemplate:
		t.Unreadable = fmt.Errorf("only plugin %q knows what it makes from the Rollout's template", claim.Plugin)
	default:
		return c.discover(t, schema.FromAPIVersionAndKind(claim.APIVersion, claim.Kind))
	}
	return t, nil
}

func (c *Client) discover(t Target, kind schema.GroupVersionKind) (Target, error) {
	mapper, err := c.mapper()
	if err != nil {
		return t, err
	}
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	switch {
	case meta.IsNoMatchError(err), err == nil && mapping.Scope.Name() != meta.RESTScopeNameNamespace:
		t.Unreadable = fmt.Errorf("%s %s is not a namespaced kind of this cluster", kind.GroupVersion(), kind.Kind)
	case err != nil:
		return t, err
	default:
		t.Resource = mapping.Resource
	}
	return t, nil
}

// Workloads is the client for objects of the target's kind, in its namespace.
func (c *Client) Workloads(t Target) dynamic.ResourceInterface {
	return c.Dynamic.Resource(t.Resource).Namespace(t.Namespace)
}

// Find returns nil if the workload does not exist or is Unreadable.
func (c *Client) Find(ctx context.Context, t Target) (*unstructured.Unstructured, error) {
	if t.Unreadable != nil {
		return nil, nil
	}
	object, err := c.Workloads(t).Get(ctx, t.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// DesiredReplicas is how many units a plugin Rollout should have. Upstream would show spec.replicas, or 1.
func DesiredReplicas(rollout *api.Rollout) *int32 {
	if rollout.Status.CurrentPodHash == "" && rollout.Spec.Replicas != nil {
		return rollout.Spec.Replicas
	}
	return &rollout.PluginStatus.DesiredReplicas
}
