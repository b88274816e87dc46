package faults_test

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/sets"
)

var everything = flag.Bool("all", false, "run every fault, not a sample")

// seedVariable holds any text, from which the sample is chosen. make sets it to the commit's hash.
const seedVariable = "FAULT_SEED"

// sampler returns the source of a test's choices, which depend only on the seed and the test's name. The variable is
// read inside the test, since that is how go test learns that a cached result holds for one seed only.
func sampler(t *testing.T) *rand.Rand {
	t.Helper()
	seed := cmp.Or(os.Getenv(seedVariable), "0")
	t.Logf("%s=%s", seedVariable, seed)
	return rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed + "/" + t.Name()))))
}

// sample returns count of the choices, one from each of that many equal stretches. A choice goes by its share of the
// stretch, so that a seed still means about the same crash point when a clean run has one write more.
func sample[T any](random *rand.Rand, choices []T, count int) []T {
	if count >= len(choices) {
		return choices
	}
	chosen := make([]T, count)
	for i := range chosen {
		stretch := choices[i*len(choices)/count : (i+1)*len(choices)/count]
		chosen[i] = stretch[int(random.Float64()*float64(len(stretch)))]
	}
	return chosen
}

// costlyRuns is how many runs of each fault a costly scenario gets with -all.
const costlyRuns = 4

// runsOf picks the faults that a scenario is run with: one, or with -all every one that it can afford.
func runsOf[T any](t *testing.T, s *scenario, faults []T) []T {
	t.Helper()
	switch {
	case !*everything:
		return sample(sampler(t), faults, 1)
	case s.costly:
		return sample(sampler(t), faults, costlyRuns)
	}
	return faults
}

func TestTheSeedChoosesTheSample(t *testing.T) {
	points, reached := []int{1, 2, 3, 4, 5}, sets.New[int]()
	for seed := 'a'; seed <= 'z'; seed++ {
		t.Setenv(seedVariable, string(seed))
		chosen := sample(sampler(t), points, 2)
		assert.Equal(t, chosen, sample(sampler(t), points, 2))
		reached.Insert(chosen...)
	}
	assert.Equal(t, points, sets.List(reached))
}
