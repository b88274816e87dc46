//go:build linux

package nodes

import (
	"context"
	"time"
)

const (
	requestInterval = 20 * time.Millisecond
	// shortestGap is the longest wait between two answers that still counts as being served.
	shortestGap = 200 * time.Millisecond
)

// request makes one write or fetches one page.
type request func(context.Context) error

// attempt is one request, as its client saw it.
type attempt struct {
	start, end time.Time
	err        error
}

// attempts are those of one client, in order.
type attempts []attempt

// repeat makes one request after another, until one succeeds after stop has been closed. So an outage that is still
// going on at that moment is measured to its end.
func repeat(ctx context.Context, send request, stop <-chan struct{}) attempts {
	var made attempts
	for ticks := time.Tick(requestInterval); ctx.Err() == nil; <-ticks {
		start := time.Now()
		err := send(ctx)
		made = append(made, attempt{start, time.Now(), err})
		select {
		case <-stop:
			if err == nil {
				return made
			}
		default:
		}
	}
	return made
}

func (a attempts) failures() []error {
	var failures []error
	for _, one := range a {
		if one.err != nil {
			failures = append(failures, one.err)
		}
	}
	return failures
}

// gaps returns each wait for an answer that was longer than shortestGap.
func (a attempts) gaps() []time.Duration {
	var gaps []time.Duration
	var answered time.Time
	for i, one := range a {
		if i == 0 {
			answered = one.start
		}
		if one.err != nil {
			continue
		}
		if gap := one.end.Sub(answered); gap > shortestGap {
			gaps = append(gaps, gap)
		}
		answered = one.end
	}
	return gaps
}

// failedTogether reports whether both clients' servers were certainly down at one moment: one client had a request fail
// between two failures in a row of the other.
func failedTogether(a, b attempts) bool { return a.failedAround(b) || b.failedAround(a) }

func (a attempts) failedAround(other attempts) bool {
	for i := 1; i < len(a); i++ {
		before, after := a[i-1], a[i]
		if before.err == nil || after.err == nil {
			continue
		}
		for _, one := range other {
			if one.err != nil && one.start.After(before.start) && one.end.Before(after.end) {
				return true
			}
		}
	}
	return false
}
