// Package browser drives a headless Chromium through the DevTools protocol, over a pipe, so that it needs no driver
// and opens no port.
package browser

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// ProgramVariable names the browser, if it is not "chromium" on the PATH.
const ProgramVariable = "CHROMIUM"

// Browser is a running Chromium. It is safe for concurrent use.
type Browser struct {
	process *cluster.Process
	pipe    *os.File
	lastID  atomic.Int64
	// replies has a channel for each call under way by its id, and pages each Page by its session.
	replies, pages sync.Map
}

// message is a call, its reply or an event.
type message struct {
	ID      int64           `json:"id,omitempty"`
	Session string          `json:"sessionId,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

type params map[string]any

// Start keeps the browser's profile and log in a new folder within dir.
func Start(dir string) (*Browser, error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv(ProgramVariable), "chromium"))
	if err != nil {
		return nil, fmt.Errorf("run make chromium, or set %s to a Chromium or Chrome: %w", ProgramVariable, err)
	}
	if dir, err = os.MkdirTemp(dir, "chromium-"); err != nil {
		return nil, err
	}
	command := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+dir, "--disable-gpu", "--hide-scrollbars", "--disable-dev-shm-usage",
		// These keep it off the network.
		"--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // It does not start as root otherwise.
	}
	calls, toBrowser, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer calls.Close()
	fromBrowser, replies, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer replies.Close()
	command.ExtraFiles = []*os.File{calls, replies}
	b := &Browser{pipe: toBrowser}
	go b.receive(fromBrowser)
	b.process, err = cluster.StartProcess(command, filepath.Join(dir, "log"))
	return b, err
}

// Stop ends the browser.
func (b *Browser) Stop() {
	b.pipe.Close()
	b.process.Stop()
}

func (b *Browser) receive(pipe *os.File) {
	defer pipe.Close()
	for reader := bufio.NewReader(pipe); ; {
		data, err := reader.ReadBytes(0)
		var received message
		if err != nil || json.Unmarshal(data[:len(data)-1], &received) != nil {
			return
		}
		if reply, isAwaited := b.replies.Load(received.ID); isAwaited {
			reply.(chan message) <- received
		} else if page, isOurs := b.pages.Load(received.Session); isOurs {
			page.(*Page).hear(received)
		}
	}
}

// call decodes the reply into result, unless that is nil.
func (b *Browser) call(ctx context.Context, session, method string, arguments params, result any) error {
	request, reply := message{ID: b.lastID.Add(1), Session: session, Method: method}, make(chan message, 1)
	b.replies.Store(request.ID, reply)
	defer b.replies.Delete(request.ID)
	var err error
	if request.Params, err = json.Marshal(arguments); err != nil {
		return err
	}
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if _, err := b.pipe.Write(append(data, 0)); err != nil {
		return cmp.Or(b.process.Err(), err)
	}
	select {
	case <-ctx.Done():
		return fmt.Errorf("%s: %w", method, ctx.Err())
	case <-b.process.Exited():
		return b.process.Err()
	case answer := <-reply:
		if answer.Error != nil {
			return fmt.Errorf("%s: %s", method, answer.Error)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(answer.Result, result)
	}
}
