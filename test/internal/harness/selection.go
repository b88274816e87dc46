package harness

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// mustMatchVariable is set by make targets that run one package. go test itself passes a -run that matches nothing,
// so a mistyped or renamed test would drop out unnoticed.
const mustMatchVariable = "TEST_RUN_MUST_MATCH"

// ExitUnlessTestsRun spares a program that only lists its tests, or that would run none, from starting a cluster.
// Main calls it.
func ExitUnlessTestsRun(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.list").Value.String() != "" {
		os.Exit(m.Run())
	}
	pattern := flag.Lookup("test.run").Value.String()
	topLevel, _, _ := strings.Cut(pattern, "/")
	if topLevel == "" || os.Getenv(mustMatchVariable) == "" {
		return
	}
	switch listed, err := exec.Command(os.Args[0], "-test.list", topLevel).CombinedOutput(); {
	case err != nil:
		fmt.Fprintf(os.Stderr, "RUN is %q: %s", pattern, listed)
	case len(listed) == 0:
		fmt.Fprintf(os.Stderr, "RUN is %q, which matches no test.\n", pattern)
	default:
		return
	}
	os.Exit(1)
}
