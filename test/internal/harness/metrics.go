package harness

import (
	"errors"
	"io"
	"net/http"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
)

// Metrics scrapes the controller and returns every sample.
func (h *H) Metrics() model.Vector {
	h.T.Helper()
	request, err := http.NewRequestWithContext(h.Ctx, http.MethodGet, h.Controller.MetricsURL, nil)
	require.NoError(h.T, err)
	request.Header.Set("Accept", string(expfmt.NewFormat(expfmt.TypeProtoDelim)))
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	require.NoError(h.T, err)
	defer response.Body.Close()
	require.Equal(h.T, http.StatusOK, response.StatusCode)

	decoder := expfmt.SampleDecoder{Dec: expfmt.NewDecoder(response.Body, expfmt.ResponseFormat(response.Header)), Opts: &expfmt.DecodeOptions{}}
	var samples model.Vector
	for {
		var family model.Vector
		err := decoder.Decode(&family)
		if errors.Is(err, io.EOF) {
			return samples
		}
		require.NoError(h.T, err)
		samples = append(samples, family...)
	}
}
