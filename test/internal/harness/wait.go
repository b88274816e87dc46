package harness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Timeout is how long anything is waited for. It is generous, for loaded machines.
	Timeout = 2 * time.Minute

	// Every poll costs the API server CPU, which is what limits the tests.
	firstPoll, slowestPoll = 100 * time.Millisecond, 600 * time.Millisecond
)

// Eventually waits until the check returns nil. The last error explains a time-out.
func (h *H) Eventually(check func() error) {
	h.T.Helper()
	deadline := time.Now().Add(Timeout)
	for pause := firstPoll; ; pause = min(pause*3/2, slowestPoll) {
		err := check()
		if err == nil {
			return
		}
		if shared.controller != nil {
			require.NoError(h.T, shared.controller.Err())
		}
		if time.Now().After(deadline) {
			h.T.Fatalf("still not so after %s: %v", Timeout, err)
		}
		time.Sleep(pause)
	}
}

// Stays requires the check to return nil throughout the duration.
func (h *H) Stays(duration time.Duration, check func() error) {
	h.T.Helper()
	for start := time.Now(); ; time.Sleep(2 * firstPoll) {
		elapsed := time.Since(start)
		if err := check(); err != nil {
			h.T.Fatalf("no longer so after %s: %v", elapsed.Round(time.Millisecond), err)
		}
		if elapsed >= duration {
			return
		}
	}
}

// Equal is a check's result: nil if got is want.
func Equal[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

// Contains is a check's result: nil if the text holds every part.
func Contains(what, text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%s: %q lacks %q", what, text, part)
		}
	}
	return nil
}

// Events returns the namespace's events, oldest first. A field selector such as "reason=Killing" narrows them.
func (h *H) Events(fieldSelector string) []corev1.Event {
	h.T.Helper()
	list, err := h.Kube.CoreV1().Events(h.Namespace).List(h.Ctx, metav1.ListOptions{FieldSelector: fieldSelector})
	require.NoError(h.T, err)
	// An event's name ends in the time it was first recorded, in hexadecimal nanoseconds.
	recorded := func(event corev1.Event) string { return event.Name[strings.LastIndex(event.Name, ".")+1:] }
	slices.SortStableFunc(list.Items, func(a, b corev1.Event) int { return strings.Compare(recorded(a), recorded(b)) })
	return list.Items
}
