// Package panics turns a panic into an error. Argo Rollouts' routers and helpers take the shape of what they read on
// trust, and a panic in one of them must neither go unreported nor stop the rest of the work.
package panics

import (
	"fmt"
	"runtime/debug"

	log "github.com/sirupsen/logrus"
)

// Catch returns the error of the work, or one for its panic. That error is short enough for a status, and the
// stack goes to the log.
func Catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			log.Errorf("Recovered from a panic: %v\n%s", value, debug.Stack())
			err = fmt.Errorf("internal error, whose stack is in the log: %v", value)
		}
	}()
	return work()
}
