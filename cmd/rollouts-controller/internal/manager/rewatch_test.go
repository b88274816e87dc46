package manager

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheAlarmRingsOnlyForARolloutWatchThatEndedEarly(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	var rings int
	client := http.Client{Transport: &rewatchAlarm{next: server.Client().Transport, ring: func() { rings++ }}}

	for _, step := range []struct {
		path  string
		rings int
	}{
		{"/rollouts?watch=true&timeoutSeconds=0", 0},
		{"/rollouts?watch=true&timeoutSeconds=600", 0},
		{"/experiments?watch=true&timeoutSeconds=600", 0},
		{"/rollouts?timeoutSeconds=600", 0},
		{"/rollouts?watch=true&timeoutSeconds=600", 1},
	} {
		response, err := client.Get(server.URL + step.path)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, step.rings, rings, step.path)
	}
}
