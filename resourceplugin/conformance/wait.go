package conformance

// This file repeats passes, until something happens or to see that nothing does.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const (
	maxCallsInCheck = 1200
	// What must stay as it is is watched for quietCalls. Pods are watched for quietTime too, since it is the
	// workload's own controller that would replace them.
	quietCalls = 10
	quietTime  = 3 * time.Second
)

// until repeats a pass, through temporary errors, until done says so. The wait package's polls count time,
// not calls, and would drop the last reply, which the error must quote.
func (h *host) until(ctx context.Context, awaited string, pass reconcile, done func(resourceplugin.ResourceResult) (bool, error)) error {
	h.log("waiting for " + awaited)
	last := "nothing had been seen"
	for range h.maxCalls {
		result, err := pass()
		if err != nil && !errors.Is(err, errTemporary) && !errors.Is(err, errNoRevision) {
			return err
		}
		if lookErr := h.look(ctx); ctx.Err() != nil && lookErr != nil {
			break
		} else if lookErr != nil {
			return lookErr
		}
		if seen := h.describe(result, err); seen != last {
			last = seen
			h.log("  " + seen)
		}
		if err == nil {
			if finished, err := done(result); finished || err != nil {
				return err
			}
		}
		if !h.pause(ctx) {
			break
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w while waiting for %s; last, %s", context.Cause(ctx), awaited, last)
	}
	return fmt.Errorf("waited %d calls for %s; last, %s", h.maxCalls, awaited, last)
}

// pause waits between two passes, and reports whether there is time for another.
func (h *host) pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(h.Interval):
		return true
	}
}

// soon is until for what should take no time, and so need not use up the rule's before it fails.
func (h *host) soon(ctx context.Context, awaited string, pass reconcile, done func() bool) error {
	limit := (h.Timeout / 3).Round(time.Second)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%s passed", limit))
	defer cancel()
	return h.until(ctx, awaited, pass, func(resourceplugin.ResourceResult) (bool, error) { return done(), nil })
}

// watch checks something after each of several passes.
func (h *host) watch(ctx context.Context, expected string, pass reconcile, check func() error) error {
	calls, began := 0, time.Now()
	return h.until(ctx, expected, pass, func(resourceplugin.ResourceResult) (bool, error) {
		calls++
		return calls >= quietCalls && (h.pods == nil || time.Since(began) >= quietTime), check()
	})
}

// look reads the pods, if the Subject has any.
func (h *host) look(ctx context.Context) error {
	if h.pods == nil {
		return nil
	}
	units, err := h.pods.units(ctx)
	if err == nil {
		h.units = units
	}
	return err
}

func (h *host) describe(result resourceplugin.ResourceResult, err error) string {
	reply := fmt.Sprintf("it returned %s %q", result.Phase, result.Message)
	switch {
	case err != nil:
		reply = err.Error()
	case result.Phase == "":
		reply = "it was not called"
	}
	if h.pods == nil {
		return reply
	}
	return fmt.Sprintf("%s, and the pods were %s", reply, h.units)
}
