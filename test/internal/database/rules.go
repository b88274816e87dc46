package database

import (
	"io"
	"net/http"
	"slices"
)

// rule changes how members behave, present and future ones alike, until it is undone. The latest rule wins.
type rule struct {
	who            string
	behind, cutOff bool
	path           string
	handler        http.HandlerFunc
}

func (d *Database) add(r *rule) (undo func()) {
	change := func(rules func() []*rule) {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.rules = rules()
		for _, m := range d.members {
			d.connect(m)
		}
	}
	change(func() []*rule { return append(d.rules, r) })
	return func() {
		change(func() []*rule { return slices.DeleteFunc(d.rules, func(other *rule) bool { return other == r }) })
	}
}

func (d *Database) ruleFor(m *member, isWanted func(*rule) bool) *rule {
	for _, r := range slices.Backward(d.rules) {
		if matches(r.who, m.name) && isWanted(r) {
			return r
		}
	}
	return nil
}

// Lag has members report a lag of 5000 instead of 0.
func (d *Database) Lag(who string) (catchUp func()) { return d.add(&rule{who: who, behind: true}) }

// CutOff has members refuse every connection.
func (d *Database) CutOff(who string) (mend func()) { return d.add(&rule{who: who, cutOff: true}) }

// Handle replaces what members do on an HTTP path. The calls are still recorded.
func (d *Database) Handle(who, path string, handler http.HandlerFunc) (undo func()) {
	return d.add(&rule{who: who, path: path, handler: handler})
}

// Reply is a handler that gives a fixed reply.
func Reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // The caller may have had enough.
	}
}

// Fail is a handler whose reply has status 500.
func Fail(w http.ResponseWriter, r *http.Request) {
	Reply(http.StatusInternalServerError, Private)(w, r)
}

// Hang is a handler that never replies.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
