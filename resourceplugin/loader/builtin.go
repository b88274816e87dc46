package loader

import (
	"fmt"
	"sync"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/internal/wire"
)

// builtIn is a plugin that runs inside the controller.
type builtIn struct {
	plugin resourceplugin.ResourcePlugin

	mutex       sync.Mutex
	initialised bool
}

func (b *builtIn) prepare() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.initialised {
		return nil
	}
	if err := b.plugin.Init(); err != nil {
		return fmt.Errorf("failed in Init: %w", err)
	}
	b.initialised = true
	return nil
}

func (b *builtIn) call(request request) (result, error) {
	switch request.Method {
	case wire.Abort:
		return b.plugin.Abort(request.Rollout, request.Context)
	case wire.Terminate:
		return b.plugin.Terminate(request.Rollout, request.Context)
	default:
		return b.plugin.Run(request.Rollout, request.Context)
	}
}
