package cluster

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

// The programs that Build is usually asked for.
const (
	OurController      = "./cmd/rollouts-controller"
	OurCLI             = "./cmd/kubectl-argo-rollouts"
	ReleasedController = manifests.UpstreamModule + "/cmd/rollouts-controller"
	ReleasedCLI        = manifests.UpstreamModule + "/cmd/kubectl-argo-rollouts"
)

// Prepared are the programs that many test packages run. Asking the go command whether one is up to date takes
// seconds, so make builds them first and sets PreparedVariable.
var Prepared = []string{OurController, OurCLI, ReleasedCLI}

// PreparedVariable says that Prepare has just run.
const PreparedVariable = "TEST_PROGRAMS_PREPARED"

// Prepare fetches or builds the control plane and the Prepared programs.
func Prepare(ctx context.Context) error {
	if _, err := Assets(ctx); err != nil {
		return err
	}
	for _, program := range Prepared {
		if _, err := Build(ctx, program); err != nil {
			return err
		}
	}
	return nil
}

// built maps a package to the function that builds it once.
var built sync.Map

// Build compiles a main package, named by import path or as "./dir" from the root, and returns the program.
// Test packages share the result in bin/test, where the go command leaves an up-to-date program alone.
func Build(ctx context.Context, pkg string) (string, error) {
	once, _ := built.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(ctx, pkg) }))
	return once.(func() (string, error))()
}

func build(ctx context.Context, pkg string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "bin", "test", "released")
	if strings.HasPrefix(pkg, "./") {
		dir = filepath.Join(root, "bin", "test", filepath.FromSlash(path.Dir(pkg)))
		if err := DependOnSources(); err != nil {
			return "", err
		}
	}
	flags, env := []string{"-buildvcs=false", "-ldflags=-s -w"}, []string(nil)
	if pkg == OurController && os.Getenv(raceVariable) != "" {
		dir, flags, env = filepath.Join(dir, "race"), append(flags, raceFlags...), []string{"CGO_ENABLED=1"}
	}
	program := filepath.Join(dir, path.Base(pkg))
	if os.Getenv(PreparedVariable) != "" && slices.Contains(Prepared, pkg) {
		return program, nil
	}
	slow := time.AfterFunc(5*time.Second, func() {
		Say("Building %s. With an empty Go cache this takes about 6 minutes on two cores.", pkg)
	})
	defer slow.Stop()
	return program, locked(program+".lock", func() error {
		return runWith(ctx, root, env, "go", slices.Concat([]string{"build", "-o", program}, flags, []string{pkg})...)
	})
}

// DependOnSources lists the folders, which is how go test learns that a cached result depends on what the test runs
// but does not import. It takes no note of a call from TestMain.
func DependOnSources() error {
	root, err := Root()
	if err != nil {
		return err
	}
	for _, dir := range []string{"cmd", "examples", "internal", "manifests", "pkg", "plugins", "resourceplugin", "rollout", "test/cmd", "utils"} {
		if err := filepath.WalkDir(filepath.Join(root, dir), skipNodeModules); err != nil {
			return err
		}
	}
	return nil
}

func skipNodeModules(_ string, entry fs.DirEntry, err error) error {
	if err == nil && entry.Name() == "node_modules" {
		return fs.SkipDir
	}
	return err
}

// locked does the work while no other process holds the file's lock.
func locked(file string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	lock, err := os.OpenFile(file, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", file, err)
	}
	return work()
}

// Run runs a tool in a folder, and shows its output only if it fails.
func Run(ctx context.Context, dir, program string, args ...string) error {
	return runWith(ctx, dir, nil, program, args...)
}

func runWith(ctx context.Context, dir string, env []string, program string, args ...string) error {
	command := exec.CommandContext(ctx, program, args...)
	// Memory is cheaper here than the CPU of the compiler's collector.
	command.Dir, command.Env = dir, slices.Concat(os.Environ(), env, []string{"GOGC=400"})
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}

// Say tells the person who is waiting what is going on.
func Say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
