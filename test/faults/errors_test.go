package faults_test

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

// everyOtherAttempt refuses each write once before it lets it through.
func everyOtherAttempt(code fate) fault {
	refused := map[call]bool{}
	return fault{decide: func(c call, _ int) fate {
		if refused[c] = c.isWrite && !refused[c]; refused[c] {
			return code
		}
		return answered
	}}
}

func everyReplyLost() fault { return fault{decide: func(call, int) fate { return replyLost }} }

// atRandom spoils one call in four, reads included, while a watch lags.
func atRandom(seed uint64, lagging string) fault {
	random := rand.New(rand.NewPCG(seed, 0))
	return fault{lagging: lagging, decide: func(c call, _ int) fate {
		fates := []fate{http.StatusTooManyRequests, http.StatusInternalServerError}
		if c.isWrite {
			fates = append(fates, http.StatusConflict, replyLost, replyLost)
		}
		if random.IntN(4) > 0 {
			return answered
		}
		return fates[random.IntN(len(fates))]
	}}
}

func TestAPIErrors(t *testing.T) {
	t.Parallel()
	type named struct {
		name string
		fault
	}
	forEachScenario(t, 10, func(runs *subtests, s *scenario, clean *outcome) {
		faults := []named{{"lost", everyReplyLost()}}
		for _, code := range []fate{http.StatusConflict, http.StatusTooManyRequests, http.StatusInternalServerError} {
			faults = append(faults, named{strconv.Itoa(int(code)), everyOtherAttempt(code)})
		}
		index := slices.Index(scenarios, s)
		for i, resource := range []string{"", "pods", "rollouts"} {
			faults = append(faults, named{"random" + resource, atRandom(uint64(10*index+i), resource)})
		}
		for _, f := range runsOf(runs.t, s, faults) {
			runs.run(f.name, func(t *testing.T) {
				r := newRun(t, f.fault, steady)
				s.play(r)
				r.mustEndLike(clean)
				assert.True(t, slices.ContainsFunc(r.writes(), func(w write) bool { return w.lost || !w.applied }), "no write was spoilt")
			})
		}
	})
}
