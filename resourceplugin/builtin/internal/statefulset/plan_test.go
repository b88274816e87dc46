package statefulset

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func newPod(index int, revision string, created time.Time) *workload.Pod {
	return &workload.Pod{
		Pod:   &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("db-%d", index), CreationTimestamp: metav1.NewTime(created)}},
		Label: "db-" + revision, Revision: revision, Since: created,
	}
}

// parsePods reads a revision for each index, or "_" for a missing pod. After it, "!" is unready for an hour,
// "?" unready for a second, "~" inside minReadySeconds, "x" shutting down, "*" relabelled, and "+" made
// a minute ago. Other pods are a day old.
func parsePods(text string) []*workload.Pod {
	var pods []*workload.Pod
	for index, word := range strings.Fields(text) {
		if word == "_" {
			pods = append(pods, nil)
			continue
		}
		has := func(marks string) bool { return strings.ContainsAny(word[2:], marks) }
		pod := newPod(index, word[:2], epoch.Add(-24*time.Hour))
		pod.Terminating, pod.Ready, pod.Available = has("x"), !has("x!?"), !has("x!?~")
		if pod.Since = epoch.Add(-time.Hour); has("?") {
			pod.Since = epoch.Add(-time.Second)
		}
		if has("+") {
			pod.CreationTimestamp.Time = epoch.Add(-time.Minute)
		}
		if has("*") {
			pod.Label = "leaving-" + pod.Revision
		}
		pods = append(pods, pod)
	}
	return pods
}

func budgetAllowing(disruptions int32) workload.Budgets {
	return workload.Budgets{{
		ObjectMeta: metav1.ObjectMeta{Name: "quorum"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
		Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: disruptions},
	}}
}

func describe(s move) string {
	target := fmt.Sprintf("open %d", s.strategy.Partition)
	if s.strategy == closed {
		target = "close"
	} else if s.strategy.OnDelete {
		target = fmt.Sprintf("OnDelete for %d", s.strategy.Partition)
	}
	switch s.action {
	case done:
		return strings.TrimSuffix("reached: "+s.message, ": ")
	case wait:
		return s.message
	case setStrategy:
		return target
	case evictThenSetStrategy:
		return "remove " + s.pod.Name + ", " + target
	case pinStable:
		return "pin"
	}
	return map[action]string{removePod: "remove ", relabelPod: "relabel ", restoreLabel: "restore "}[s.action] + s.pod.Name
}

func TestPlan(t *testing.T) {
	at := func(partition int) *strategy { return &strategy{Partition: partition} }
	onDelete := func(index int) *strategy { return &strategy{Partition: index, OnDelete: true} }
	// Unless a case says otherwise, v1 is stable and current, v2 is new, and the partition is closed.
	cases := map[string]struct {
		pods, surplus                             string
		units                                     int32
		strategy                                  *strategy
		current, target                           string
		budgets                                   workload.Budgets
		serving                                   []string
		abort, oneWay, paused, parallel, restart  bool
		sideBySide, controllerCountsEveryPodAsNew bool
		want                                      string
		recheck                                   time.Duration
	}{
		"at rest":                          {pods: "v1 v1 v1", target: "v1", units: 3, want: "reached"},
		"no replicas":                      {current: "v2", want: "reached"},
		"no step yet":                      {pods: "v1 v1 v1", want: "reached"},
		"top pod first":                    {pods: "v1 v1 v1", units: 2, want: "open 2"},
		"exposed to the controller":        {pods: "v1 v1 v1", units: 2, strategy: at(2), want: "waiting for the StatefulSet controller to replace pod db-2"},
		"old pod shutting down":            {pods: "v1 v1 v1x", units: 2, strategy: at(2), want: "waiting for pod db-2 to shut down"},
		"new pod missing":                  {pods: "v1 v1 _", units: 2, strategy: at(2), want: "waiting for pod db-2 to be created"},
		"new pod unready":                  {pods: "v1 v1 v2!", units: 2, strategy: at(2), want: "waiting for pod db-2 to become ready"},
		"new pod not yet available":        {pods: "v1 v1 v2~", units: 2, strategy: at(2), want: "waiting for pod db-2 to stay ready for minReadySeconds"},
		"next pod":                         {pods: "v1 v1 v2", units: 2, strategy: at(2), want: "open 1"},
		"step done":                        {pods: "v1 v2 v2", units: 2, strategy: at(1), want: "reached"},
		"step done with a stable pod down": {pods: "v1! v2+ v2+", units: 2, strategy: at(1), want: "reached"},
		"excess pod on its way back":       {pods: "v1 v2x v2", units: 1, strategy: at(2), want: "waiting for pod db-1 to shut down"},
		"excess pod starting":              {pods: "v1 v1?+ v2", units: 1, strategy: at(2), want: "waiting for pod db-1 to become ready"},
		"a lower pod is down":              {pods: "v1! v1 v1", units: 1, parallel: true, want: "waiting for pod db-0 to become ready"},
		"a lower pod blocks creation":      {pods: "v1! v1 _", units: 1, strategy: at(2), want: "waiting for pod db-0 to become ready, and then for pod db-2 to be created"},
		"scaling down first":               {pods: "v1 v1", surplus: "v1", units: 1, want: "waiting for pod db-0 to be scaled away"},
		"all moved":                        {pods: "v2 v2", units: 2, strategy: at(0), want: "waiting for the StatefulSet controller to finish the update"},
		"closes once current":              {pods: "v2 v2", units: 2, strategy: at(0), current: "v2", want: "close"},
		"finished":                         {pods: "v2 v2", units: 2, current: "v2", want: "reached"},
		"side by side leaves the set":      {pods: "v1 v1", units: 2, sideBySide: true, want: "reached"},

		"evicts under a budget":         {pods: "v1 v1", units: 1, budgets: budgetAllowing(1), want: "remove db-1, open 1"},
		"spent budget":                  {pods: "v1 v1", units: 1, budgets: budgetAllowing(0), want: "waiting for PodDisruptionBudget quorum to allow evicting pod db-1"},
		"crash after evicting":          {pods: "v1 v1x", units: 1, budgets: budgetAllowing(0), want: "open 1"},
		"a budget appears":              {pods: "v1 v1", units: 1, strategy: at(1), budgets: budgetAllowing(0), want: "close"},
		"last pod with traffic":         {pods: "v1 v2", units: 2, strategy: at(1), serving: []string{"v1"}, want: "waiting for traffic to leave pod db-0, the last of revision v1"},
		"paused":                        {pods: "v1 v1", units: 1, paused: true, want: "waiting for the Rollout to be resumed before replacing pod db-1"},
		"pausing covers an exposed pod": {pods: "v1 v1 v2", units: 2, strategy: at(1), paused: true, want: "open 2"},

		"scaled up":               {pods: "v1 v2 v2 v2", units: 2, strategy: at(1), want: "open 2"},
		"excess goes back":        {pods: "v1 v2 v2 v2", units: 2, strategy: at(2), want: "remove db-1"},
		"canary scaled away":      {pods: "v1 v1", units: 1, strategy: at(2), want: "close"},
		"adopted mid-update":      {pods: "v1 v2 v2", units: 2, want: "open 1"},
		"second change forward":   {pods: "v1 v2 v2", target: "v3", units: 1, want: "open 2"},
		"second change back":      {pods: "v1 v2 v3", target: "v3", units: 1, strategy: at(2), want: "remove db-1"},
		"fix for a broken canary": {pods: "v1 v2? v2?", target: "v3", units: 2, want: "open 1"},

		"abort closes first":                               {pods: "v1 v2 v2", strategy: at(1), abort: true, want: "close"},
		"abort takes the top pod":                          {pods: "v1 v2 v2", abort: true, want: "remove db-2"},
		"abort waits for it":                               {pods: "v1 v2 v1?", abort: true, want: "waiting for pod db-2 to become ready"},
		"abort, broken pods lowest first":                  {pods: "v1 v2 v2! v2!", abort: true, budgets: budgetAllowing(0), want: "remove db-2"},
		"abort does not wait for a broken pod's successor": {pods: "v1 _ v2!", abort: true, want: "remove db-2"},
		"abort keeps a canary above a broken stable pod":   {pods: "v1! v2", abort: true, want: "waiting for pod db-0 to become ready"},
		"abort done":                  {pods: "v1 v1", abort: true, want: "reached"},
		"from 100%, relabel":          {pods: "v2 v2", current: "v2", abort: true, want: "relabel db-1"},
		"from 100%, before it shows":  {pods: "v2 v2", abort: true, want: "relabel db-1"},
		"from 100%, await the count":  {pods: "v2 v2*", abort: true, controllerCountsEveryPodAsNew: true, want: "waiting for the StatefulSet controller to count its pods"},
		"from 100%, pin":              {pods: "v2 v2*", current: "v2", abort: true, want: "pin"},
		"from 100%, remove":           {pods: "v2 v2*", abort: true, want: "remove db-1"},
		"from 100%, broken pod first": {pods: "v2! v2", current: "v2", abort: true, want: "relabel db-0"},
		"from 100%, spent budget":     {pods: "v2 v2", current: "v2", abort: true, budgets: budgetAllowing(0), want: "waiting for PodDisruptionBudget quorum to allow evicting pod db-1"},
		"retry restores the label":    {pods: "v2 v2*", units: 1, want: "restore db-1"},
		"revert from 100%":            {pods: "v2 v2", current: "v2", target: "v1", units: 2, want: "pin"},
		"revert":                      {pods: "v1 v2", target: "v1", units: 2, want: "remove db-1"},
		"stale current revision":      {pods: "v1 v1", current: "v0", want: "pin"},

		"one-way stays open":                   {pods: "v1 v2! v2", strategy: at(1), abort: true, oneWay: true, want: "reached: 2 of 3 pods stay off the stable revision"},
		"one-way at 100%":                      {pods: "v2 v2", current: "v2", abort: true, oneWay: true, want: "reached: 2 of 2 pods stay off the stable revision"},
		"one-way covers an exposed pod":        {pods: "v1 v1 v2", strategy: at(1), abort: true, oneWay: true, want: "open 2"},
		"one-way abort halfway back":           {pods: "v1 v2 v1", abort: true, oneWay: true, want: "reached: 1 of 3 pods stay off the stable revision"},
		"one-way abort before any pod is back": {pods: "v1 v2 v2", abort: true, oneWay: true, want: "open 1"},
		"one-way abort restores the label":     {pods: "v2 v2*", abort: true, oneWay: true, want: "restore db-1"},
		"one-way keeps the excess":             {pods: "v1 v2 v2", units: 1, strategy: at(1), oneWay: true, want: "reached"},
		"one-way stays open for a fix":         {pods: "v1 v2 v2", target: "v3", units: 1, strategy: at(1), oneWay: true, want: "waiting for the StatefulSet controller to replace pod db-2"},
		"one-way moves earlier canaries on":    {pods: "v1 v2 v3", target: "v3", units: 1, strategy: at(2), oneWay: true, want: "open 1"},
		"one-way obeys a budget for a fix":     {pods: "v1 v2 v2", target: "v3", units: 1, strategy: at(1), oneWay: true, budgets: budgetAllowing(0), want: "close"},
		"one-way stays open when scaled down":  {pods: "v1", strategy: at(1), abort: true, oneWay: true, want: "reached: 0 of 1 pods stay off the stable revision"},
		"one-way does not stop a revert":       {pods: "v1 v2", target: "v1", units: 2, oneWay: true, want: "remove db-1"},

		"broken stable pod next in turn":            {pods: "v1 v1?", units: 1, budgets: budgetAllowing(0), want: "open 1"},
		"long broken stable pods":                   {pods: "v1! v1!", units: 2, want: "open 0"},
		"broken pod above the partition":            {pods: "v1! v1!", units: 2, strategy: at(0), want: "remove db-0"},
		"stable pod goes unready during a move":     {pods: "v1 v1? _", units: 3, strategy: at(2), want: "waiting for pod db-1 to become ready", recheck: 9 * time.Second},
		"broken canary leaves a stable pod stable":  {pods: "v1 v1! v2!", units: 3, strategy: at(2), parallel: true, want: "waiting for pod db-1 to become ready"},
		"broken canary leaves a drained pod stable": {pods: "v1 _ v2!", units: 3, strategy: at(2), want: "waiting for pod db-1 to be created"},
		"broken before the canary was made":         {pods: "v1 v1! v2?+", units: 3, strategy: at(2), parallel: true, want: "open 1"},
		"drained pod next in turn":                  {pods: "v1 _ v2", units: 3, strategy: at(2), want: "open 1"},
		"restarting pod below healthy ones":         {pods: "v1? v1", units: 2, want: "waiting for pod db-0 to become ready", recheck: 9 * time.Second},
		"broken pod below healthy ones":             {pods: "v1! v1", units: 2, want: "OnDelete for 0"},
		"OnDelete removes it":                       {pods: "v1! v1", units: 2, strategy: onDelete(0), want: "remove db-0"},
		"OnDelete waits for its successor":          {pods: "_ v1", units: 2, strategy: onDelete(0), want: "waiting for pod db-0 to be created"},
		"OnDelete ends":                             {pods: "v2? v1", units: 2, strategy: onDelete(0), want: "close"},
		"OnDelete ends if the pod recovers":         {pods: "v1 v1", units: 2, strategy: onDelete(0), want: "close"},
		"abort ends OnDelete":                       {pods: "_ v1", strategy: onDelete(0), abort: true, want: "close"},

		"restart, top first":         {pods: "v1 v1 v1+", target: "v1", units: 3, restart: true, want: "remove db-1"},
		"restart, broken first":      {pods: "v1! v1", target: "v1", units: 2, restart: true, want: "remove db-0"},
		"restart, one at a time":     {pods: "v1 v1?+", target: "v1", units: 2, restart: true, want: "waiting for pod db-1 to become ready"},
		"restart opens for a canary": {pods: "v1 v2", units: 1, restart: true, want: "open 1"},
		"restart done":               {pods: "v1+ v1+", target: "v1", units: 2, restart: true, want: "reached"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			target := cmp.Or(c.target, "v2")
			v := snapshot{
				name: "db", pods: parsePods(c.pods), surplus: parsePods(c.surplus), parallel: c.parallel, strategy: *cmp.Or(c.strategy, &closed),
				current: cmp.Or(c.current, "v1"), updateLabel: "db-" + target, budgets: c.budgets, now: epoch,
			}
			v.countedAsUpdated = v.count(func(pod *workload.Pod) bool { return pod.Label == v.updateLabel || c.controllerCountsEveryPodAsNew })
			goal := resourceplugin.Goal{StableRevision: "v1", NewRevision: target, NewUnits: c.units, Paused: c.paused, Serving: c.serving, SideBySide: c.sideBySide}
			if c.restart {
				goal.RestartAt = new(metav1.NewTime(epoch.Add(-time.Hour)))
			}
			next := plan(v, goal, c.abort, c.oneWay)
			assert.Equal(t, c.want, describe(next))
			assert.Equal(t, c.recheck, next.recheck)
		})
	}
}

func TestRelabellingDiffersFromEverySetsOwnLabel(t *testing.T) {
	for _, name := range []string{"db", "leaving", "leaving-pod", "leaving-db"} {
		assert.False(t, isRelabelled(&workload.Pod{Label: name + "-abc"}, name), name)
		assert.True(t, isRelabelled(&workload.Pod{Label: relabelPrefix(name) + "abc"}, name), name)
	}
}
