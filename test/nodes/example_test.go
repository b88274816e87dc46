//go:build linux

package nodes

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// example is a file of examples/ that ends with a StatefulSet and its Rollout.
type example struct {
	others  manifests.Objects
	set     *appsv1.StatefulSet
	rollout *unstructured.Unstructured
}

func readExample(h *harness.H, name string) example {
	h.T.Helper()
	objects, err := manifests.Read("../../examples/" + name + ".yaml")
	require.NoError(h.T, err)
	last := len(objects) - 1
	e := example{others: objects[:last-1], set: &appsv1.StatefulSet{}, rollout: objects[last]}
	require.NoError(h.T, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(objects[last-1].Object, e.set, true))
	return e
}

// application returns the part of the Rollout's spec that has the application block.
func (e example) application(h *harness.H) string {
	h.T.Helper()
	block, found, _ := unstructured.NestedMap(e.rollout.Object, "spec", "resourcePlugin", "application")
	require.True(h.T, found, "the example has no application block")
	text, err := json.Marshal(block)
	require.NoError(h.T, err)
	return fmt.Sprintf("resourcePlugin: {application: %s}", text)
}

// forRealNodes returns all but the Rollout, with the nodes' image, and with a hosts file in place of DNS.
func (e example) forRealNodes(h *harness.H, members []string, edits []func(*corev1.Container)) []byte {
	h.T.Helper()
	set := e.set.DeepCopy()
	pod := &set.Spec.Template.Spec
	for ordinal, address := range members {
		name := fmt.Sprintf("%s-%d.%s", set.Name, ordinal, set.Spec.ServiceName)
		pod.HostAliases = append(pod.HostAliases, corev1.HostAlias{IP: address, Hostnames: []string{name}})
	}
	// The image's entry point, which makes the broken tags fail, runs the args.
	container := &pod.Containers[0]
	container.Image, container.Command, container.Args = "app:v1", nil, slices.Concat(container.Command, container.Args)
	for _, edit := range edits {
		edit(container)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(set)
	require.NoError(h.T, err)
	text, err := slices.Concat(e.others, manifests.Objects{{Object: fields}}).YAML()
	require.NoError(h.T, err)
	return text
}

// createMembers gives each pod a volume on a node of its own, and a Service. It returns their addresses by ordinal.
func (e example) createMembers(h *harness.H) []string {
	h.T.Helper()
	var addresses, ports []string
	for _, port := range e.set.Spec.Template.Spec.Containers[0].Ports {
		ports = append(ports, fmt.Sprintf("{name: %s, port: %d}", port.Name, port.ContainerPort))
	}
	for ordinal, node := range machines[:*e.set.Spec.Replicas] {
		pod := fmt.Sprintf("%s-%d", e.set.Name, ordinal)
		volume, err := node.MakeVolume(h.Namespace)
		require.NoError(h.T, err)
		h.Apply(fmt.Sprintf(member, pod, h.Namespace, node.Name(), strings.Join(ports, ", "), volume))
		service, err := h.Kube.CoreV1().Services(h.Namespace).Get(h.Ctx, pod, metav1.GetOptions{})
		require.NoError(h.T, err)
		addresses = append(addresses, service.Spec.ClusterIP)
	}
	return addresses
}

const member = `
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec:
  selector: {statefulset.kubernetes.io/pod-name: %[1]s}
  publishNotReadyAddresses: true
  ports: [%[4]s]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[2]s-%[1]s}
spec:
  claimRef: {namespace: %[2]s, name: data-%[1]s}
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  hostPath: {path: %[5]s, type: Directory}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[3]s]}]}]
`
