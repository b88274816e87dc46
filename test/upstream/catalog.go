package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// testCase is a method of one of the suites.
type testCase struct {
	// suite is the test function that runs the suite.
	suite, name string
}

func (t testCase) String() string { return t.suite + "/" + t.name }

// callsOtherHosts lists the tests whose web metrics would reach beyond this machine.
var callsOtherHosts = []string{
	"TestFixInvalidSpec",
	"TestCanaryBackgroundAnalysis",
	"TestCanaryInconclusiveBackgroundAnalysis",
	"TestMultipleAnalysis",
	"TestAnalysisWithSecret",
	"TestAnalysisWithArgs",
	"TestBackgroundAnalysisWithArgs",
}

// metricsTest expects the controller's metrics on localhost at the default port.
const metricsTest = "TestControllerMetrics"

// needsDefaultNamespace has a manifest that names it.
const needsDefaultNamespace = "TestAPISIXCanarySetHeaderStep"

var (
	suiteFunction = regexp.MustCompile(`(?m)^func (Test\w+)\(t \*testing\.T\) {\s+suite\.Run\(t, new\((\w+)\)\)`)
	suiteMethod   = regexp.MustCompile(`(?m)^func \(\w+ \*(\w+)\) (Test\w+)\(\)`)
)

// catalog finds the tests in their source, since a test binary lists only its suites.
func catalog(dir string) ([]testCase, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*_test.go"))
	if err != nil {
		return nil, err
	}
	var source string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		source += string(text)
	}
	functionOfType := map[string]string{}
	for _, match := range suiteFunction.FindAllStringSubmatch(source, -1) {
		functionOfType[match[2]] = match[1]
	}
	var tests []testCase
	for _, match := range suiteMethod.FindAllStringSubmatch(source, -1) {
		if functionOfType[match[1]] == "" {
			return nil, fmt.Errorf("found no function that runs %s", match[1])
		}
		tests = append(tests, testCase{functionOfType[match[1]], match[2]})
	}
	return tests, nil
}
