package faults_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// links maps a run's namespace to its *link.
var links sync.Map

// call is one request of the controller.
type call struct {
	// object is the path below the namespace, such as pods/db-2/eviction.
	method, object string
	isWrite        bool
	through        *proxy
}

// fate is what becomes of a call: one of the constants, or the HTTP status with which it is refused.
type fate int

const (
	answered fate = iota
	replyLost
	// lastWords is answered unless it changes something. Then the reply is lost and the link is cut.
	lastWords
)

// write is a call that would change something.
type write struct {
	call
	at      time.Time
	status  int
	applied bool
	lost    bool
	// byLeader says that its sender was the last to write a lease.
	byLeader bool
}

func (w write) String() string {
	return fmt.Sprintf("%s %s %s: %d, applied=%t, reply lost=%t", w.at.Format("04:05.000"), w.method, w.object, w.status, w.applied, w.lost)
}

// fault is what goes wrong in a run. The zero value is a clean run.
type fault struct {
	// decide is given each call and how many writes have been applied since the scenario began, or -1 before that.
	// It is never called concurrently.
	decide func(c call, applied int) fate
	// lagging is the resource whose events come late.
	lagging string
}

// link is one run's share of the connection between the controller and the API server.
type link struct {
	fault
	// cut refuses every call, so that for this run the controller is dead.
	cut atomic.Bool
	// watched maps each resource of which the controller has been sent an event to the least that one was delayed.
	watched sync.Map

	// mutex is held throughout a call, so that a run's writes have one order.
	mutex   sync.Mutex
	applied int
	log     []write
	// podLists counts the times that the controller has listed the run's pods since the scenario began.
	podLists atomic.Int32
}

func (l *link) carry(c call, send func() (*http.Response, error)) (response *http.Response, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.cut.Load() {
		return refusal(http.StatusServiceUnavailable), nil
	}
	entry, outcome := write{call: c, at: time.Now(), byLeader: leaseHolder.Load() == c.through}, answered
	if l.decide != nil {
		outcome = l.decide(c, l.applied)
	}
	if outcome > lastWords {
		response = refusal(int(outcome))
	} else if response, err = send(); err != nil {
		return nil, err
	}
	if !c.isWrite {
		if c.method == http.MethodGet && c.object == "pods" && l.applied >= 0 {
			l.podLists.Add(1)
		}
		return response, nil
	}
	entry.status, entry.applied = response.StatusCode, succeeded(response)
	entry.lost = entry.applied && outcome != answered
	l.log = append(l.log, entry)
	if entry.applied && l.applied >= 0 {
		l.applied++
	}
	if !entry.lost {
		return response, nil
	}
	if outcome == lastWords {
		l.cut.Store(true)
	}
	return nil, errors.Join(errors.New("the reply is lost"), response.Body.Close())
}

// begin starts counting writes.
func (l *link) begin() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.applied = 0
}

func (l *link) count() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.applied
}

func (l *link) writes() []write {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.log)
}
