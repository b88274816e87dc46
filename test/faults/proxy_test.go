package faults_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"regexp"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// proxy stands between one controller and the API server. A request for a run's namespace meets that run's fault.
type proxy struct {
	url       string
	apiServer http.RoundTripper
	// refusesLeases makes its controller lose the election.
	refusesLeases atomic.Bool
}

// leaseHolder is the proxy through which a lease was last written.
var leaseHolder atomic.Pointer[proxy]

var namespacedPath = regexp.MustCompile(`/namespaces/([^/]+)/(([^/]+).*)$`)

func startProxy() (*proxy, error) {
	target, err := url.Parse(controlPlane.Config.Host)
	if err != nil {
		return nil, err
	}
	// It has no credentials, so the controller's own rights apply.
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(controlPlane.Config))
	if err != nil {
		return nil, err
	}
	p, silent := &proxy{apiServer: transport}, log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite:       func(request *httputil.ProxyRequest) { request.SetURL(target) },
		Transport:     p,
		FlushInterval: -1,
		ErrorLog:      silent,
		ErrorHandler:  func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	server.Config.ErrorLog, server.EnableHTTP2 = silent, true
	server.TLS = &tls.Config{Certificates: []tls.Certificate{controlPlane.Certificate}}
	server.StartTLS()
	p.url = server.URL
	return p, nil
}

// RoundTrip returns an error to break the connection without a reply.
func (p *proxy) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Get("watch") == "true" {
		return p.watch(request)
	}
	match := namespacedPath.FindStringSubmatch(request.URL.Path)
	if match == nil {
		return p.apiServer.RoundTrip(request)
	}
	namespace, object, resource := match[1], match[2], match[3]
	if resource == "leases" {
		return p.lease(request)
	}
	l, isRun := links.Load(namespace)
	if !isRun || resource == "events" {
		return p.apiServer.RoundTrip(request)
	}
	call := call{
		method: request.Method, object: object, through: p,
		isWrite: request.Method != http.MethodGet && !request.URL.Query().Has("dryRun"),
	}
	return l.(*link).carry(call, func() (*http.Response, error) {
		// A request that has been sent is carried out even if its sender dies.
		return p.apiServer.RoundTrip(request.WithContext(context.WithoutCancel(request.Context())))
	})
}

func (p *proxy) lease(request *http.Request) (*http.Response, error) {
	if p.refusesLeases.Load() {
		return refusal(http.StatusInternalServerError), nil
	}
	response, err := p.apiServer.RoundTrip(request)
	if request.Method != http.MethodGet && succeeded(response) {
		leaseHolder.Store(p)
	}
	return response, err
}

func (p *proxy) watch(request *http.Request) (*http.Response, error) {
	// A watch that resumed from a late event would replay the events of other runs.
	query := request.URL.Query()
	query.Del("timeoutSeconds")
	query.Del("timeout")
	request.URL.RawQuery = query.Encode()
	request.Header.Del("Accept-Encoding")
	response, err := p.apiServer.RoundTrip(request)
	if succeeded(response) {
		response.Body = delayEvents(response, path.Base(request.URL.Path))
	}
	return response, err
}

func succeeded(response *http.Response) bool {
	return response != nil && response.StatusCode < http.StatusMultipleChoices
}

var reasons = map[int]metav1.StatusReason{
	http.StatusConflict:            metav1.StatusReasonConflict,
	http.StatusTooManyRequests:     metav1.StatusReasonTooManyRequests,
	http.StatusInternalServerError: metav1.StatusReasonInternalError,
	http.StatusServiceUnavailable:  metav1.StatusReasonServiceUnavailable,
}

// refusal has no Retry-After, with which client-go would hide it from the controller.
func refusal(code int) *http.Response {
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "application/json")
	reply.WriteHeader(code)
	_ = json.NewEncoder(reply).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reasons[code], Message: "injected fault",
	})
	return reply.Result()
}
