package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// suite is a package below test/, and some of its tests. A name may go on to a subtest, and "*" stands for any text.
type suite struct {
	name  string
	tests []string
}

// suites are the tests that lean on how Kubernetes' own controllers and admission work. The slowest start first.
var suites = []suite{
	{"faults", []string{
		"TestCrashAfterEachWrite/abort", "TestCrashAfterEachWrite/daemonset",
		"TestLaggingWatch/abort", "TestLaggingWatch/daemonset",
		"TestAPIErrors/abort", "TestAPIErrors/daemonset",
	}},
	{"hazards", []string{
		// Pins.
		"TestABrokenPodIsReplacedOutOfTurnByAPin", "TestOneWaySecondChangeUnderABudget", "TestOneWayBrokenSecondChange",
		"TestAnAbortSurvivesASetCreatedAgainFromItsManifest",
		// Aborts from 100%.
		"TestStatefulSetAborts*",
		// Daemon swaps.
		"TestDaemonSetAbort*", "TestStablePodThatReplacesAnUnscheduledOneGoesThroughTheScheduler",
		// The partition, revisions, and the API server's wording.
		"TestStatefulSetHasMaxUnavailableOneWhileItsPartitionIsOpen", "TestServiceKeepsEveryPodOfATemplateThatHasTwoRevisions",
		"TestLastingObstacleToEvictionIsNamedWithTheWayPast",
		// The policy on rights.
		"TestNamingAWorkloadNeedsTheRightToChangeIt", "TestAnExistingRolloutNeedsRightsOnlyToNameAnotherWorkload",
		"TestWritingTheClaimGivesNoRights",
	}},
	{"e2e", []string{
		// Pins.
		"TestStatefulSetPodsComeBackOnTheirOwnRevision", "TestStatefulSetUpdateMendsABrokenPodBelowHealthyOnes",
		"TestStatefulSetAdoptedWithAStaleCurrentRevision", "TestStatefulSetHoldOnAbortNeverDowngrades",
		// Aborts from 100%.
		"TestStatefulSetAbort*", "TestStatefulSetRevertFromFullWeightTakesNoSteps",
		// The partition, revisions and budgets.
		"TestStatefulSetIsHeldWhileTheControllerIsDown", "TestStatefulSetSecondChangeStartsOver", "TestStatefulSetGetsItsOwnStrategyBack",
		"TestStatefulSetRevisionMintedByAnUpgradeIsNoUpdate", "TestStatefulSetObeysItsBudgetInBothDirections",
	}},
	{"application", []string{
		// Pins that move pods out of order, or several at once.
		"TestLeaderGoesLast*", "TestALostPodComesBackOnTheStableRevisionBesideAPinnedCanary", "TestACanaryThatBecomesLeaderStillCounts",
		"TestMaxUnavailable*",
	}},
	{"daemonset", []string{
		"TestAbortPutsNodesBackAndStaysDegraded", "TestAbortFromEveryNodeWithNoHistoryThenRetry", "TestAbortDisplacesAPodThatIsNeverScheduled",
		"TestStablePodHasNothingOfTheNewTemplate", "TestLostPodBeyondTheStepComesBackStable", "TestControllerDies*",
	}},
	{"holdpolicy", []string{"TestAnyManifest*", "TestReleaseRestores*", "TestSecondChange*", "TestScaleToZero*", "TestGatedPods*", "TestNarrowedService*"}},
	{"install", []string{"TestGuard*", "TestManifestWithoutTheField", "TestStatefulSetThatDeclaresOnDelete"}},
	{"versions", []string{"TestControlPlaneIsTheVersionAskedFor", "TestRecreate*", "TestTolerationThatCompares*"}},
}

func pattern(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, ".*") + "$"
}

// runFlag is the value of -test.run, which matches each level of a name by itself.
func (s suite) runFlag() string {
	var alternatives []string
	for _, name := range s.tests {
		alternatives = append(alternatives, strings.ReplaceAll(pattern(name), "/", "$/^"))
	}
	return strings.Join(alternatives, "|")
}

var verdict = regexp.MustCompile(`(?m)^\s*--- (PASS|FAIL|SKIP): (\S+)`)

// judge reads the output of -test.v. A name that matches no test is a problem, so that renaming one cannot drop it
// from the selection unnoticed.
func (s suite) judge(output string) (passed int, problems []string) {
	var ran []string
	for _, match := range verdict.FindAllStringSubmatch(output, -1) {
		result, name := match[1], match[2]
		ran = append(ran, name)
		if result == "PASS" {
			passed++
		} else {
			problems = append(problems, result+": "+name)
		}
	}
	for _, name := range s.tests {
		if !slices.ContainsFunc(ran, regexp.MustCompile(pattern(name)).MatchString) {
			problems = append(problems, fmt.Sprintf("no test that ran matches %s", name))
		}
	}
	return passed, problems
}
