package dashboard

// The CLI's commands, most of which are upstream's, write without a precondition. So the dashboard adds one on the way out.

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"
)

// precondition is a kubeconfig for one Rollout, whose first write to it succeeds only on the version that was checked.
type precondition struct {
	genericclioptions.RESTClientGetter
	// ctx bounds the requests, since upstream's commands take no context.
	ctx             context.Context
	rollout         types.NamespacedName
	resourceVersion string
	// met is set once the write has gone through, and failed if the Rollout had changed.
	met, failed atomic.Bool
}

func (p *precondition) ToRESTConfig() (*rest.Config, error) {
	config, err := p.RESTClientGetter.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.WrapTransport = transport.Wrappers(config.WrapTransport, func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) { return p.send(next, request.Clone(p.ctx)) })
	})
	return config, nil
}

// ToRawKubeConfigLoader is where a command looks for its namespace.
func (p *precondition) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return inNamespace{p.RESTClientGetter.ToRawKubeConfigLoader(), p.rollout.Namespace}
}

// loader is another name for ClientConfig, which has a method of its own name.
type loader = clientcmd.ClientConfig

type inNamespace struct {
	loader
	namespace string
}

func (c inNamespace) Namespace() (string, bool, error) { return c.namespace, true, nil }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (p *precondition) send(next http.RoundTripper, request *http.Request) (*http.Response, error) {
	if p.met.Load() || !p.writesRollout(request) {
		return next.RoundTrip(request)
	}
	body, err := io.ReadAll(request.Body)
	if request.Body.Close(); err != nil {
		return nil, err
	}
	if body, err = withResourceVersion(body, request.Header.Get("Content-Type"), p.resourceVersion); err != nil {
		return nil, err
	}
	request.Body, request.ContentLength, request.GetBody = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	response, err := next.RoundTrip(request)
	if err == nil {
		p.met.Store(response.StatusCode == http.StatusOK)
		p.failed.Store(response.StatusCode == http.StatusConflict)
	}
	return response, err
}

func (p *precondition) writesRollout(request *http.Request) bool {
	path := "/" + v1alpha1.SchemeGroupVersion.String() + "/namespaces/" + p.rollout.Namespace + "/rollouts/" + p.rollout.Name
	isWrite := request.Method == http.MethodPatch || request.Method == http.MethodPut
	return isWrite && (strings.HasSuffix(request.URL.Path, path) || strings.HasSuffix(request.URL.Path, path+"/status"))
}

// withResourceVersion takes a JSON patch, a merge patch or a whole object.
func withResourceVersion(body []byte, contentType, version string) ([]byte, error) {
	quoted, _ := json.Marshal(version) // A string can always be encoded.
	if contentType == string(types.JSONPatchType) {
		var operations []json.RawMessage
		if err := json.Unmarshal(body, &operations); err != nil {
			return nil, err
		}
		return json.Marshal(append(operations, json.RawMessage(`{"op":"replace","path":"/metadata/resourceVersion","value":`+string(quoted)+`}`)))
	}
	return jsonpatch.MergeMergePatches(body, []byte(`{"metadata":{"resourceVersion":`+string(quoted)+`}}`))
}
