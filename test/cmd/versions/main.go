// Command versions runs the tests of selection.go on each Kubernetes version that it is given, and reports on all.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

func main() {
	clusters := flag.Int("clusters", 2, "how many packages run at once, each with a control plane")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, flag.Args(), *clusters)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "versions:", err)
		os.Exit(1)
	}
}

// runner holds what the runs of all versions share.
type runner struct {
	root string
	// dir has the compiled tests and their logs.
	dir      string
	clusters int
}

func run(ctx context.Context, versions []string, clusters int) error {
	switch {
	case len(versions) == 0:
		return errors.New(`name at least one version, as in VERSIONS="1.34 1.37"`)
	case clusters < 1:
		return errors.New("CLUSTERS must be at least 1")
	case os.Getenv(cluster.AssetsVariable) != "" && len(versions) > 1:
		return fmt.Errorf("%s holds one version: name only that one in VERSIONS, or unset it", cluster.AssetsVariable)
	}
	root, err := cluster.Root()
	if err != nil {
		return err
	}
	r := runner{root: root, dir: filepath.Join(root, "bin", "test", "on-versions"), clusters: clusters}
	if err := r.compile(ctx); err != nil {
		return err
	}
	var summary, failed []string
	for _, version := range versions {
		result, err := r.test(ctx, version)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			result, failed = "FAIL  "+err.Error(), append(failed, version)
		}
		summary = append(summary, fmt.Sprintf("Kubernetes %s  %s", version, result))
	}
	fmt.Printf("\n%s\n", strings.Join(summary, "\n"))
	if len(failed) > 0 {
		return fmt.Errorf("failed on Kubernetes %s", strings.Join(failed, ", "))
	}
	return nil
}

// compile links each package's tests once, which go test would do again for every version.
func (r runner) compile(ctx context.Context) error {
	cluster.Say("Compiling the controller and the tests.")
	for _, program := range cluster.Prepared {
		if _, err := cluster.Build(ctx, program); err != nil {
			return err
		}
	}
	args := []string{"test", "-c", "-vet=off", "-ldflags=-s -w", "-o", r.dir + string(filepath.Separator)}
	for _, s := range suites {
		args = append(args, "./test/"+s.name)
	}
	return cluster.Run(ctx, r.root, "go", args...)
}

// test runs every suite on one version, and describes the success.
func (r runner) test(ctx context.Context, version string) (string, error) {
	if err := os.Setenv(cluster.VersionVariable, version); err != nil {
		return "", err
	}
	// A first build of the control plane must not count against a test's time limit.
	if _, err := cluster.Assets(ctx); err != nil {
		return "", err
	}
	fmt.Println("Kubernetes", version)
	var (
		running sync.WaitGroup
		mutex   sync.Mutex
		total   int
		failed  []string
	)
	start, slots := time.Now(), make(chan struct{}, r.clusters)
	for _, s := range suites {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			passed, ok := r.runSuite(ctx, version, s)
			mutex.Lock()
			defer mutex.Unlock()
			if total += passed; !ok {
				failed = append(failed, "test/"+s.name)
			}
		})
	}
	running.Wait()
	if len(failed) > 0 {
		return "", errors.New(strings.Join(failed, ", "))
	}
	return fmt.Sprintf("ok    %d tests and subtests in %s", total, time.Since(start).Round(time.Second)), nil
}

// runSuite prints the suite's result as soon as it has one, with its whole log if it failed: CI may keep no file.
func (r runner) runSuite(ctx context.Context, version string, s suite) (passed int, ok bool) {
	command := exec.CommandContext(ctx, filepath.Join(r.dir, s.name+".test"), "-test.v", "-test.timeout=20m", "-test.run="+s.runFlag())
	command.Dir = filepath.Join(r.root, "test", s.name)
	command.Env = append(os.Environ(), "TEST_PROGRAMS_PREPARED=1", "GOGC=400")
	start := time.Now()
	output, err := command.CombinedOutput()
	if ctx.Err() != nil {
		return 0, false
	}
	passed, problems := s.judge(string(output))
	logFile := filepath.Join(r.dir, version+"-"+s.name+".log")
	if err := errors.Join(err, os.WriteFile(logFile, output, 0o644)); err != nil {
		problems = append(problems, err.Error())
	}
	if len(problems) > 0 {
		fmt.Printf("%s\n  FAIL  test/%s, logged in %s\n          %s\n", output, s.name, logFile, strings.Join(problems, "\n          "))
		return passed, false
	}
	fmt.Printf("  ok    test/%-10s %s\n", s.name, time.Since(start).Round(time.Second))
	return passed, true
}
