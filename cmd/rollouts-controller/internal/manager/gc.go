package manager

import (
	"os"
	"runtime/debug"
	"sync"
)

// lowerGCPercent trades a little CPU for the memory that the workloads' caches take, unless GOGC says otherwise.
// It waits for the first plugin Rollout, so that a cluster without one runs as it does under the released controller.
var lowerGCPercent = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
})
