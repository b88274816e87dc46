package rollout

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	argoclient "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
)

func rolloutWith(t *testing.T, name, plugin, status string) *rawrollout.Rollout {
	object := &rawrollout.Rollout{}
	text := fmt.Sprintf("kind: Rollout\nmetadata: {name: %s}\nspec: {resourcePlugin: {name: %s}}\nstatus: {%s}", name, plugin, status)
	require.NoError(t, yaml.Unmarshal([]byte(text), object))
	return object
}

// stalled is a controller with one worker in each lane, whose passes end only when the test says so.
// It is for a synctest bubble.
type stalled struct {
	*Controller
	events *watch.FakeWatcher
	begun  chan string
	end    map[string]chan struct{}
}

func newStalled(t *testing.T, rollouts ...*rawrollout.Rollout) *stalled {
	s := &stalled{events: watch.NewFake(), begun: make(chan string, 100), end: map[string]chan struct{}{}}
	list := &internalversion.List{}
	for _, rollout := range rollouts {
		list.Items, s.end[rollout.GetName()] = append(list.Items, rollout), make(chan struct{})
	}
	// Without a resync period the informer would wait on a channel from outside the bubble, and never seem idle.
	informer := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc:  func(context.Context, metav1.ListOptions) (runtime.Object, error) { return list, nil },
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return s.events, nil },
	}, &rawrollout.Rollout{}, time.Hour, nil)
	s.Controller = &Controller{pipelines: map[cache.ObjectName]*pipeline{}, config: Config{
		Rollouts: informer, Argo: argoclient.New(nil), HasPlugin: func(name string) bool { return name == "statefulset" },
	}}
	s.queues = newQueues(1, s.laneOf, func(ctx context.Context, key cache.ObjectName) (time.Duration, error) {
		s.begun <- key.Name
		select {
		case <-s.end[key.Name]:
		case <-ctx.Done():
		}
		return 0, nil
	})
	s.queues.start(t.Context())
	go informer.RunWithContext(t.Context())
	synctest.Wait()
	return s
}

// newPasses waits until nothing more can happen, and returns the Rollouts whose passes have begun since the last call.
func (s *stalled) newPasses() (names []string) {
	synctest.Wait()
	for len(s.begun) > 0 {
		names = append(names, <-s.begun)
	}
	return names
}

func (s *stalled) handOver(names ...string) {
	for _, name := range names {
		s.Enqueue(cache.ObjectName{Name: name})
	}
}

func TestAnAbortGoesAheadAndStarvesNoOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rollouts []*rawrollout.Rollout
		for _, name := range []string{"first", "second", "third", "aborted"} {
			rollouts = append(rollouts, rolloutWith(t, name, "statefulset", ""))
		}
		s := newStalled(t, rollouts...)
		s.handOver("first", "second", "third")
		require.Equal(t, []string{"first"}, s.newPasses())

		// Upstream's queue never hands this one over, and the plugin's worker is busy.
		s.events.Modify(rolloutWith(t, "aborted", "statefulset", "abort: true"))
		require.Equal(t, []string{"aborted"}, s.newPasses())

		s.events.Modify(rolloutWith(t, "aborted", "statefulset", "abort: true, abortedAt: now, updatedReplicas: 1"))
		s.end["first"] <- struct{}{}
		require.Equal(t, []string{"second"}, s.newPasses())
		s.end["aborted"] <- struct{}{}
		require.Equal(t, []string{"aborted"}, s.newPasses())

		// Once it is back, it waits its turn.
		s.events.Modify(rolloutWith(t, "aborted", "statefulset", "abort: true, abortedAt: now"))
		s.end["aborted"] <- struct{}{}
		require.Empty(t, s.newPasses())
		s.handOver("aborted")
		require.Empty(t, s.newPasses())
		s.end["second"] <- struct{}{}
		require.Equal(t, []string{"third"}, s.newPasses())
		s.end["third"] <- struct{}{}
		require.Equal(t, []string{"aborted"}, s.newPasses())
	})
}

func TestAnAbortFoundAtStartUpGoesAheadOnceTheCachesAreFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStalled(t, rolloutWith(t, "other", "statefulset", ""), rolloutWith(t, "aborted", "statefulset", "abort: true"))
		require.Empty(t, s.newPasses())
		s.handOver("other")
		assert.ElementsMatch(t, []string{"other", "aborted"}, s.newPasses())
	})
}

func TestUnknownPluginsShareOneLane(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rollouts []*rawrollout.Rollout
		for i := range 30 {
			rollouts = append(rollouts, rolloutWith(t, fmt.Sprint("r", i), fmt.Sprint("acme/unknown-", i), ""))
		}
		s := newStalled(t, rollouts...)
		for _, rollout := range rollouts {
			s.handOver(rollout.GetName())
		}
		assert.Equal(t, []string{"r0"}, s.newPasses())
		assert.Len(t, s.queues.byLane, 1)
	})
}

func TestARolloutIsRollingBackUntilAllIsBack(t *testing.T) {
	const seen = "abort: true, abortedAt: now, resourcePlugin: {desiredReplicas: 2}, "
	for status, want := range map[string]bool{
		"updatedReplicas: 1":                              false,
		"abort: true":                                     true,
		seen + "availableReplicas: 1":                     true,
		seen + "availableReplicas: 2":                     false,
		seen + "availableReplicas: 2, updatedReplicas: 1": true,
		seen + "availableReplicas: 2, canary: {weights: {canary: {weight: 5}}}": true,
	} {
		assert.Equal(t, want, isRollingBack(rolloutWith(t, "db", "statefulset", status)), status)
	}
}
