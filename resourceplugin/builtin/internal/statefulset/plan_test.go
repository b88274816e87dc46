package statefulset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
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

// numberOf orders the revisions v1, v2 and so on.
func numberOf(revision string) int64 {
	number, _ := strconv.ParseInt(strings.TrimPrefix(revision, "v"), 10, 64)
	return number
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
	case pinRevision:
		return "pin " + s.revision
	}
	return map[action]string{removePod: "remove ", relabelPod: "relabel ", restoreLabel: "restore "}[s.action] + s.pod.Name
}

func TestPlan(t *testing.T) {
	at := func(partition int) *strategy { return &strategy{Partition: partition} }
	onDelete := &strategy{OnDelete: true}
	// Unless a case says otherwise, v1 is stable and current, v2 is new, and the partition is closed.
	cases := map[string]struct {
		pods, surplus                             string
		units                                     int32
		strategy                                  *strategy
		current, target, lost                     string
		budgets                                   workload.Budgets
		serving                                   []string
		abort, oneWay, paused, parallel, restart  bool
		sideBySide, controllerCountsEveryPodAsNew bool
		want                                      string
		recheck                                   time.Duration
	}{
		"at rest":                           {pods: "v1 v1 v1", target: "v1", units: 3, want: "reached"},
		"no replicas":                       {current: "v2", want: "reached"},
		"no step yet":                       {pods: "v1 v1 v1", want: "reached"},
		"top pod first":                     {pods: "v1 v1 v1", units: 2, want: "open 2"},
		"exposed to the controller":         {pods: "v1 v1 v1", units: 2, strategy: at(2), want: "waiting for the StatefulSet controller to replace pod db-2"},
		"old pod shutting down":             {pods: "v1 v1 v1x", units: 2, strategy: at(2), want: "waiting for pod db-2 to shut down"},
		"new pod missing":                   {pods: "v1 v1 _", units: 2, strategy: at(2), want: "waiting for pod db-2 to be created"},
		"new pod unready":                   {pods: "v1 v1 v2!", units: 2, strategy: at(2), want: "waiting for pod db-2 to become ready"},
		"new pod not yet available":         {pods: "v1 v1 v2~", units: 2, strategy: at(2), want: "waiting for pod db-2 to stay ready for minReadySeconds"},
		"next pod":                          {pods: "v1 v1 v2", units: 2, strategy: at(2), want: "open 1"},
		"step done":                         {pods: "v1 v2 v2", units: 2, strategy: at(1), want: "reached"},
		"step done with a stable pod down":  {pods: "v1! v2+ v2+", units: 2, strategy: at(1), want: "reached"},
		"excess pod on its way back":        {pods: "v1 v2x v2", units: 1, strategy: at(2), want: "waiting for pod db-1 to shut down"},
		"excess pod starting":               {pods: "v1 v1?+ v2", units: 1, strategy: at(2), want: "waiting for pod db-1 to become ready"},
		"added pod starts above the canary": {pods: "v1 v2 v1 v1?+", units: 1, parallel: true, want: "waiting for pod db-3 to become ready", recheck: 9 * time.Second},
		"a lower pod is down":               {pods: "v1! v1 v1", units: 1, parallel: true, want: "waiting for pod db-0 to become ready"},
		"a lower pod blocks creation":       {pods: "v1! v1 _", units: 1, strategy: at(2), want: "waiting for pod db-0 to become ready, and then for pod db-2 to be created"},
		"scaling down first":                {pods: "v1 v1", surplus: "v1", units: 1, want: "waiting for pod db-0 to be scaled away"},
		"all moved":                         {pods: "v2 v2", units: 2, strategy: at(0), want: "waiting for the StatefulSet controller to finish the update"},
		"closes once current":               {pods: "v2 v2", units: 2, strategy: at(0), current: "v2", want: "close"},
		"finished":                          {pods: "v2 v2", units: 2, current: "v2", want: "reached"},
		"side by side leaves the set":       {pods: "v1 v1", units: 2, sideBySide: true, want: "reached"},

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
		"from 100%, pin":              {pods: "v2 v2*", current: "v2", abort: true, want: "pin v1"},
		"from 100%, remove":           {pods: "v2 v2*", abort: true, want: "remove db-1"},
		"from 100%, broken pod first": {pods: "v2! v2", current: "v2", abort: true, want: "relabel db-0"},
		"from 100%, spent budget":     {pods: "v2 v2", current: "v2", abort: true, budgets: budgetAllowing(0), want: "waiting for PodDisruptionBudget quorum to allow evicting pod db-1"},
		"retry restores the label":    {pods: "v2 v2*", units: 1, want: "restore db-1"},
		"revert from 100%":            {pods: "v2 v2", current: "v2", target: "v1", units: 2, want: "pin v1"},
		"revert":                      {pods: "v1 v2", target: "v1", units: 2, want: "remove db-1"},
		"stale current revision":      {pods: "v1 v1", current: "v0", want: "pin v1"},

		"one-way stays open":                       {pods: "v1 v2! v2", strategy: at(1), abort: true, oneWay: true, want: "reached: 2 of 3 pods stay off the stable revision"},
		"one-way at 100%":                          {pods: "v2 v2", current: "v2", abort: true, oneWay: true, want: "reached: 2 of 2 pods stay off the stable revision"},
		"one-way covers an exposed pod":            {pods: "v1 v1 v2", strategy: at(1), abort: true, oneWay: true, want: "open 2"},
		"one-way abort halfway back":               {pods: "v1 v2 v1", abort: true, oneWay: true, want: "pin v2"},
		"one-way rests on that pin":                {pods: "v1 v2 v1", current: "v2", abort: true, oneWay: true, want: "reached: 1 of 3 pods stay off the stable revision"},
		"one-way keeps it for a lost pod":          {pods: "v1 _ v1", current: "v2", abort: true, oneWay: true, want: "reached: 0 of 3 pods stay off the stable revision"},
		"one-way catches a pod going back":         {pods: "v1 v2 v2x", abort: true, oneWay: true, want: "open 1"},
		"one-way with its only pod lost":           {pods: "_", current: "v2", abort: true, oneWay: true, want: "reached: 0 of 1 pods stay off the stable revision"},
		"one-way without the stable revision":      {pods: "v1 v2", current: "v2", lost: "v1", strategy: at(1), abort: true, oneWay: true, want: "reached: 1 of 2 pods stay off the stable revision"},
		"one-way restart upgrades no pod":          {pods: "v1 v2+ v1", current: "v2", oneWay: true, restart: true, want: "reached"},
		"one-way abort before any pod is back":     {pods: "v1 v2 v2", abort: true, oneWay: true, want: "open 1"},
		"one-way abort restores the label":         {pods: "v2 v2*", abort: true, oneWay: true, want: "restore db-1"},
		"one-way keeps the excess":                 {pods: "v1 v2 v2", units: 1, strategy: at(1), oneWay: true, want: "reached"},
		"one-way pins before closing for a fix":    {pods: "v1 v2 v2", target: "v3", units: 1, strategy: at(1), oneWay: true, want: "pin v2"},
		"one-way pins before closing on a bad fix": {pods: "v1 v2 v2 v3!", target: "v3", strategy: at(1), abort: true, oneWay: true, want: "pin v2"},
		"one-way closes under that pin":            {pods: "v1 v2 v2 v3!", target: "v3", current: "v2", strategy: at(1), abort: true, oneWay: true, want: "open 3"},
		"one-way takes the pin back after a fix":   {pods: "v1 v3 v3", target: "v3", current: "v2", units: 1, strategy: at(1), oneWay: true, want: "pin v1"},
		"one-way moves earlier canaries on":        {pods: "v1 v2 v3", target: "v3", current: "v2", units: 1, strategy: at(2), oneWay: true, want: "open 1"},
		"one-way obeys a budget for a fix":         {pods: "v1 v2 v2", target: "v3", current: "v2", units: 1, strategy: at(1), oneWay: true, budgets: budgetAllowing(0), want: "open 3"},
		"one-way stays open when scaled down":      {pods: "v1", strategy: at(1), abort: true, oneWay: true, want: "reached: 0 of 1 pods stay off the stable revision"},
		"one-way does not stop a revert":           {pods: "v1 v2", target: "v1", units: 2, oneWay: true, want: "remove db-1"},

		"broken stable pod next in turn":            {pods: "v1 v1?", units: 1, budgets: budgetAllowing(0), want: "open 1"},
		"long broken stable pods":                   {pods: "v1! v1!", units: 2, want: "open 0"},
		"broken pod above the partition":            {pods: "v1! v1!", units: 2, strategy: at(0), want: "remove db-0"},
		"stable pod goes unready during a move":     {pods: "v1 v1? _", units: 3, strategy: at(2), want: "waiting for pod db-1 to become ready", recheck: 9 * time.Second},
		"broken canary leaves a stable pod stable":  {pods: "v1 v1! v2!", units: 3, strategy: at(2), parallel: true, want: "waiting for pod db-1 to become ready"},
		"broken canary leaves a drained pod stable": {pods: "v1 _ v2!", units: 3, strategy: at(2), want: "waiting for pod db-1 to be created"},
		"broken before the canary was made":         {pods: "v1 v1! v2?+", units: 3, strategy: at(2), parallel: true, want: "open 1"},
		"drained pod next in turn":                  {pods: "v1 _ v2", units: 3, strategy: at(2), want: "open 1"},
		"restarting pod below healthy ones":         {pods: "v1? v1", units: 2, want: "waiting for pod db-0 to become ready", recheck: 9 * time.Second},
		"broken pod below healthy ones":             {pods: "v1! v1", units: 2, want: "pin v2"},
		"it is removed under that pin":              {pods: "v1! v1", units: 2, current: "v2", want: "remove db-0"},
		"the pin waits for its successor":           {pods: "_ v1", units: 2, current: "v2", want: "waiting for pod db-0 to be created"},
		"a pod that waits behind it is no bar":      {pods: "v1! _ v1", units: 3, want: "pin v2"},
		"the pin goes back":                         {pods: "v2? v1", units: 2, current: "v2", want: "pin v1"},
		"it goes back if the pod recovers":          {pods: "v1 v1", units: 2, current: "v2", want: "pin v1"},
		"it goes back if another is lost":           {pods: "v1x v1x v1", units: 2, current: "v2", parallel: true, want: "pin v1"},
		"it goes back on an abort":                  {pods: "_ v1", current: "v2", abort: true, want: "pin v1"},
		"no pod of the new revision is made":        {pods: "v1 _ _", units: 3, strategy: at(2), want: "waiting for pod db-1 to be created"},

		"OnDelete gives way to a pin":    {pods: "v1x v1", units: 2, strategy: onDelete, want: "pin v2"},
		"OnDelete ends under the pin":    {pods: "v1x v1", units: 2, current: "v2", strategy: onDelete, want: "close"},
		"OnDelete ends with no pod away": {pods: "v2? v1", units: 2, strategy: onDelete, want: "close"},
		"OnDelete ends one-way":          {pods: "v2? v1", units: 2, strategy: onDelete, oneWay: true, want: "pin v2"},

		"created again, aborted":              {pods: "v1 v1 v1x", current: "v2", abort: true, want: "pin v1"},
		"created again, a pod was moved":      {pods: "v1 v1 v2?", abort: true, want: "remove db-2"},
		"created again, paused part-way":      {pods: "v1 v1x v2", current: "v2", units: 1, want: "pin v1"},
		"created again from a copy":           {pods: "v1 v1 v2", current: "v2", units: 1, strategy: at(2), want: "pin v1"},
		"created again, paused at 100%":       {pods: "v2 v2", current: "v2", units: 2, want: "reached"},
		"created again, one-way":              {pods: "v1 v2 v2", current: "v2", abort: true, oneWay: true, want: "open 1"},
		"created again, one-way, then":        {pods: "v1 v2 v2", current: "v2", strategy: at(1), abort: true, oneWay: true, want: "pin v1"},
		"created again, one-way, scaled down": {pods: "v1 v1", current: "v2", abort: true, oneWay: true, want: "open 2"},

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
				number: numberOf, canPin: func(revision string) bool { return revision != c.lost },
			}
			v.countedAsUpdated = v.pods.Count(func(pod *workload.Pod) bool { return pod.Label == v.updateLabel || c.controllerCountsEveryPodAsNew })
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

func TestNoPodGoesBackWhileThePinPointsForward(t *testing.T) {
	s := snapshot{
		name: "db", pods: parsePods("v2 v2 v2x"), parallel: true, maxUnavailable: 3, strategy: closed, current: "v2", updateLabel: "db-v2",
		number: numberOf, canPin: func(string) bool { return true }, now: epoch,
	}
	next := plan(s, resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", NewUnits: 2}, false, false)
	assert.Equal(t, "open 1", describe(next), "the partition takes over from the pin, which can then go back")
}

func TestRelabellingDiffersFromEverySetsOwnLabel(t *testing.T) {
	for _, name := range []string{"db", "leaving", "leaving-pod", "leaving-db"} {
		assert.False(t, (&workload.Pod{Label: name + "-abc"}).IsRelabelled(name), name)
		assert.True(t, (&workload.Pod{Label: workload.RelabelPrefix(name) + "abc"}).IsRelabelled(name), name)
	}
}

func TestHoldOneWay(t *testing.T) {
	for name, c := range map[string]struct {
		pods, current, template string
		partition               int
		templateChanges         bool
		want                    string
	}{
		"at rest":                          {pods: "v1 v1", template: "v1", want: "close"},
		"reverted":                         {pods: "v1 v2", template: "v1", partition: 1, want: "close"},
		"created again":                    {pods: "_ _", current: "v2", want: "close"},
		"just below the updated pods":      {pods: "v1 v1x v2 v2", want: "open 2"},
		"a missing pod may be updated":     {pods: "v1 _ v2", want: "open 1"},
		"so may one that is scaled away":   {pods: "v1 v1", want: "open 2"},
		"every pod is updated":             {pods: "v2 v2!", want: "pin v2"},
		"a stable pod is above":            {pods: "v2 v1", want: "pin v2"},
		"second change":                    {pods: "v1 v2 v2 v3", template: "v3", partition: 1, want: "pin v2"},
		"second change, pinned":            {pods: "v1 v2 v2 v3", template: "v3", current: "v2", partition: 1, want: "open 3"},
		"before a template is written":     {pods: "v1 v2", partition: 1, templateChanges: true, want: "pin v2"},
		"pinned for that template":         {pods: "v1 v2", current: "v2", partition: 1, templateChanges: true, want: "close"},
		"a revision that cannot be placed": {pods: "v1 xx", partition: 1, want: "pin v2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := snapshot{
				pods: parsePods(c.pods), strategy: strategy{Partition: c.partition}, stable: "v1", current: cmp.Or(c.current, "v1"),
				template: cmp.Or(c.template, "v2"), number: numberOf, canPin: func(string) bool { return true },
			}
			assert.Equal(t, c.want, describe(*s.holdOneWay(c.templateChanges)))
		})
	}
}

// A rule that looks at every pod for each pod would take a hundred times as long on ten times the pods.
func BenchmarkPlanningGrowsWithTheSet(b *testing.B) {
	fastest := func(running string, size int32) time.Duration {
		pods := parsePods(strings.Repeat(running+" ", int(size)))
		s := snapshot{pods: pods, parallel: true, strategy: closed, current: "v1", number: numberOf, canPin: func(string) bool { return true }, now: epoch}
		times := make([]time.Duration, 5)
		for i := range times {
			start := time.Now()
			plan(s, resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", NewUnits: size}, false, true)
			times[i] = time.Since(start)
		}
		return slices.Min(times)
	}
	for _, running := range []string{"v1", "v1!", "v2!", "_"} {
		ratio := float64(fastest(running, 10_000)) / float64(fastest(running, 1_000))
		b.ReportMetric(ratio, "x/"+running)
		assert.Less(b, ratio, 50.0, running)
	}
}
