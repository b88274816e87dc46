package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

// stamp says what was built. Its time is the commit's, so that a build can be repeated byte for byte.
type stamp struct {
	version, commit, treeState string
	// tag is set if the commit is tagged with the version. A clean build then prints that and no commit.
	tag  string
	time time.Time
}

func newStamp(requested string) (stamp, error) {
	name := cmp.Or(requested, git("describe", "--tags", "--abbrev=0", "--match=v[0-9]*"), "0.0.0")
	parsed, err := version.ParseSemantic(name)
	if err != nil {
		return stamp{}, fmt.Errorf("%q is not a version: set VERSION to one such as v1.2.3", name)
	}
	seconds, _ := strconv.ParseInt(git("log", "-1", "--format=%ct"), 10, 64) // 1970 outside a repository.
	s := stamp{version: parsed.String(), commit: git("rev-parse", "HEAD"), treeState: "clean", time: time.Unix(seconds, 0).UTC()}
	s.tag = git("tag", "--points-at=HEAD", "v"+s.version)
	if git("status", "--porcelain") != "" {
		s.treeState = "dirty"
	}
	return s, nil
}

// git returns "" where there is no answer, as in a copy of the source without its history.
func git(args ...string) string {
	output, err := exec.Command("git", args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}

// linkerFlags fill upstream's version variables, which both programs print.
func (s stamp) linkerFlags() string {
	return fmt.Sprintf("-s -w -X %[1]s.version=%[2]s -X %[1]s.gitCommit=%[3]s -X %[1]s.gitTag=%[4]s -X %[1]s.gitTreeState=%[5]s -X %[1]s.buildDate=%[6]s",
		manifests.UpstreamModule+"/utils/version", s.version, s.commit, s.tag, s.treeState, s.time.Format(time.RFC3339))
}
