package dashboard

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const actionPath = "/rollouts/api/rollout/default/db/action"

// ask calls the handler directly. Its cluster has no client, so a request that got as far as the cluster would panic.
func ask(o Options, method, host, path, body string, headers map[string]string) *httptest.ResponseRecorder {
	o.Address, o.RootPath = cmp.Or(o.Address, "127.0.0.1"), cmp.Or(o.RootPath, "rollouts")
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Host = host
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response := httptest.NewRecorder()
	o.handler(&Cluster{Context: `"><b>`}).ServeHTTP(response, request)
	return response
}

func TestHostNames(t *testing.T) {
	everywhere, proxied := Options{Address: "0.0.0.0"}, Options{AllowedHosts: []string{"Rollouts.example"}}
	for _, c := range []struct {
		options Options
		host    string
		code    int
	}{
		{Options{}, "127.0.0.1:3100", 200}, {Options{}, "LOCALHOST:8080", 200}, {Options{}, "[::1]:3100", 200},
		{Options{}, "other.example:3100", 403}, {Options{}, "localhost.other.example", 403}, {Options{}, "127.0.0.1.other.example", 403},
		{Options{}, "192.0.2.1:3100", 403}, {Options{}, "", 403},
		{everywhere, "192.0.2.1:3100", 200}, {everywhere, "other.example", 403},
		{proxied, "rollouts.example", 200}, {proxied, "a.rollouts.example", 403},
	} {
		assert.Equal(t, c.code, ask(c.options, "GET", c.host, "/rollouts/", "", nil).Code, "%+v", c)
	}
}

func TestOtherOrigins(t *testing.T) {
	for name, headers := range map[string]map[string]string{
		"another site":       {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "empty"},
		"another port":       {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "empty"},
		"a frame":            {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
		"an older browser":   {"Origin": "http://localhost:8080"},
		"a page from a file": {"Origin": "null"},
	} {
		headers["Content-Type"] = "application/json"
		assert.Equal(t, 403, ask(Options{}, "POST", "localhost:3100", actionPath, `{"action":"abort"}`, headers).Code, name)
		assert.Equal(t, 403, ask(Options{}, "GET", "localhost:3100", "/rollouts/api/rollouts", "", headers).Code, name)
	}
	link := map[string]string{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
	assert.Equal(t, 200, ask(Options{}, "GET", "localhost:3100", "/rollouts/rollout/default/db", "", link).Code)
	assert.Equal(t, 403, ask(Options{}, "POST", "localhost:3100", actionPath, "", link).Code)
	assert.Equal(t, 200, ask(Options{}, "GET", "localhost:3100", "/rollouts/", "", map[string]string{"Origin": "http://localhost:3100"}).Code)
}

func TestRequestsThatReachNoCluster(t *testing.T) {
	for _, c := range []struct {
		options                 Options
		contentType, body, want string
	}{
		{Options{ReadOnly: true}, "application/json", `{"action":"abort"}`, "read-only"},
		{Options{}, "text/plain", `{"action":"abort"}`, "not application/json"},
		{Options{}, "application/json", `{"action":`, "cannot be read"},
		{Options{}, "application/json", `{"acton":"abort"}`, "unknown field"},
		{Options{}, "application/json", `{"image":"` + strings.Repeat("x", longestRequest) + `"}`, "too large"},
	} {
		response := ask(c.options, "POST", "localhost", actionPath, c.body, map[string]string{"Content-Type": c.contentType})
		assert.GreaterOrEqual(t, response.Code, 400)
		assert.Contains(t, response.Body.String(), c.want)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, ask(Options{}, "GET", "localhost", actionPath, "", nil).Code)
}

func TestRootPath(t *testing.T) {
	for flag, root := range map[string]string{"rollouts": "/rollouts/", "/": "/", "/a/b/": "/a/b/"} {
		o := Options{RootPath: flag}
		served := ask(o, "GET", "localhost", root+"rollout/default/db", "", nil)
		assert.Contains(t, served.Body.String(), `<base href="`+root+`">`)
		assert.NotContains(t, served.Body.String(), "<b>")
		assert.Equal(t, contentPolicy, served.Header().Get("Content-Security-Policy"))
		assert.Contains(t, ask(o, "GET", "localhost", root+"assets/app.js", "", nil).Header().Get("Content-Type"), "javascript")
		if root != "/" {
			assert.Equal(t, root, ask(o, "GET", "localhost", "/", "", nil).Header().Get("Location"))
			assert.Equal(t, root, ask(o, "GET", "localhost", strings.TrimSuffix(root, "/"), "", nil).Header().Get("Location"))
		}
	}
}

func TestBadFlags(t *testing.T) {
	for want, o := range map[string]Options{
		"--root-path":  {RootPath: "a {b}"},
		"--allow-host": {AllowedHosts: []string{"https://rollouts.example"}},
		"--port":       {Port: 70000},
	} {
		o.Address = "127.0.0.1"
		assert.ErrorContains(t, Serve(t.Context(), o, &Cluster{}, io.Discard), want)
	}
}
