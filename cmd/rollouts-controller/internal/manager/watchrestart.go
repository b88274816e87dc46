package manager

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// watchRestarts notices when the Rollout informer opens a new watch before the last one was due to time out.
//
// Applying a CRD makes the API server close its watches, and that is the only sign of it: the informer resumes without
// an event, and its cache keeps the fields that a CRD without resourcePlugin now hides. Informers have no callback for
// a resumed watch, but they pass the options of each request to their tweak function.
type watchRestarts struct {
	// onEarlyRestart is set before the informer starts.
	onEarlyRestart func()
	timesOut       time.Time
}

// observe is called for one request at a time. Only a watch has a timeout.
func (w *watchRestarts) observe(options *metav1.ListOptions) {
	if options.TimeoutSeconds == nil {
		return
	}
	if time.Now().Before(w.timesOut) {
		w.onEarlyRestart()
	}
	w.timesOut = time.Now().Add(time.Duration(*options.TimeoutSeconds) * time.Second)
}
