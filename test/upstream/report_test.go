package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALaterPassDoesNotHideAFailedFirstAttempt(t *testing.T) {
	steady, racy := testCase{"Suite", "Steady"}, testCase{"Suite", "Racy"}
	ours := &report{controller: "ours", results: []result{{steady, passed, []string{"1.log"}}, {racy, passed, []string{"2.log", "3.log"}}}}
	released := &report{controller: "released", leftOut: 1, results: []result{{racy, failed, []string{"4.log", "5.log", "6.log"}}}}
	assert.Equal(t, `ours: 1 passed at the first attempt, 1 at a later one, 0 failed, 0 skipped, 0 left out
  Suite/Racy failed its first attempt: see 2.log
released: 0 passed at the first attempt, 0 at a later one, 1 failed, 0 skipped, 1 left out
  Suite/Racy failed its first attempt: see 4.log
`, summary([]*report{ours, released}))
	assert.NoError(t, ours.err())
	assert.EqualError(t, released.err(), "FAIL Suite/Racy (attempt 3): see 6.log")
}
