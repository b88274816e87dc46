//go:build linux

// Package argocd runs real Argo CD, with self-heal and pruning, on charts that declare an update strategy.
package argocd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	namespace = "argocd"
	// isolatedVariable is set for the copy of this program that runs in a network of its own.
	isolatedVariable = "TEST_ARGOCD_ISOLATED"
)

// programs are those that Argo CD needs. source is the folder of its module.
var programs struct{ argoCD, redis, helm, source string }

// Argo CD's controller serves metrics on every address, so the whole suite runs in a network namespace.
func TestMain(m *testing.M) {
	harness.ExitUnlessTestsRun(m)
	isIsolated := os.Getenv(isolatedVariable) != ""
	err := findPrograms(context.Background(), !isIsolated)
	switch {
	case err == nil && !isIsolated:
		err = runIsolated()
	case err == nil:
		if err = raiseLoopback(); err == nil {
			harness.Main(m, harness.Options{Cluster: cluster.WithMutatingPolicies(cluster.Options{NotInstalled: true, Nodes: 3}), Setup: install})
		}
	}
	if err != nil {
		cluster.Say("argocd: %v", err)
		os.Exit(1)
	}
}

// findPrograms can fetch and build only outside the namespace.
func findPrograms(ctx context.Context, build bool) error {
	root, rootErr := cluster.Root()
	var redisErr, helmErr error
	programs.argoCD = filepath.Join(root, "bin", "test", "argocd")
	programs.redis, redisErr = cluster.Tool(ctx, "redis-server", "redis-server=8.8")
	programs.helm, helmErr = cluster.Helm(ctx, cluster.HelmVersions[0])
	if err := errors.Join(rootErr, redisErr, helmErr); err != nil {
		return err
	}
	if build {
		cluster.Say("Building Argo CD. With an empty Go cache this takes about 4 minutes on two cores.")
		if err := errors.Join(cluster.Prepare(ctx), cluster.Run(ctx, "programs", "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", programs.argoCD, ".")); err != nil {
			return err
		}
	}
	source, err := exec.CommandContext(ctx, "go", "list", "-C", "programs", "-m", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v3").Output()
	programs.source = strings.TrimSpace(string(source))
	return err
}

// runIsolated needs no root where the kernel lets users make namespaces.
func runIsolated() error {
	// The child dies with the thread that started it.
	runtime.LockOSThread()
	command := exec.Command("/proc/self/exe", os.Args[1:]...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), isolatedVariable+"=1", cluster.PreparedVariable+"=1"), os.Stdout, os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 {
		command.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		command.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		command.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if err := command.Start(); err != nil {
		return fmt.Errorf("making a network namespace, which needs root or user namespaces: %w", err)
	}
	return command.Wait()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

const settings = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: unused}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}`

// install sets up Argo CD, and then does what the manual asks: one install and one patch.
func install(ctx context.Context, c *cluster.Cluster) error {
	crds, crdErr := manifests.Read(filepath.Join(programs.source, "manifests", "crds", "application-crd.yaml"), filepath.Join(programs.source, "manifests", "crds", "appproject-crd.yaml"))
	objects, parseErr := manifests.Parse([]byte(strings.TrimPrefix(settings, "\n")))
	chart, chartErr := c.Chart()
	if err := errors.Join(crdErr, parseErr, chartErr, c.CreateNamespace(ctx, namespace), c.Apply(ctx, "", crds), c.Apply(ctx, namespace, objects)); err != nil {
		return err
	}
	if _, err := c.RunHelm(ctx, cluster.HelmVersions[0], "install", "argo-rollouts", chart, "--namespace", cluster.Namespace); err != nil {
		return err
	}
	patch := c.Command(ctx, "kubectl", "patch", "configmap", "argocd-cm", "--namespace", namespace, "--patch-file", "../../manifests/gitops/argocd-cm.yaml")
	if output, err := patch.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return errors.Join(c.AwaitCRDs(ctx), c.AwaitHoldPolicy(ctx), startArgoCD(c))
}

// startArgoCD leaves every port at its default, since the network is ours alone. The processes end with this one.
func startArgoCD(c *cluster.Cluster) error {
	kubeconfig, err := c.KubeconfigFor(namespace)
	errs := []error{err}
	for name, args := range map[string][]string{
		"redis":       {programs.redis, "--save", ""},
		"repo-server": {programs.argoCD, "argocd-repo-server", "--redis=127.0.0.1:6379", "--disable-tls"},
		"controller": {programs.argoCD, "argocd-application-controller", "--redis=127.0.0.1:6379", "--repo-server=127.0.0.1:8081",
			"--repo-server-plaintext", "--persist-resource-health", "--logformat=text"},
	} {
		command := exec.Command(args[0], args[1:]...)
		command.Dir = c.Dir
		command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "HOME="+c.Dir, "TMPDIR="+c.Dir, "PATH="+filepath.Dir(programs.helm)+":"+os.Getenv("PATH"),
			"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_ASK_PASS_SOCK="+filepath.Join(c.Dir, "ask-pass.sock"))
		_, err := cluster.StartProcess(command, filepath.Join(c.Dir, "argocd-"+name+".log"))
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
