package traffic

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/plugin/types"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// gatewayArgument makes this program serve as gatewayRouter.
const gatewayArgument = "gateway"

var httpRoutes = resource("gateway.networking.k8s.io", "v1", "httproutes")

// gatewayRouter writes the HTTPRoute "web" with the controller's rights. It treats Experiments as the Gateway API plugin
// does: it removes their backends only once the status names no Experiment, and then sends everything to the stable Service.
type gatewayRouter struct{}

type backend struct {
	Name   string `json:"name"`
	Port   int32  `json:"port"`
	Weight int32  `json:"weight"`
}

func (gatewayRouter) SetWeight(rollout *v1alpha1.Rollout, weight int32, additional []v1alpha1.WeightDestination) types.RpcError {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return rpcError(err)
	}
	routes := dynamic.NewForConfigOrDie(config).Resource(httpRoutes).Namespace(rollout.Namespace)
	object, err := routes.Get(context.Background(), "web", metav1.GetOptions{})
	if err != nil {
		return rpcError(err)
	}
	var route struct {
		Spec struct {
			Rules []struct{ BackendRefs []backend }
		}
	}
	text, _ := object.MarshalJSON()
	if err := json.Unmarshal(text, &route); err != nil {
		return rpcError(err)
	}
	backends, _ := json.Marshal(weigh(route.Spec.Rules[0].BackendRefs, rollout.Status.Canary, weight, additional))
	patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/rules/0/backendRefs", "value": %s}]`, backends)
	_, err = routes.Patch(context.Background(), "web", apitypes.JSONPatchType, patch, metav1.PatchOptions{})
	return rpcError(err)
}

// weigh takes the stable and the canary Service to be the first two backends.
func weigh(backends []backend, status v1alpha1.CanaryStatus, weight int32, additional []v1alpha1.WeightDestination) []backend {
	backends[0].Weight, backends[1].Weight = 100-weight, weight
	if status.CurrentExperiment != "" {
		for _, destination := range additional {
			backends[0].Weight -= destination.Weight
			if added := (backend{destination.ServiceName, 80, destination.Weight}); !slices.Contains(backends, added) {
				backends = append(backends, added)
			}
		}
		return backends
	}
	before := len(backends)
	backends = slices.DeleteFunc(backends, func(b backend) bool {
		return status.Weights != nil && slices.ContainsFunc(status.Weights.Additional, func(d v1alpha1.WeightDestination) bool { return d.ServiceName == b.Name })
	})
	if len(backends) < before {
		backends[0].Weight, backends[1].Weight = 100, 0
	}
	return backends
}

func (gatewayRouter) InitPlugin() types.RpcError                           { return types.RpcError{} }
func (gatewayRouter) Type() string                                         { return "GatewayAPI" }
func (gatewayRouter) RemoveManagedRoutes(*v1alpha1.Rollout) types.RpcError { return types.RpcError{} }

func (gatewayRouter) UpdateHash(*v1alpha1.Rollout, string, string, []v1alpha1.WeightDestination) types.RpcError {
	return types.RpcError{}
}

func (gatewayRouter) VerifyWeight(*v1alpha1.Rollout, int32, []v1alpha1.WeightDestination) (types.RpcVerified, types.RpcError) {
	return types.NotImplemented, types.RpcError{}
}

func (gatewayRouter) SetHeaderRoute(*v1alpha1.Rollout, *v1alpha1.SetHeaderRoute) types.RpcError {
	return types.RpcError{ErrorString: "the tests set no header route"}
}

func (gatewayRouter) SetMirrorRoute(*v1alpha1.Rollout, *v1alpha1.SetMirrorRoute) types.RpcError {
	return types.RpcError{ErrorString: "the tests set no mirror route"}
}

func applyGatewayExample(h *harness.H) (*harness.Workload, *harness.Rollout) {
	h.Kubectl("apply", "--validate=strict", "--filename", "../../examples/routers/gateway-api.yaml")
	rollout := h.Rollout("web")
	rollout.WaitPhase(harness.Healthy)
	return h.Workload("StatefulSet", "web"), rollout
}

// waitBackends waits for the weights of the route's backends, in order.
func waitBackends(h *harness.H, want string) {
	h.T.Helper()
	h.Eventually(func() error {
		return harness.Equal("weights", strings.TrimSpace(h.Kubectl("get", "httproute", "web", "--output=jsonpath={..backendRefs[*].weight}")), want)
	})
}

func TestGatewayExample(t *testing.T) {
	h := harness.New(t)
	web, rollout := applyGatewayExample(h)
	h.Kubectl("set", "image", "statefulset/web", "nginx=nginx:1.27.3")
	rollout.WaitPhase(harness.Paused)
	waitBackends(h, "95 5")
	h.WaitEndpoints("web-canary", "web-2")

	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	waitBackends(h, "100 0")
	assert.Equal(t, "1.27.3 1.27.3 1.27.3", web.Versions())
}

func TestGatewayRouteMatchesTheStatusAfterAnExperiment(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end  func(*harness.H, *harness.Rollout)
		want string
	}{
		"promoted": {func(_ *harness.H, rollout *harness.Rollout) { rollout.Promote() }, "70 30"},
		"aborted":  {func(_ *harness.H, rollout *harness.Rollout) { rollout.Abort() }, "100 0"},
		"deleted":  {func(_ *harness.H, rollout *harness.Rollout) { rollout.Delete() }, "100 0"},
		// The Experiment stays in the status, because a pause by the user keeps its step from ending.
		"ended while paused": {func(h *harness.H, rollout *harness.Rollout) {
			rollout.Pause()
			h.CLI("terminate", "experiment", rollout.Get().Status.Canary.CurrentExperiment)
		}, "70 30"},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			// An Experiment cannot mount the example's volume claims.
			example, err := os.ReadFile("../../examples/routers/gateway-api.yaml")
			assert.NoError(t, err)
			h.Apply(strings.NewReplacer("volumeMounts: [{name: data, mountPath: /var/cache/nginx}]", "ports: [{containerPort: 80}]", "minReadySeconds: 5", "").Replace(string(example)))
			rollout := h.Rollout("web")
			rollout.Patch(`spec: {strategy: {canary: {steps: [{setWeight: 30}, {experiment: {templates: [{name: trial, specRef: canary, weight: 10}]}}, {pause: {}}]}}}`)
			rollout.WaitPhase(harness.Healthy)
			h.Workload("StatefulSet", "web").SetImage("v2")
			waitBackends(h, "60 30 10")

			c.end(h, rollout)
			waitBackends(h, c.want)
		})
	}
}
