package dashboard

// A page gets its view as server-sent events: "view" and "problem" when either changes, and else "unchanged".

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/dashboard/view"
)

const (
	lookInterval  = 500 * time.Millisecond
	probeInterval = 2 * time.Second
	// heartbeatInterval is well within the silence after which page/server.js connects again.
	heartbeatInterval = 2 * time.Second
)

// look returns a view as it is now. It starts watches that last as long as its context, and answers from them.
type look[T any] func(context.Context) (T, error)

// stream sends a view until the page goes. A watch that has lost the cluster keeps quiet and goes on answering, so
// the cluster is also probed, and after any problem the watches start afresh.
func stream[T any](w http.ResponseWriter, r *http.Request, probe func(context.Context) error, follow func() look[T]) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	events, problems := make(chan string), make(chan *view.Problem)
	go wait.UntilWithContext(r.Context(), func(ctx context.Context) {
		if err := whileReachable(ctx, probe, func(ctx context.Context) error { return produce(ctx, follow(), events) }); ctx.Err() == nil {
			send(ctx, problems, explain(err))
		}
	}, probeInterval)

	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()
	for last := ""; ; {
		var event string
		select {
		case <-r.Context().Done():
			return
		case <-heartbeat.C:
			fmt.Fprint(w, "event: unchanged\ndata: {}\n\n")
			event = last
		case event = <-events:
		case problem := <-problems:
			event, _ = encodeEvent("problem", problem) // Two strings can always be encoded.
		}
		if event != last {
			fmt.Fprint(w, event)
		}
		if last = event; http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}

// produce returns the first error.
func produce[T any](ctx context.Context, current look[T], events chan<- string) error {
	return wait.PollUntilContextCancel(ctx, lookInterval, true, func(ctx context.Context) (bool, error) {
		shown, err := current(ctx)
		if err != nil {
			return false, err
		}
		event, err := encodeEvent("view", shown)
		if err == nil {
			send(ctx, events, event)
		}
		return false, err
	})
}

// whileReachable does the work until it or the probe fails, and returns that error.
func whileReachable(ctx context.Context, probe, work func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	ctx = quietOnceDone(ctx)
	go func() {
		stop(wait.PollUntilContextCancel(ctx, probeInterval, false, func(ctx context.Context) (bool, error) { return false, probe(ctx) }))
	}()
	stop(work(ctx))
	return context.Cause(ctx)
}

func encodeEvent[T any](name string, body T) (string, error) {
	data, err := json.Marshal(body)
	return fmt.Sprintf("event: %s\ndata: %s\n\n", name, data), err
}

func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}
