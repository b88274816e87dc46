// Package appcall sends the http and tcp calls of spec.resourcePlugin.application. Each has a goroutine, so that no
// worker waits for a pod. A pass says which calls should be under way, and reads what has come of them so far.
//
// All of this is lost with the process. A probe is then sent again, and so is an action, which the status still names.
package appcall

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/keymutex"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

const (
	// mostAtOnce bounds the probes of one Rollout that are in flight, and mostPerSecond those that repeat.
	mostAtOnce, mostPerSecond = 64, 200
	probeInterval             = time.Second
	// firstProbeInterval is the one at the start of a round. It doubles until it is the usual one.
	firstProbeInterval = 100 * time.Millisecond
	// An action that has failed is sent again after firstRetry, which doubles up to lastRetry.
	firstRetry, lastRetry = time.Second, 10 * time.Second
)

// Caller serves one Rollout.
type Caller struct {
	Kube      kubernetes.Interface
	Namespace string
	// Wake asks for a pass.
	Wake func()

	closed atomic.Bool
	mu     sync.Mutex
	// spec is what the calls were made for.
	spec    *pluginapi.Application
	sender  *sender
	running map[pass.CallID]*running
	// turns has a lock for each pod, so that its after cannot overtake a before that is still in flight.
	turns keymutex.KeyMutex
	slots chan struct{}
}

// running is a call that has a goroutine. The Caller's lock guards it.
type running struct {
	call     pass.Call
	reading  pass.Reading
	newRound chan struct{}
	stop     context.CancelFunc
}

// Readings returns what has come of the calls, unless they were made for another spec.
func (c *Caller) Readings(spec *pluginapi.Application) map[pass.CallID]pass.Reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	readings := map[pass.CallID]pass.Reading{}
	if reflect.DeepEqual(spec, c.spec) {
		for id, call := range c.running {
			readings[id] = call.reading
		}
	}
	return readings
}

// Stop ends every call.
func (c *Caller) Stop() { c.Sync(context.Background(), nil, nil) }

// Close ends every call for good, even if a pass is still under way.
func (c *Caller) Close() {
	c.closed.Store(true)
	c.Stop()
}

// Sync starts the http and tcp calls that are new, and stops those that are not listed. All end with the context.
func (c *Caller) Sync(ctx context.Context, spec *pluginapi.Application, calls []pass.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !reflect.DeepEqual(spec, c.spec) {
		c.stopAllBut(nil)
		c.spec, c.sender = spec, nil
	}
	wanted := map[pass.CallID]*running{}
	for _, call := range calls {
		switch known := c.running[call.ID]; {
		case call.Analysis != nil, c.closed.Load():
		case known == nil:
			wanted[call.ID] = c.start(ctx, call)
		default:
			if call.Round != "" && call.Round != known.call.Round && len(known.newRound) == 0 {
				known.newRound <- struct{}{}
			}
			known.call, wanted[call.ID] = call, known
		}
	}
	c.stopAllBut(wanted)
	if len(wanted) == 0 {
		// The sender has the Secret.
		c.sender = nil
	}
}

func (c *Caller) stopAllBut(wanted map[pass.CallID]*running) {
	for id, call := range c.running {
		if wanted[id] == nil {
			call.stop()
		}
	}
	c.running = wanted
}

func (c *Caller) start(ctx context.Context, call pass.Call) *running {
	if c.slots == nil {
		c.slots, c.turns = make(chan struct{}, mostAtOnce), keymutex.NewHashed(mostAtOnce)
	}
	if c.sender == nil {
		c.sender = &sender{kube: c.Kube, namespace: c.Namespace, connection: c.spec.Connection}
	}
	ctx, stop := context.WithCancel(ctx)
	started := &running{call: call, newRound: make(chan struct{}, 1), stop: stop}
	if call.Purpose == pass.Acts || call.Purpose == pass.HandsOver {
		go c.keepActing(ctx, c.sender, started)
	} else {
		go c.keepProbing(ctx, c.sender, started)
	}
	return started
}

// current returns the call as the last pass gave it, and how many there are.
func (c *Caller) current(call *running) (pass.Call, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return call.call, len(c.running)
}

func (c *Caller) keepProbing(ctx context.Context, via *sender, probe *running) {
	for interval := firstProbeInterval; ctx.Err() == nil; {
		c.slots <- struct{}{}
		call, all := c.current(probe)
		reading := via.send(ctx, call)
		<-c.slots
		c.report(ctx, probe, reading)

		if call.Round == "" {
			interval = probeInterval
		}
		select {
		case <-ctx.Done():
		case <-probe.newRound:
			interval = firstProbeInterval
		case <-time.After(max(interval, time.Duration(all)*time.Second/mostPerSecond)):
			interval = min(2*interval, probeInterval)
		}
	}
}

// keepActing lets an action that is in flight finish, since a program may give up a handover whose caller has gone.
func (c *Caller) keepActing(ctx context.Context, via *sender, action *running) {
	for retry := firstRetry; ; retry = min(2*retry, lastRetry) {
		call, _ := c.current(action)
		c.turns.LockKey(call.Pod.Name)
		var reading pass.Reading
		if ctx.Err() == nil {
			reading = via.send(context.WithoutCancel(ctx), call)
		}
		_ = c.turns.UnlockKey(call.Pod.Name)
		c.report(ctx, action, reading)

		if reading.Verdict == pass.Passed {
			if !call.Recurs {
				return
			}
			retry = lastRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retry):
		}
	}
}

// report stores a reading, and asks for a pass if it says anything new.
func (c *Caller) report(ctx context.Context, call *running, reading pass.Reading) {
	c.mu.Lock()
	last := call.reading
	if reading.Verdict == pass.Passed {
		reading.PassedSince = time.Now()
		if last.Verdict == pass.Passed {
			reading.PassedSince = last.PassedSince
		}
	}
	call.reading = reading
	c.mu.Unlock()
	answersNewRound := reading.Round != "" && reading.Round != last.Round
	if ctx.Err() == nil && (reading.Verdict != last.Verdict || reading.Problem != last.Problem || answersNewRound) {
		c.Wake()
	}
}
