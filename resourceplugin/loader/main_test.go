package loader_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	log "github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/loader"
)

const (
	roleVariable = "PLUGINHOST_TEST_ROLE"
	patience     = time.Minute
	tick         = 10 * time.Millisecond
)

var logs = logtest.NewGlobal()

// TestMain lets the test binary stand in for a plugin, and for a controller that can be killed.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "plugin":
		resourceplugin.Serve(&puppet{})
	case "controller":
		hostUntilKilled(os.Args[1])
	default:
		os.Exit(runInTempDir(m))
	}
}

// runInTempDir keeps the plugin folder, which is relative to the working directory, out of the source tree.
func runInTempDir(m *testing.M) int {
	dir, err := os.MkdirTemp("", "loader")
	if err = errors.Join(err, os.Chdir(dir)); err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return m.Run()
}

// hostUntilKilled starts a plugin and prints its process id.
func hostUntilKilled(list string) {
	registry := loader.Load(context.Background(), loader.Options{Kube: clusterWith(map[string]string{"resourcePlugins": list})})
	for {
		if plugin, err := registry.Get("test/orphan"); err != nil {
			log.Fatal(err)
		} else if result, err := do(plugin, "identify"); err == nil {
			fmt.Println(result.Status["pid"])
			break
		}
		time.Sleep(tick)
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	<-stop
}

// puppet does what each call's Config tells it to.
type puppet struct {
	inits   int
	meeting sync.WaitGroup
}

const meetingSize = 8

func (p *puppet) Init() error {
	p.inits++
	p.meeting.Add(meetingSize)
	switch argument := os.Args[len(os.Args)-1]; {
	case argument == "hang-in-init":
		time.Sleep(time.Hour)
	case argument == "panic-in-init":
		panic("no wits")
	case strings.HasPrefix(argument, "need="):
		_, err := os.Stat(strings.TrimPrefix(argument, "need="))
		return err
	}
	return nil
}

func (p *puppet) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	result := resourceplugin.ResourceResult{Phase: resourceplugin.PhaseSuccessful, Message: "Run"}
	switch input.Config["do"] {
	case "identify":
		result.Status = map[string]any{"pid": os.Getpid(), "inits": p.inits, "args": os.Args[1:]}
	case "echo":
		result.Status = map[string]any{"config": input.Config, "status": input.Status, "goal": input.Goal, "replicas": rollout.Spec.Replicas}
		result.Workload.Groups = []resourceplugin.Group{{Name: "a", Template: &rollout.Spec.Template}}
		result.RequeueAfter = 1500 * time.Millisecond
	case "propose":
		result.Workload.ObeysPermit = true
		for _, unit := range slices.Concat(input.Goal.Permit.First, input.Goal.Permit.Take, input.Goal.Permit.Last) {
			result.Proposed = append(result.Proposed, resourceplugin.Proposal{Unit: unit, Revision: input.Goal.NewRevision})
		}
	case "connect":
		config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
		if err != nil {
			return result, err
		}
		result.Status = map[string]any{
			"host": config.Host, "token": config.BearerToken, "tokenFile": config.BearerTokenFile, "ca": string(config.CAData),
			"as": config.Impersonate.UserName, "kubeconfig": os.Getenv("KUBECONFIG"),
		}
	case "print":
		fmt.Printf("100%%s on stdout\n")
		fmt.Fprintln(os.Stderr, "on stderr")
		log.Warn("through logrus")
	case "meet":
		p.meeting.Done()
		p.meeting.Wait()
	case "fail":
		return result, errors.New("100%d out of luck")
	case "panic":
		panic("out of wits")
	case "exit":
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	case "invent a phase":
		result.Phase = "Done"
	case "hoard":
		result.Status = map[string]any{"blob": strings.Repeat("x", 64<<10)}
	case "return NaN":
		result.Status = map[string]any{"ratio": math.NaN()}
	}
	return result, nil
}

func (*puppet) Abort(*v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return resourceplugin.ResourceResult{Phase: resourceplugin.PhaseRunning, Message: "Abort"}, nil
}

func (*puppet) Terminate(*v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return resourceplugin.ResourceResult{Phase: resourceplugin.PhaseRunning, Message: "Terminate"}, nil
}

func do(plugin resourceplugin.ResourcePlugin, action string) (resourceplugin.ResourceResult, error) {
	return plugin.Run(&v1alpha1.Rollout{}, resourceplugin.ResourceContext{Config: map[string]any{"do": action}})
}

// puppetScript is a small program that runs the puppet, since a copy of the test binary would be large.
func puppetScript(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	return fmt.Sprintf("#!/bin/sh\n%s=plugin exec '%s' \"$@\"\n", roleVariable, self)
}

func fileLocation(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "plugin")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return "file://" + path
}

func clusterWith(data map[string]string, others ...runtime.Object) *fake.Clientset {
	return fake.NewSimpleClientset(append(others, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: defaults.Namespace(), Name: defaults.DefaultRolloutsConfigMapName}, Data: data,
	})...)
}

// load registers a list of plugins, beside a built-in puppet named statefulset.
func load(t *testing.T, opts loader.Options, list string) *loader.Registry {
	t.Helper()
	if opts.Kube == nil {
		opts.Kube = clusterWith(map[string]string{"resourcePlugins": list})
	}
	opts.BuiltIn = map[string]resourceplugin.ResourcePlugin{"statefulset": &puppet{}}
	registry := loader.Load(t.Context(), opts)
	t.Cleanup(registry.Close)
	return registry
}

func puppetEntry(t *testing.T, name string, args ...string) string {
	t.Helper()
	return fmt.Sprintf("- {name: %s, location: %q, args: [%s]}\n", name, fileLocation(t, puppetScript(t)), strings.Join(args, ", "))
}

// working waits until the plugin answers, and returns it with its process id.
func working(t *testing.T, registry *loader.Registry, name string) (plugin resourceplugin.ResourcePlugin, pid int) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var err error
		plugin, err = registry.Get(name)
		require.NoError(t, err)
		result, err := do(plugin, "identify")
		require.NoError(t, err)
		require.Equal(t, int64(1), result.Status["inits"])
		id, _ := result.Status["pid"].(int64)
		pid = int(id)
	}, patience, tick)
	return plugin, pid
}

// refusal waits until Get fails, which for a slow start is not at once.
func refusal(t *testing.T, registry *loader.Registry, name string) (err error) {
	t.Helper()
	require.Eventually(t, func() bool {
		_, err = registry.Get(name)
		return err != nil
	}, patience, tick)
	return err
}

func requireLogged(t *testing.T, level log.Level, plugin any, text string) {
	t.Helper()
	require.Eventually(t, func() bool {
		for _, entry := range logs.AllEntries() {
			if entry.Level == level && entry.Data["plugin"] == plugin && strings.Contains(entry.Message, text) {
				return true
			}
		}
		return false
	}, patience, tick, "no %s line with %q", level, text)
}

func requireEnds(t *testing.T, pid int) {
	t.Helper()
	require.Eventually(t, func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // an orphan stays a zombie where nothing reaps it
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	}, patience, tick, "process %d is still running", pid)
}
