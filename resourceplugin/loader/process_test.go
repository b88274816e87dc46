package loader_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	log "github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/loader"
)

func TestAFaultyProcessIsReplaced(t *testing.T) {
	for action, want := range map[string]string{
		"exit":   "exited unexpectedly",
		"panic":  "panicked in Run: out of wits",
		"hang":   "did not answer Run within 1s",
		"freeze": "did not answer Run within 1s",
	} {
		var opts loader.Options
		if action == "hang" || action == "freeze" {
			opts.CallTimeout = time.Second
		}
		registry := load(t, opts, puppetEntry(t, "test/fragile"))
		plugin, pid := working(t, registry, "test/fragile")
		config := map[string]any{"do": action}
		if action == "freeze" {
			require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
			config["ballast"] = strings.Repeat("x", 4<<20) // more than the socket takes unread
		}
		_, err := plugin.Run(&v1alpha1.Rollout{}, resourceplugin.ResourceContext{Config: config})
		require.EqualError(t, err, `resource plugin "test/fragile" is being restarted: it `+want)
		_, err = registry.Get("test/fragile")
		require.NoError(t, err, "a plugin that has worked does not make its Rollouts invalid")
		requireEnds(t, pid)
		working(t, registry, "test/fragile")
		registry.Close()
	}
	requireLogged(t, log.ErrorLevel, "test/fragile", "out of wits")
}

func TestAnErrorDoesNotCostTheProcess(t *testing.T) {
	registry := load(t, loader.Options{}, puppetEntry(t, "test/unlucky"))
	plugin, before := working(t, registry, "test/unlucky")
	for _, action := range []string{"fail", "hoard", "return NaN"} {
		_, err := do(plugin, action)
		require.Error(t, err)
	}
	_, after := working(t, registry, "test/unlucky")
	assert.Equal(t, before, after)
}

func TestAFailingInitIsRetriedWithBackOff(t *testing.T) {
	licence := filepath.Join(t.TempDir(), "licence")
	registry := load(t, loader.Options{}, puppetEntry(t, "test/late", "need="+licence))
	require.ErrorContains(t, refusal(t, registry, "test/late"), "failed in Init")
	requireLogged(t, log.ErrorLevel, "test/late", "starting it again in 500ms")
	require.NoError(t, os.WriteFile(licence, nil, 0o600))
	working(t, registry, "test/late")
}

func TestAStartThatHangsIsGivenUp(t *testing.T) {
	registry := load(t, loader.Options{CallTimeout: time.Second}, puppetEntry(t, "test/stuck", "hang-in-init")+
		fmt.Sprintf("- {name: test/mute, location: %q}", fileLocation(t, "#!/bin/sh\nexec sleep 60\n")))
	require.ErrorContains(t, refusal(t, registry, "test/mute"), "no handshake within 1s")
	require.Eventually(t, func() bool {
		_, err := registry.Get("test/stuck")
		return err != nil && strings.Contains(err.Error(), "did not answer Init within 1s")
	}, patience, tick)
}

func TestASlowStartDoesNotBlockGet(t *testing.T) {
	plugin, err := load(t, loader.Options{CallTimeout: time.Hour}, puppetEntry(t, "test/slow", "hang-in-init")).Get("test/slow")
	require.NoError(t, err)
	_, err = do(plugin, "identify")
	require.EqualError(t, err, `resource plugin "test/slow" is starting`)
}

func TestAProcessRunsFromFirstUseUntilClose(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "started")
	registry := load(t, loader.Options{}, puppetEntry(t, "test/used")+
		fmt.Sprintf("- {name: test/unused, location: %q}", fileLocation(t, "#!/bin/sh\ntouch '"+trace+"'\n")))
	plugin, pid := working(t, registry, "test/used")
	require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))

	registry.Close()
	requireEnds(t, pid)
	_, err := do(plugin, "identify")
	require.ErrorContains(t, err, "was stopped with the controller")
	require.ErrorContains(t, refusal(t, registry, "test/unused"), "was stopped with the controller")
	assert.NoFileExists(t, trace)
}

func TestAProcessEndsWithAKilledController(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	for name, script := range map[string]string{
		"frozen":           puppetScript(t),
		"behind a wrapper": strings.Replace(puppetScript(t), " exec ", " ", 1) + "exit\n",
	} {
		t.Run(name, func(t *testing.T) {
			controller := exec.CommandContext(t.Context(), self, fmt.Sprintf("- {name: test/orphan, location: %q}", fileLocation(t, script)))
			controller.Env = append(os.Environ(), roleVariable+"=controller", "TMPDIR=.")
			output, err := controller.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, controller.Start())
			var pid int
			_, err = fmt.Fscan(output, &pid)
			require.NoError(t, err)
			if name == "frozen" && runtime.GOOS == "linux" {
				require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
			}

			require.NoError(t, controller.Process.Kill())
			require.Error(t, controller.Wait())
			requireEnds(t, pid)
		})
	}
}
