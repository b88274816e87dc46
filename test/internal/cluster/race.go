package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// raceVariable, if set, has our controller built with the race detector.
const raceVariable = "TEST_RACE"

// raceFlags are those of make test-unit, so that the two share their compiled packages.
var raceFlags = []string{"-race", "-tags=kustomize_disable_go_plugin_support", "-trimpath"}

const raceReport = "race-report"

// raceSettings has each process write its reports, as they come, to a file of its own in the cluster's folder. So they
// outlast a kill, a restart and a log that a test removes.
func (c *Cluster) raceSettings() string {
	return fmt.Sprintf(`GORACE=atexit_sleep_ms=0 log_path="%s"`, c.path(raceReport))
}

// Races returns what the race detector has reported so far, in any controller that the cluster has had.
func (c *Cluster) Races() error {
	files, err := filepath.Glob(c.path(raceReport + ".*"))
	for _, file := range files {
		report, readErr := os.ReadFile(file)
		err = errors.Join(err, readErr, fmt.Errorf("a controller has a data race:\n%s", report))
	}
	return err
}
