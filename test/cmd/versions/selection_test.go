package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRunFlagAnchorsEachLevel(t *testing.T) {
	assert.Equal(t, "^TestA.*$|^TestB$/^one$", suite{tests: []string{"TestA*", "TestB/one"}}.runFlag())
}

func TestJudge(t *testing.T) {
	s := suite{tests: []string{"TestA*", "TestB/one"}}
	const b = "--- PASS: TestB (1.00s)\n    --- PASS: TestB/one (1.00s)\n"
	for name, c := range map[string]struct {
		output   string
		passed   int
		problems []string
	}{
		"all pass":          {"--- PASS: TestAbort (1.00s)\n" + b, 3, nil},
		"a failure":         {"--- FAIL: TestAbort (1.00s)\n" + b, 2, []string{"FAIL: TestAbort"}},
		"a skip":            {"--- SKIP: TestAbort (1.00s)\n" + b, 2, []string{"SKIP: TestAbort"}},
		"a renamed test":    {b, 2, []string{"no test that ran matches TestA*"}},
		"a renamed subtest": {"--- PASS: TestAbort (1.00s)\n--- PASS: TestB (0.00s)\n", 2, []string{"no test that ran matches TestB/one"}},
	} {
		t.Run(name, func(t *testing.T) {
			passed, problems := s.judge(c.output)
			assert.Equal(t, c.passed, passed)
			assert.Equal(t, c.problems, problems)
		})
	}
}
