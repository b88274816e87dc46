// Package live reads a Rollout with its workloads, revisions and pods from a cluster, and carries out the actions that
// depend on them. The commands and the dashboard share it.
package live

import (
	"context"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// Client acts with the user's rights. It is safe for concurrent use.
type Client struct {
	Dynamic dynamic.Interface
	Kube    kubernetes.Interface
	mapper  func() (meta.RESTMapper, error)
}

// Connect makes no request, but fails on a bad kubeconfig.
func Connect(getter genericclioptions.RESTClientGetter) (*Client, error) {
	config, err := getter.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	// Every member takes a few reads and every released pod a write, and the default is five a second.
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 100, 100
	client := &Client{mapper: getter.ToRESTMapper}
	if client.Dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	client.Kube, err = kubernetes.NewForConfig(config)
	return client, err
}

// Rollouts is the client for the Rollouts of a namespace, or of all for "".
func (c *Client) Rollouts(namespace string) dynamic.ResourceInterface {
	return c.Dynamic.Resource(v1alpha1.RolloutGVR).Namespace(namespace)
}

// Rollout reads one from the API server.
func (c *Client) Rollout(ctx context.Context, namespace, name string) (*api.Rollout, error) {
	object, err := c.Rollouts(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return api.FromUnstructured(object)
}

// IsOrdinary is true of a Rollout that has no resource plugin.
func IsOrdinary(rollout *api.Rollout) bool {
	_, hasClaim := rollout.Annotations[api.ClaimAnnotation]
	return rollout.Plugin == nil && !hasClaim
}

// Edit updates an object as it is now, keeping the fields that this build does not know.
func Edit(ctx context.Context, client dynamic.ResourceInterface, name string, options metav1.UpdateOptions, change func(*unstructured.Unstructured) error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if err := change(object); err != nil {
			return err
		}
		_, err = client.Update(ctx, object, options)
		return err
	})
}

// NestedMaps returns the items of a list field, such that changing one changes the object.
func NestedMaps(object map[string]any, path ...string) (maps []map[string]any) {
	field, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	items, _ := field.([]any)
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			maps = append(maps, fields)
		}
	}
	return maps
}
