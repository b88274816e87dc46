package appcall

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

func buildRequest(address string, call *pluginapi.HTTPCall, connection *pluginapi.Connection, lookup application.Lookup) (*http.Request, error) {
	path, pathErr := application.ExpandPath(cmp.Or(call.Path, "/"), lookup)
	body, bodyErr := bodyOf(call, lookup)
	if err := cmp.Or(pathErr, bodyErr); err != nil {
		return nil, err
	}
	request, err := http.NewRequest(methodOf(call), "http://"+address+path, bytes.NewReader(body))
	if err != nil {
		// The error would show the path, which may have a credential in it.
		return nil, errors.New("the path is not valid once its templates are filled in")
	}
	request.Close = true
	request.Header.Set("User-Agent", "argo-rollouts")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if auth := connection.BasicAuth; auth != nil {
		username, usernameErr := application.Expand(auth.Username, lookup)
		password, passwordErr := application.Expand(auth.Password, lookup)
		if err := cmp.Or(usernameErr, passwordErr); err != nil {
			return nil, err
		}
		request.SetBasicAuth(username, password)
	}
	for _, headers := range []map[string]string{connection.Headers, call.Headers} {
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			value, err := application.Expand(headers[name], lookup)
			if err != nil {
				return nil, err
			}
			if !httpguts.ValidHeaderFieldValue(value) {
				return nil, fmt.Errorf("header %s would have a line break or a control character in it", name)
			}
			request.Header.Set(name, value)
		}
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

func bodyOf(call *pluginapi.HTTPCall, lookup application.Lookup) ([]byte, error) {
	if call.JSON == nil {
		return nil, nil
	}
	filled, err := application.ExpandJSON(map[string]any(call.JSON), lookup)
	if err != nil {
		return nil, err
	}
	return json.Marshal(filled)
}

func methodOf(call *pluginapi.HTTPCall) string {
	if call.JSON != nil {
		return cmp.Or(call.Method, http.MethodPost)
	}
	return cmp.Or(call.Method, http.MethodGet)
}
