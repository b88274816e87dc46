package loader_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/utils/defaults"
	log "github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/loader"
)

func TestABadEntrySpoilsOnlyItself(t *testing.T) {
	good := fileLocation(t, puppetScript(t))
	at := func(location string) string { return fmt.Sprintf("location: %q", location) }
	cases := map[string]struct{ fields, want string }{
		"bad/missing":    {at("file:///no/such/plugin"), "could not be fetched from file:///no/such/plugin: no such file"},
		"bad/altered":    {at(good) + ", sha256: " + strings.Repeat("0", 64), "from " + good + " failed its sha256 check"},
		"bad/short-sum":  {at(good) + ", sha256: abc", `the sha256 "abc" is not 64 hexadecimal digits`},
		"bad/disabled":   {at(good) + ", disabled: true", "is disabled in ConfigMap"},
		"bad/typo":       {at(good) + ", sha265: abc", `the key "sha265" is not one of`},
		"bad/args":       {at(good) + ", args: --verbose", "cannot unmarshal"},
		"bad/path":       {at("/opt/plugin"), `the location "/opt/plugin" is not a file://`},
		"no-org":         {at(good), "not of the form <org>/<name>"},
		"bad/also-step":  {at(good), "more than once in ConfigMap argo-rollouts/argo-rollouts-config (under stepPlugins and resourcePlugins)"},
		"bad/not-a-tool": {at(fileLocation(t, "<html>")), "exec format error"},
		"bad/quits":      {at(fileLocation(t, "#!/bin/sh\necho unknown flag >&2\n")), `calls resourceplugin.Serve (it printed "unknown flag")`},
		"bad/chatters":   {at(fileLocation(t, "#!/bin/sh\necho hello\nexec sleep 60\n")), "Unrecognized remote plugin message: hello"},
		"bad/future":     {at(fileLocation(t, "#!/bin/sh\necho '1|2|unix|none|netrpc|'\nexec sleep 60\n")), "speaks another protocol version"},
		"bad/init":       {at(good) + ", args: [need=/no/such/licence]", "from " + good + " failed in Init: stat /no/such/licence"},
		"bad/init-panic": {at(good) + ", args: [panic-in-init]", "panicked in Init: no wits"},
	}
	list := ""
	for name, c := range cases {
		list += fmt.Sprintf("- {name: %s, %s}\n", name, c.fields)
	}
	list += "- just words\n" + puppetEntry(t, "good/one")
	registry := load(t, loader.Options{Kube: clusterWith(map[string]string{
		"resourcePlugins": list, "stepPlugins": "- {name: bad/also-step}",
	})}, "")

	for name, c := range cases {
		err := refusal(t, registry, name)
		require.ErrorContains(t, err, fmt.Sprintf("resource plugin %q ", name))
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "\n")
	}
	working(t, registry, "good/one")
	working(t, registry, "statefulset")
	working(t, registry, "statefulset-plugin")
}

func TestUnknownNames(t *testing.T) {
	_, err := load(t, loader.Options{}, puppetEntry(t, "acme/db")).Get("statefulsets")
	require.EqualError(t, err, `resource plugin "statefulsets" is unknown (available: acme/db, statefulset): to add one, list it as `+
		`<org>/<name> under "resourcePlugins" in ConfigMap argo-rollouts/argo-rollouts-config, then restart the controller`)

	_, err = load(t, loader.Options{Kube: fake.NewSimpleClientset()}, "").Get("acme/db")
	require.ErrorContains(t, err, "(available: statefulset): to add one")
}

func TestMalformedYAMLIsReportedWithItsPlace(t *testing.T) {
	for list, place := range map[string]string{
		"- name: acme/db\n  location: file:///db\n  args: a: b\n":              "line 3",
		"# plugins\nname: acme/db\n":                                           "line 2",
		"- {name: a/b, location: 'file:///b'}\n- name: acme/db\n  url: here\n": "item 2",
		"- location: file:///b\n  name: acme/db\n  location: file:///db\n":     `the key "location" appears twice`,
	} {
		registry := load(t, loader.Options{}, list)
		require.ErrorContains(t, refusal(t, registry, "acme/db"), place)
		working(t, registry, "statefulset")
	}
}

func TestTheOldKeyGetsAWarning(t *testing.T) {
	load(t, loader.Options{Kube: clusterWith(map[string]string{"plugins": "- name: acme/db"})}, "")
	requireLogged(t, log.WarnLevel, nil, `is not read: list resource plugins under "resourcePlugins"`)
}

func TestAListAsEditorsSaveIt(t *testing.T) {
	script := puppetScript(t)
	list := fmt.Sprintf("\ufeff---\r\n- name: acme/crlf # ours\r\n  location: %s \r\n  sha256: %X\r\n  args: [--port, 8080]\r\n\r\n",
		fileLocation(t, script), sha256.Sum256([]byte(script)))
	plugin, _ := working(t, load(t, loader.Options{}, list), "acme/crlf")
	result, err := do(plugin, "identify")
	require.NoError(t, err)
	assert.Equal(t, []any{"--port", "8080"}, result.Status["args"])
}

func TestAPluginAlreadyInThePluginFolderIsKept(t *testing.T) {
	path := filepath.Join(defaults.DefaultRolloutPluginFolder, "baked", "in")
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(puppetScript(t)), 0o700)) //nolint:gosec // it is a program
	working(t, load(t, loader.Options{}, "- {name: baked/in, location: 'file://./"+path+"'}"), "baked/in")
}

func TestDownloads(t *testing.T) {
	script := puppetScript(t)
	var flakyRequests, goneRequests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/gone":
			goneRequests.Add(1)
			w.WriteHeader(http.StatusNotFound)
		case r.URL.Path == "/flaky" && flakyRequests.Add(1) < 3:
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/private" && r.Header.Get("Authorization") != "Bearer sesame":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = io.WriteString(w, script)
		}
	}))
	defer server.Close()
	list := fmt.Sprintf(`
- {name: web/flaky, location: "%[1]s/flaky", sha256: %[3]x}
- {name: web/private, location: "%[1]s/private", headersFrom: [{secretRef: {name: token}}]}
- {name: web/no-secret, location: "%[1]s/private", headersFrom: [{secretRef: {name: absent}}]}
- {name: web/altered, location: "%[1]s/altered", sha256: %[4]x}
- {name: web/gone, location: "%[2]s/gone?token=sesame"}
`, server.URL, strings.Replace(server.URL, "//", "//user:sesame@", 1), sha256.Sum256([]byte(script)), sha256.Sum256(nil))
	registry := load(t, loader.Options{Kube: clusterWith(map[string]string{"resourcePlugins": list}, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: defaults.Namespace(), Name: "token"},
		Data:       map[string][]byte{"Authorization": []byte("Bearer sesame\n")},
	})}, "")

	working(t, registry, "web/flaky")
	working(t, registry, "web/private")
	require.ErrorContains(t, refusal(t, registry, "web/no-secret"), `secrets "absent" not found`)
	require.ErrorContains(t, refusal(t, registry, "web/altered"), "failed its sha256 check")
	require.EqualError(t, refusal(t, registry, "web/gone"), `resource plugin "web/gone" could not be fetched from `+server.URL+
		`/gone: the server answered 404 Not Found; make it available, and the controller will try again`)
	assert.GreaterOrEqual(t, goneRequests.Load(), int32(3))
}

func TestSilentServersHoldUpNeitherEachOtherNorTheController(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	fetched := make(chan struct{})
	var waiting atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if waiting.Add(1) == 2 {
			<-fetched
			giveUp()
		}
		<-r.Context().Done()
	}))
	defer server.Close()
	list := fmt.Sprintf("- {name: slow/a, location: %[1]q}\n- {name: slow/b, location: %[1]q}\n", server.URL) + puppetEntry(t, "slow/not")
	registry := loader.Load(ctx, loader.Options{Kube: clusterWith(map[string]string{"resourcePlugins": list}), OnFetched: func() { close(fetched) }})
	defer registry.Close()

	assert.Equal(t, int32(2), waiting.Load())
	require.Eventually(t, func() bool {
		_, err := registry.Get("slow/a")
		return err != nil && strings.Contains(err.Error(), "could not be fetched from "+server.URL)
	}, patience, tick)
	working(t, registry, "slow/not")
}

func TestAFailedDownloadIsTriedAgainInTheBackground(t *testing.T) {
	script := puppetScript(t)
	var recovered atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !recovered.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(w, script)
	}))
	defer server.Close()
	fetched := make(chan struct{})
	registry := load(t, loader.Options{OnFetched: func() { close(fetched) }}, fmt.Sprintf("- {name: web/late, location: %q}", server.URL))
	_, err := registry.Get("web/late")
	require.ErrorContains(t, err, "503 Service Unavailable")

	recovered.Store(true)
	select {
	case <-fetched:
	case <-time.After(30 * time.Second):
		t.Fatal("the plugin was not fetched")
	}
	working(t, registry, "web/late")
}

func TestCredentialsReachNeitherAnErrorNorTheLog(t *testing.T) {
	const secret = "s3same"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/bad-redirect":
			w.Header().Set("Location", "/%zz?"+r.URL.RawQuery)
			w.WriteHeader(http.StatusFound)
		case "/hang-up":
			panic(http.ErrAbortHandler)
		case "/not-a-program":
			_, _ = io.WriteString(w, "<html>")
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	fill := strings.NewReplacer("HOST", server.Listener.Addr().String(), "SECRET", secret)
	entries := []string{
		`location: "http://user:SECRET@HOST/forbidden?token=SECRET#SECRET"`,
		`location: "http://SECRET@HOST/hang-up?token=SECRET"`,
		`location: "http://HOST/bad-redirect?token=SECRET"`,
		`location: "http://user:SECRET@HOST/not-a-program?token=SECRET"`,
		`location: "http://HOST/forbidden?user=a@b&token=SECRET"`,
		`location: "http://user:SECRET%@HOST/"`,
		`location: "http://user:SECRET?x@HOST/"`,
		`location: "http://user:SECRET/x@HOST/"`,
		`location: "user:SECRET@HOST/"`,
		`location http://user:SECRET@HOST/`,
		`location: "http://HOST/", headersFrom: SECRET`,
		`location: "http://HOST/", headersFrom: [{secretRef: {name: two-lines}}]`,
	}
	var list string
	for i, fields := range entries {
		list += fmt.Sprintf("- {name: secret/p%d, %s}\n", i, fill.Replace(fields))
	}
	registry := load(t, loader.Options{Kube: clusterWith(map[string]string{"resourcePlugins": list}, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: defaults.Namespace(), Name: "two-lines"},
		Data:       map[string][]byte{"X-Token": []byte(secret + "\n" + secret)},
	})}, "")

	for i, fields := range entries {
		err := refusal(t, registry, fmt.Sprintf("secret/p%d", i))
		assert.NotContains(t, err.Error(), "is unknown", fields)
		assert.NotContains(t, err.Error(), secret, fields)
	}
	requireLogged(t, log.WarnLevel, nil, server.URL+"/forbidden")
	for _, line := range logs.AllEntries() {
		assert.NotContains(t, line.Message, secret)
	}
}

func TestCredentialsFollowARedirectOnlyWithinTheOrigin(t *testing.T) {
	script := puppetScript(t)
	received := make(chan http.Header, 1)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received <- r.Header
		_, _ = io.WriteString(w, script)
	}))
	defer mirror.Close()
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case r.Header.Get("X-Token") != "sesame" || password != "sesame":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/latest":
			http.Redirect(w, r, "/v2?token=sesame", http.StatusFound)
		default:
			http.Redirect(w, r, mirror.URL, http.StatusFound)
		}
	}))
	defer origin.Close()
	list := fmt.Sprintf(`- {name: web/moved, location: "http://user:sesame@%s/latest", headersFrom: [{secretRef: {name: token}}]}`, origin.Listener.Addr())
	working(t, load(t, loader.Options{Kube: clusterWith(map[string]string{"resourcePlugins": list}, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: defaults.Namespace(), Name: "token"},
		Data:       map[string][]byte{"X-Token": []byte("sesame")},
	})}, ""), "web/moved")

	assert.ElementsMatch(t, []string{"User-Agent", "Accept-Encoding"}, slices.Collect(maps.Keys(<-received)))
}
