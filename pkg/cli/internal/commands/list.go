package commands

import (
	"context"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned"
	typed "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned/typed/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

// list is upstream's, reading through a client that gives plugin Rollouts their workload's size.
func (c cli) list(call call) error {
	if err := c.connect(); err != nil {
		return err
	}
	c.RolloutsClient = sizedClientset{c.RolloutsClientset(), c}
	return call.upstream()
}

type sizedClientset struct {
	versioned.Interface
	cli cli
}

func (s sizedClientset) ArgoprojV1alpha1() typed.ArgoprojV1alpha1Interface {
	return sizedGroup{s.Interface.ArgoprojV1alpha1(), s.cli}
}

type sizedGroup struct {
	typed.ArgoprojV1alpha1Interface
	cli cli
}

func (s sizedGroup) Rollouts(namespace string) typed.RolloutInterface {
	return sizedRollouts{s.ArgoprojV1alpha1Interface.Rollouts(namespace), s.cli.cluster.Rollouts(namespace)}
}

type sizedRollouts struct {
	typed.RolloutInterface
	raw dynamic.ResourceInterface
}

func (s sizedRollouts) List(ctx context.Context, opts metav1.ListOptions) (*v1alpha1.RolloutList, error) {
	objects, err := s.raw.List(ctx, opts)
	if err != nil {
		return nil, err
	}
	list := &v1alpha1.RolloutList{ListMeta: metav1.ListMeta{ResourceVersion: objects.GetResourceVersion()}}
	for i := range objects.Items {
		rollout, err := sized(&objects.Items[i])
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, *rollout)
	}
	return list, nil
}

func (s sizedRollouts) Watch(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
	events, err := s.raw.Watch(ctx, opts)
	if err != nil {
		return nil, err
	}
	return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
		object, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return event, true
		}
		rollout, err := sized(object)
		event.Object = rollout
		return event, err == nil
	}), nil
}

func sized(object *unstructured.Unstructured) (*v1alpha1.Rollout, error) {
	rollout, err := api.FromUnstructured(object)
	if err != nil {
		return nil, err
	}
	if api.IsPluginRollout(object) {
		rollout.Spec.Replicas = live.DesiredReplicas(rollout)
	}
	return rollout.Rollout, nil
}
