package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

const (
	controller = "rollouts-controller"
	// leaderWorkerSetPlugin is a module of its own, and only the image has it.
	leaderWorkerSetPlugin = "leaderworkerset-plugin"
)

var (
	programs      = []string{"kubectl-argo-rollouts", controller}
	architectures = []string{"amd64", "arm64"}
)

// writePrograms writes each program for each platform, and checksums.txt as sha256sum would.
func writePrograms(dir string, s stamp) error {
	var checksums []byte
	for _, system := range []string{"darwin", "linux"} {
		for _, arch := range architectures {
			for _, program := range programs {
				content, err := build(program, system, arch, s)
				if err != nil {
					return err
				}
				name := program + "-" + system + "-" + arch
				if err := write(dir, name, content, 0o755); err != nil {
					return err
				}
				checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(content), name)
			}
		}
	}
	return write(dir, "checksums.txt", checksums, 0o644)
}

// build keeps its results in bin/release, where the go command does not link again what is up to date.
func build(program, system, arch string, s stamp) ([]byte, error) {
	path, err := filepath.Abs(filepath.Join("bin", "release", system+"-"+arch, program))
	if err != nil {
		return nil, err
	}
	source := filepath.Join("cmd", program)
	if program == leaderWorkerSetPlugin {
		source = filepath.Join("plugins", "leaderworkerset")
	}
	command := exec.Command("go", "build", "-C", source, "-trimpath", "-buildvcs=false", "-ldflags="+s.linkerFlags(), "-o", path, ".")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("building %s for %s/%s: %w", program, system, arch, err)
	}
	return os.ReadFile(path)
}

func write(dir, name string, content []byte, mode os.FileMode) error {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, content, mode); err != nil {
		return err
	}
	fmt.Println(path)
	return nil
}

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
