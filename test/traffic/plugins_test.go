package traffic

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	steprpc "github.com/argoproj/argo-rollouts/rollout/steps/plugin/rpc"
	routerrpc "github.com/argoproj/argo-rollouts/rollout/trafficrouting/plugin/rpc"
	"github.com/argoproj/argo-rollouts/utils/plugin/types"
	"github.com/hashicorp/go-plugin"
)

// serveAsPlugin reports whether the controller has started this program as a plugin, and if so serves until it ends.
func serveAsPlugin() bool {
	const cookie = "ARGO_ROLLOUTS_RPC_PLUGIN"
	kind := os.Getenv(cookie)
	if kind == "" {
		return false
	}
	var router routerrpc.TrafficRouterPlugin = fileRouter{}
	if slices.Contains(os.Args, gatewayArgument) {
		router = gatewayRouter{}
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: cookie, MagicCookieValue: kind},
		Plugins: plugin.PluginSet{
			"RpcTrafficRouterPlugin": &routerrpc.RpcTrafficRouterPlugin{Impl: router},
			"RpcStepPlugin":          &steprpc.RpcStepPlugin{Impl: secondTimeLucky{}},
		},
	})
	return true
}

func rpcError(err error) types.RpcError {
	if err == nil {
		return types.RpcError{}
	}
	return types.RpcError{ErrorString: err.Error()}
}

// fileRouter keeps its routes as files in the folder that is its config. A test confirms a weight by writing it to
// the file "confirmed".
type fileRouter struct{}

func routerFile(rollout *v1alpha1.Rollout, name string) string {
	var config struct{ Dir string }
	if err := json.Unmarshal(rollout.Spec.Strategy.Canary.TrafficRouting.Plugins["test/router"], &config); err != nil {
		panic(err)
	}
	return filepath.Join(config.Dir, name)
}

func writeRoute(rollout *v1alpha1.Rollout, name, text string) types.RpcError {
	draft := routerFile(rollout, "draft")
	if err := os.WriteFile(draft, []byte(text), 0o644); err != nil {
		return rpcError(err)
	}
	return rpcError(os.Rename(draft, routerFile(rollout, name)))
}

func (fileRouter) InitPlugin() types.RpcError { return types.RpcError{} }
func (fileRouter) Type() string               { return "files" }

func (fileRouter) UpdateHash(rollout *v1alpha1.Rollout, canary, stable string, _ []v1alpha1.WeightDestination) types.RpcError {
	return writeRoute(rollout, "hashes", stable+" "+canary)
}

func (fileRouter) SetWeight(rollout *v1alpha1.Rollout, weight int32, _ []v1alpha1.WeightDestination) types.RpcError {
	return writeRoute(rollout, "weight", fmt.Sprint(weight))
}

func (fileRouter) VerifyWeight(rollout *v1alpha1.Rollout, weight int32, _ []v1alpha1.WeightDestination) (types.RpcVerified, types.RpcError) {
	confirmed, err := os.ReadFile(routerFile(rollout, "confirmed"))
	switch {
	case err != nil:
		return types.NotImplemented, types.RpcError{}
	case string(confirmed) == fmt.Sprint(weight):
		return types.Verified, types.RpcError{}
	}
	return types.NotVerified, types.RpcError{}
}

func (fileRouter) SetHeaderRoute(rollout *v1alpha1.Rollout, route *v1alpha1.SetHeaderRoute) types.RpcError {
	return writeRoute(rollout, "managed", route.Name)
}

func (fileRouter) SetMirrorRoute(rollout *v1alpha1.Rollout, route *v1alpha1.SetMirrorRoute) types.RpcError {
	return writeRoute(rollout, "managed", route.Name)
}

func (fileRouter) RemoveManagedRoutes(rollout *v1alpha1.Rollout) types.RpcError {
	return writeRoute(rollout, "managed", "")
}

// secondTimeLucky is a step that succeeds when it is handed back the status of its first call.
type secondTimeLucky struct{}

func (secondTimeLucky) InitPlugin() types.RpcError { return types.RpcError{} }
func (secondTimeLucky) Type() string               { return "second time lucky" }

func (secondTimeLucky) Run(rollout *v1alpha1.Rollout, context *types.RpcStepContext) (types.RpcStepResult, types.RpcError) {
	// The shortest wait that upstream accepts.
	result := types.RpcStepResult{Phase: types.PhaseRunning, RequeueAfter: 10*time.Second + time.Millisecond, Status: json.RawMessage(`{"called":true}`)}
	if len(context.Status) > 0 {
		result.Phase = types.PhaseSuccessful
	}
	for _, container := range rollout.Spec.Template.Spec.Containers {
		result.Message += container.Image
	}
	return result, types.RpcError{}
}

func (secondTimeLucky) Terminate(*v1alpha1.Rollout, *types.RpcStepContext) (types.RpcStepResult, types.RpcError) {
	return types.RpcStepResult{Phase: types.PhaseSuccessful}, types.RpcError{}
}

func (s secondTimeLucky) Abort(rollout *v1alpha1.Rollout, context *types.RpcStepContext) (types.RpcStepResult, types.RpcError) {
	return s.Terminate(rollout, context)
}
