package database

// Over HTTP a member answers like this, and with 200 on any other path:
//
//	/status      {"role": "primary" or "replica", "lag": 0, "id": 9007199127016000002, "note": Private}
//	/leader      200 from a leader, and 503 from a follower
//	/switchover  passes the lead to the "candidate" of the JSON body, or answers 412
//
// The text port takes a command on each line: INFO, FAILOVER <candidate> and QUIT. Any other is answered with +OK.

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
)

// Private is in the members' replies, so that a test can look for it where no reply may be.
const Private = "private-row-4711"

// receive records a call, and returns the member's state at that moment.
func (d *Database) receive(m *member, call Event) (role string, lag int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.record(m, call)
	if role = "replica"; m.leads {
		role = "primary"
	}
	if d.ruleFor(m, func(r *rule) bool { return r.behind }) != nil {
		lag = 5000
	}
	return role, lag
}

func (d *Database) handlerFor(m *member, path string) http.HandlerFunc {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return cmp.Or(d.ruleFor(m, func(r *rule) bool { return r.handler != nil && r.path == path }), &rule{}).handler
}

func (d *Database) httpServer(m *member) *http.Server {
	// Tests make handshakes fail on purpose.
	quiet := log.New(io.Discard, "", 0)
	return &http.Server{ErrorLog: quiet, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { d.serveHTTP(m, w, r) })}
}

func (d *Database) serveHTTP(m *member, w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // What has arrived is recorded.
	call := Event{What: r.Method + " " + r.RequestURI, Port: r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).Port, Header: r.Header, Body: string(body)}
	if r.TLS != nil {
		call.ServerName = r.TLS.ServerName
	}
	// The handler is chosen first, so that a test which has seen the call cannot change its reply.
	handler := d.handlerFor(m, r.URL.Path)
	role, lag := d.receive(m, call)
	var request struct{ Candidate string }
	switch path := r.URL.Path; {
	case handler != nil:
	case path == "/status":
		handler = Reply(http.StatusOK, fmt.Sprintf(`{"role": %q, "lag": %d, "id": %s, "note": %q}`, role, lag, m.id(), Private))
	case path == "/leader" && role != "primary":
		handler = Reply(http.StatusServiceUnavailable, Private)
	case path == "/switchover" && (json.Unmarshal(body, &request) != nil || !d.switchOver(m, request.Candidate)):
		handler = Reply(http.StatusPreconditionFailed, Private)
	default:
		handler = Reply(http.StatusOK, Private)
	}
	handler(w, r)
}

func (d *Database) serveText(m *member, listener net.Listener, port int) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		go d.converse(m, connection, port)
	}
}

func (d *Database) converse(m *member, connection net.Conn, port int) {
	defer connection.Close()
	for lines := bufio.NewScanner(connection); lines.Scan(); {
		role, lag := d.receive(m, Event{What: lines.Text(), Port: port})
		reply := "+OK"
		switch command, argument, _ := strings.Cut(lines.Text(), " "); {
		case command == "QUIT":
			return
		case command == "INFO":
			reply = fmt.Sprintf("role:%s\r\nlag:%d\r\nnote:%s", role, lag, Private)
		case command == "FAILOVER" && !d.switchOver(m, argument):
			reply = "-ERR " + Private
		}
		fmt.Fprint(connection, reply+"\r\n")
	}
}
