package commands

import (
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/options"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
)

func TestPlanRefusesANameOrNamespaceThatTheFileDoesNotHave(t *testing.T) {
	object := &unstructured.Unstructured{}
	require.NoError(t, object.UnmarshalJSON([]byte(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout",
		"metadata": {"name": "db", "namespace": "data"}, "spec": {"resourcePlugin": {"name": "statefulset"}}}`)))
	_, err := chooseRollout([]*unstructured.Unstructured{object}, "other")
	require.ErrorContains(t, err, `named "other", only db`)

	withFlag := func(namespace string) cli {
		return cli{ArgoRolloutsOptions: &options.ArgoRolloutsOptions{RESTClientGetter: &genericclioptions.ConfigFlags{Namespace: &namespace}}}
	}
	require.ErrorContains(t, withFlag("metrics").checkNamespace(object), "does not match --namespace=metrics: leave the flag out, or pass --namespace=data")
	assert.NoError(t, withFlag("data").checkNamespace(object))
	object.SetNamespace("")
	assert.NoError(t, withFlag("metrics").checkNamespace(object))
}
