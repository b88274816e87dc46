// Package dashboard_test uses the dashboard in a real Chromium, against a real control plane, and judges its actions by the pods.
package dashboard_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/browser"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

var chromium *browser.Browser

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{
		Parallelism: 4,
		Setup: func(ctx context.Context, c *cluster.Cluster) (err error) {
			if err := registerPlugins(ctx, c); err != nil {
				return err
			}
			chromium, err = browser.Start(c.Dir)
			return err
		},
		Finish: func() { chromium.Stop() },
	})
}

const twoPauses = `canary: {steps: [{setWeight: 25}, {pause: {}}, {setWeight: 50}, {pause: {}}]}`

// user has a dashboard of their own, and a window on it.
type user struct {
	*harness.H
	dashboard *cluster.Dashboard
	page      *browser.Page
}

// newUser also requires that the page has no uncaught error, and asks nothing of any other server.
func newUser(h *harness.H, flags ...string) *user {
	h.T.Helper()
	u := &user{H: h}
	u.startDashboard(flags...)
	var err error
	u.page, err = chromium.NewPage(h.Ctx)
	require.NoError(h.T, err)
	h.T.Cleanup(func() {
		faults, requests := u.page.Record()
		assert.Empty(h.T, faults)
		for _, url := range requests {
			assert.True(h.T, strings.HasPrefix(url, u.dashboard.URL), "the page asked for %s", url)
		}
		assert.NoError(h.T, u.page.Close(h.Ctx))
	})
	return u
}

func (u *user) startDashboard(flags ...string) {
	u.T.Helper()
	var err error
	u.dashboard, err = u.Cluster.StartDashboard(u.Ctx, flags...)
	require.NoError(u.T, err)
	u.T.Cleanup(u.dashboard.Kill)
}

func (u *user) open(path string) {
	u.T.Helper()
	require.NoError(u.T, u.page.Open(u.Ctx, u.dashboard.URL+path))
	u.sees("#connection", "Live")
}

func (u *user) openRollout(name string) {
	u.T.Helper()
	u.open("rollout/" + u.Namespace + "/" + name)
}

// sees waits until the elements that a selector picks hold every part, and returns their text.
func (u *user) sees(selector string, parts ...string) (text string) {
	u.T.Helper()
	u.Eventually(func() (err error) {
		if text, err = u.page.Text(u.Ctx, selector); err != nil {
			return err
		}
		return harness.Contains(selector, text, parts...)
	})
	return text
}

// reads waits until they say exactly this.
func (u *user) reads(selector, want string) {
	u.T.Helper()
	u.finds(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join(" ")`, selector), want)
}

// finds waits until a JavaScript expression has this value, as a string.
func (u *user) finds(expression, want string) {
	u.T.Helper()
	u.Eventually(func() error {
		got, err := browser.Evaluate[string](u.Ctx, u.page, "String("+expression+")")
		if err != nil {
			return err
		}
		return harness.Equal(expression, got, want)
	})
}

func (u *user) counts(selector string, want int) {
	u.T.Helper()
	u.finds(fmt.Sprintf("document.querySelectorAll(%q).length", selector), fmt.Sprint(want))
}

func (u *user) click(selector string) {
	u.T.Helper()
	u.Eventually(func() error { return u.page.Click(u.Ctx, selector) })
}

func (u *user) press(keys ...string) {
	u.T.Helper()
	for _, key := range keys {
		require.NoError(u.T, u.page.Press(u.Ctx, key))
	}
}

func (u *user) write(text string) {
	u.T.Helper()
	require.NoError(u.T, u.page.Type(u.Ctx, text))
}

// begin opens an action's dialog.
func (u *user) begin(action string) {
	u.T.Helper()
	u.click(`[data-action="` + action + `"]:not([aria-disabled])`)
}

func (u *user) confirm() {
	u.T.Helper()
	u.click("#confirm")
	u.counts("dialog[open]", 0)
}

func (u *user) reviewImage(image string) {
	u.T.Helper()
	u.begin("set-image")
	u.write(image)
	u.press("Enter")
}

// fitsEveryScreen requires that nothing has to be scrolled sideways. It keeps a picture of each screen if SCREENSHOTS names a folder.
func (u *user) fitsEveryScreen(name string) {
	u.T.Helper()
	for suffix, screen := range map[string]browser.Screen{"light": browser.Desktop, "dark": browser.DarkDesktop, "narrow": browser.Phone} {
		require.NoError(u.T, u.page.Show(u.Ctx, screen))
		u.finds("document.documentElement.scrollWidth", fmt.Sprint(screen.Width))
		if dir := os.Getenv("SCREENSHOTS"); dir != "" {
			var err error
			screen.Height, err = browser.Evaluate[int](u.Ctx, u.page, `document.querySelector("dialog").open ? innerHeight : document.body.scrollHeight`)
			require.NoError(u.T, errors.Join(err, os.MkdirAll(dir, 0o755), u.page.Show(u.Ctx, screen), u.page.Screenshot(u.Ctx, filepath.Join(dir, name+"-"+suffix+".png"))))
		}
	}
	require.NoError(u.T, u.page.Show(u.Ctx, browser.Desktop))
}

// pausedSet is a StatefulSet named db at the first of twoPauses, with one of its four pods on v2.
func pausedSet(h *harness.H) (*harness.Workload, *harness.Rollout) {
	h.T.Helper()
	set := h.StatefulSet("db", 4, harness.Parallel)
	rollout := set.Rollout(twoPauses)
	set.SetImage("v2")
	rollout.WaitPausedAt(1)
	return set, rollout
}

func ordinary(h *harness.H, name, strategy string) *harness.Rollout {
	h.T.Helper()
	rollout := h.NewRollout(name, fmt.Sprintf(`{replicas: 4, selector: {matchLabels: {app: %[1]s}}, strategy: {%[2]s},
		template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:v1"}]}}}`, name, strategy))
	rollout.WaitPhase(harness.Healthy)
	return rollout
}
