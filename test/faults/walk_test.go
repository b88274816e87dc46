package faults_test

import (
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

var seeds = flag.Int("seeds", 4, "how many random walks there are for each kind of Rollout")

const walkLength = 18

// walkSteps all end in a pause, so that no crash loop is promoted before its first crash. A walk begins with the first.
var walkSteps = []string{
	`[{setWeight: 34}, {pause: {}}, {setWeight: 100}, {pause: {}}]`,
	`[{setWeight: 34}, {pause: {}}, {setWeight: 67}, {pause: {}}]`,
	`[{setWeight: 1}, {pause: {duration: 3s}}, {setWeight: 50}, {pause: {}}]`,
	`[{pause: {}}, {setWeight: 100}, {pause: {}}]`,
}

// walkKind is a workload and a strategy. It is a DaemonSet unless it has an edit for a StatefulSet.
type walkKind struct {
	statefulSet func(*appsv1.StatefulSet)
	blueGreen   string
	oneWay      bool
	// inPairs moves two pods at once. isDatabase gives the Rollout an application block, and the walk elections.
	inPairs, isDatabase bool
	// inZones lists three StatefulSets.
	inZones bool
}

// walkBlock has short timeouts, since a walk aborts with pods that never answer.
const walkBlock = `connection: {port: http},
    leader: {http: {path: /leader}, timeout: 3s},
    checks: [{name: caught-up, http: {path: /status}, condition: result.lag < 1000, timeout: 3s}],
    handover: {http: {path: /switchover, json: {candidate: "{{successor.name}}"}}, timeout: 3s},
    before: [{name: drain, http: {method: POST, path: /drain}, timeout: 3s}],
    after: [{name: undrain, http: {method: POST, path: /undrain}, timeout: 3s}]`

var walkKinds = map[string]walkKind{
	"ordered":        {statefulSet: harness.WithClaims},
	"parallel":       {statefulSet: harness.Parallel},
	"daemonset":      {},
	"inplace":        {statefulSet: harness.Parallel, blueGreen: "inPlace"},
	"sidebyside":     {statefulSet: harness.WithClaims, blueGreen: "sideBySide"},
	"oneway":         {statefulSet: harness.WithClaims, oneWay: true},
	"onewaydaemon":   {oneWay: true},
	"pairs":          {statefulSet: harness.Parallel, inPairs: true},
	"database":       {statefulSet: harness.WithClaims, isDatabase: true},
	"databasepairs":  {statefulSet: harness.Parallel, inPairs: true, isDatabase: true},
	"databaseoneway": {statefulSet: harness.Parallel, oneWay: true, isDatabase: true},
	"zones":          {statefulSet: harness.WithClaims, inZones: true},
	"zonepairs":      {statefulSet: harness.Parallel, inPairs: true, inZones: true},
	"databasedaemon": {isDatabase: true},
}

func (k walkKind) config() string {
	switch {
	case k.oneWay:
		return "onAbort: hold"
	case k.inPairs:
		return "maxUnavailable: 2"
	case k.blueGreen != "":
		return "blueGreen: " + k.blueGreen
	}
	return ""
}

func (k walkKind) strategy() string {
	if k.blueGreen != "" {
		return blueGreenStrategy
	}
	return "canary: {steps: " + walkSteps[0] + "}"
}

func (w *walker) note(text string) { w.T.Log(time.Now().Format("04:05.000"), text) }

func (w *walker) start() {
	declare := func(*corev1.PodSpec) {}
	if w.isDatabase {
		w.db, w.application, declare = w.Database(), walkBlock, database.Declare
	}
	if edit := w.walkKind.statefulSet; edit != nil {
		w.run.statefulSet(int32(w.size), edit, func(set *appsv1.StatefulSet) { declare(&set.Spec.Template.Spec) })
	} else {
		w.workload = w.DaemonSet(name, w.size, func(daemon *appsv1.DaemonSet) { declare(&daemon.Spec.Template.Spec) })
	}
	if w.blueGreen != "" {
		w.adoptBlueGreen(w.blueGreen)
	} else {
		w.adopt(w.config(), w.strategy())
	}
}

// allOn is nil if the workload has its full size, on one revision, and no other pod is left.
func (w *walker) allOn(revision string) error {
	pods := w.Pods()
	errs := []error{harness.Equal("pods", len(pods), w.size)}
	for _, pod := range pods {
		errs = append(errs, harness.Equal("revision of "+pod.Name, guarantee.Revision(&pod), revision))
	}
	return errors.Join(errs...)
}

// mustRollBack requires that, wherever the walk has ended, an abort brings every pod to the stable revision. The
// mistakes, the budget and the quota are still there. A one-way update only has to come to a stop.
func (w *walker) mustRollBack() {
	w.note("roll back")
	w.fitQuota()
	until := w.settle
	if w.oneWay {
		// A pod that keeps crashing may stay, and the status goes on counting it in and out.
		until = w.await
	}
	until(func() error {
		status := w.rollout.Get().Status
		if !status.Abort && status.StableRS != status.CurrentPodHash {
			w.abort()
			return errors.New("it is not aborted")
		}
		if w.oneWay && status.Abort {
			time.Sleep(quiet)
			return harness.Equal("the abort has been answered", status.AbortedAt != nil, true)
		}
		if !status.Abort {
			// Only an abort has to work while the Rollout is invalid.
			w.mend()
		}
		return errors.Join(w.allOn(status.StableRS), w.atRest())
	})
}

// mustUpdate requires that a good image then goes all the way.
func (w *walker) mustUpdate() {
	w.note("update")
	w.mend()
	w.release("")
	w.await(func() error {
		w.promoteIfPaused()
		status := w.rollout.Get().Status
		return errors.Join(harness.Equal("pods", fmt.Sprint(w.workload.Count()), fmt.Sprint(map[string]int{w.version: w.size})),
			harness.Equal("the stable revision", status.StableRS, status.CurrentPodHash))
	})
	w.settle(func() error {
		status := w.rollout.Get().Status
		return errors.Join(harness.Equal("phase", status.Phase, harness.Healthy), w.allOn(status.StableRS), w.atRest())
	})
	require.Equal(w.T, map[string]int{w.version: w.size}, w.workload.Count())
}

func TestRandomWalk(t *testing.T) {
	t.Parallel()
	walks := atOnce(t, 14)
	defer walks.Wait()
	type walk struct {
		title string
		seed  int
	}
	var chosen []walk
	for _, title := range slices.Sorted(maps.Keys(walkKinds)) {
		for seed := range *seeds {
			chosen = append(chosen, walk{title, seed})
		}
	}
	if !*everything {
		chosen = sample(sampler(t), chosen, 2)
	}
	for _, next := range chosen {
		title, seed, kind := next.title, next.seed, walkKinds[next.title]
		walks.run(fmt.Sprintf("%s-%d", title, seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), uint64(crc32.ChecksumIEEE([]byte(title)))))
			w := &walker{run: newRun(t, fault{}, steady), walkKind: kind, random: random, versions: []string{"v1"}, size: 3}
			if kind.inZones {
				w.walkZones()
				return
			}
			w.start()
			w.release("")
			w.wander(actions)
			if w.size < 2 {
				// The budget allows no eviction of a lone pod.
				w.resize(2)
			}
			w.mustRollBack()
			w.mustUpdate()
		})
	}
}
