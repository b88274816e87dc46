package database

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// What can happen to a member, beside a call.
const (
	// Stopped is the beginning of its pod's end.
	Stopped = "stop"
	// TookOver is getting the lead by a switchover, and FailedOver by the loss of the leader.
	TookOver   = "lead"
	FailedOver = "failover"
)

// Event is a call to a member, or something else that happened to it.
type Event struct {
	At     time.Time
	Member string
	// What is an HTTP method and target, such as "POST /drain", or a line of text, or one of the constants above.
	What string
	// Port is 0 unless the event is a call.
	Port   int
	Header http.Header
	Body   string
	// ServerName is the one that a call over TLS asked for.
	ServerName string
}

func (e Event) String() string { return e.What + " " + e.Member }

// isProbe goes by the method, or by the commands that change nothing.
func (e Event) isProbe() bool {
	word, _, _ := strings.Cut(e.What, " ")
	return slices.Contains([]string{http.MethodGet, "INFO", "AUTH", "QUIT"}, word)
}

func (d *Database) record(m *member, event Event) {
	event.At, event.Member = time.Now(), m.name
	d.events = append(d.events, event)
}

// Events returns, oldest first, what has happened to some members and begins with a text.
func (d *Database) Events(who, what string) []Event {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(d.events), func(e Event) bool { return !matches(who, e.Member) || !strings.HasPrefix(e.What, what) })
}

// Calls returns the events that are calls.
func (d *Database) Calls() []Event {
	return slices.DeleteFunc(d.Events("*", ""), func(e Event) bool { return e.Port == 0 })
}

// Story lists every event but the probes, as in "POST /switchover db-2:v1", "lead db-1:v2", "stop db-2:v1". An action
// may be sent more than once, so one that is repeated straight away appears once.
func (d *Database) Story() (lines []string) {
	for _, event := range slices.DeleteFunc(d.Events("*", ""), Event.isProbe) {
		if isRepeat := event.Port != 0 && len(lines) > 0 && lines[len(lines)-1] == event.String(); !isRepeat {
			lines = append(lines, event.String())
		}
	}
	return lines
}

// Forget empties the record.
func (d *Database) Forget() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.events = nil
}
