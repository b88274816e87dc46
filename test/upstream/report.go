package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// expectedSkips need a real AWS load balancer or App Mesh. Any other skip means that the set-up is incomplete.
var expectedSkips = regexp.MustCompile(`^TestAppMeshSuite/|^TestAWSSuite/TestALB(CanaryUpdate|CanaryUpdateMultiIngress|BlueGreenUpdate)$`)

// result is how a test's last attempt ended. It has a log for each attempt.
type result struct {
	test     testCase
	outcome  outcome
	logFiles []string
}

func (r result) failedAtFirst() bool { return r.outcome == failed || len(r.logFiles) > 1 }

func (r result) String() string {
	if r.failedAtFirst() {
		return fmt.Sprintf("%s %s (attempt %d)", r.outcome, r.test, len(r.logFiles))
	}
	return fmt.Sprintf("%s %s", r.outcome, r.test)
}

// report is one controller's run.
type report struct {
	controller string
	results    []result
	leftOut    int
}

func (r *report) err() error {
	var bad []error
	for _, one := range r.results {
		if one.outcome == failed || (one.outcome == skipped && !expectedSkips.MatchString(one.test.String())) {
			bad = append(bad, fmt.Errorf("%s: see %s", one, one.logFiles[len(one.logFiles)-1]))
		}
	}
	return errors.Join(bad...)
}

// summary names every first attempt that failed, since a later one that passes can hide a difference between controllers.
func summary(reports []*report) string {
	var text strings.Builder
	for _, r := range reports {
		tally, passedLater, firstFailures := map[outcome]int{}, 0, ""
		for _, one := range r.results {
			tally[one.outcome]++
			if !one.failedAtFirst() {
				continue
			}
			firstFailures += fmt.Sprintf("  %s failed its first attempt: see %s\n", one.test, one.logFiles[0])
			if one.outcome == passed {
				passedLater++
			}
		}
		fmt.Fprintf(&text, "%s: %d passed at the first attempt, %d at a later one, %d failed, %d skipped, %d left out\n%s",
			r.controller, tally[passed]-passedLater, passedLater, tally[failed], tally[skipped], r.leftOut, firstFailures)
	}
	return text.String()
}
