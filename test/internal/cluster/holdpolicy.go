package cluster

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

// MutatingPoliciesAreStable is false where MutatingAdmissionPolicy is beta, and off by default.
func MutatingPoliciesAreStable() bool {
	asked, err := version.ParseMajorMinor(Version())
	return err == nil && asked.AtLeast(version.MajorMinor(1, 36))
}

// WithMutatingPolicies returns options under which the API server has MutatingAdmissionPolicy.
func WithMutatingPolicies(options Options) Options {
	if !MutatingPoliciesAreStable() {
		options.APIServerArgs = append(options.APIServerArgs, "--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true")
	}
	return options
}

// HoldPolicy returns the hold policy in the version that this cluster serves.
func (c *Cluster) HoldPolicy() manifests.Objects {
	if MutatingPoliciesAreStable() {
		return slices.Clone(c.Manifests.HoldPolicy)
	}
	return slices.Clone(c.Manifests.HoldPolicyBeta)
}

// AwaitHoldPolicy waits until the API server has loaded the hold policy, which it does a moment after that is applied.
func (c *Cluster) AwaitHoldPolicy(ctx context.Context) error {
	probe, err := manifests.Parse([]byte(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: hold-policy-probe}
spec: {replicas: 0, selector: {matchLabels: {app: probe}}, template: {metadata: {labels: {app: probe}}, spec: {containers: [{name: app, image: app}]}}}`))
	if err := errors.Join(err, c.Apply(ctx, "default", probe)); err != nil {
		return err
	}
	return c.await(ctx, "the hold policy", func(ctx context.Context) error {
		set, err := c.Kube.AppsV1().StatefulSets("default").Patch(ctx, probe[0].GetName(), types.MergePatchType,
			[]byte(`{"metadata":{"labels":{"`+api.ManagedLabel+`":"true"}}}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil && set.Annotations[api.HoldPolicyAnnotation] == "" {
			return errors.New("a write was not marked")
		}
		return err
	})
}
