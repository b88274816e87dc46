package resourceplugin

import (
	"fmt"
	"log"
	"runtime/debug"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/internal/wire"
)

// Serve is the whole of a plugin's main function. It answers the controller that started the process, and
// ends with it. Nothing may be written to standard output before Serve is called.
func Serve(plugin ResourcePlugin) {
	wire.Serve(func(encoded []byte) ([]byte, error) {
		var request wire.Request[ResourceContext]
		if err := json.Unmarshal(encoded, &request); err != nil {
			return nil, fmt.Errorf("the plugin cannot read the request: %w", err)
		}
		reply, err := json.Marshal(answer(plugin, request))
		if err != nil {
			return nil, fmt.Errorf("the plugin's result cannot be written as JSON: %w", err)
		}
		return reply, nil
	})
}

func answer(plugin ResourcePlugin, request wire.Request[ResourceContext]) (reply wire.Reply[ResourceResult]) {
	defer func() {
		if value := recover(); value != nil {
			log.Printf("panic: %v\n%s", value, debug.Stack())
			reply = wire.Reply[ResourceResult]{Error: new(fmt.Sprint(value)), Panicked: true}
		}
	}()
	var err error
	switch request.Method {
	case wire.Init:
		err = plugin.Init()
	case wire.Run:
		reply.Result, err = plugin.Run(request.Rollout, request.Context)
	case wire.Abort:
		reply.Result, err = plugin.Abort(request.Rollout, request.Context)
	case wire.Terminate:
		reply.Result, err = plugin.Terminate(request.Rollout, request.Context)
	default:
		err = fmt.Errorf("the plugin has no method %q: build it with a newer resourceplugin package", request.Method)
	}
	if err != nil {
		reply.Error = new(err.Error())
	}
	return reply
}
