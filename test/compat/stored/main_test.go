// Package stored checks that today's controller carries on from the objects that each release stored, and still
// serves that release's metrics.
package stored

import (
	"os"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// releasedController is the path of the controller that the recorders run. Tests leave it empty, and get today's.
var releasedController = os.Getenv("RELEASED_CONTROLLER")

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Controller: cluster.ControllerOptions{Program: releasedController}})
}
