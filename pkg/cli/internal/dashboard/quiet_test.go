package dashboard

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
)

func TestAWatchThatEndsWithItsPageLogsNothing(t *testing.T) {
	var log strings.Builder
	page, leave := context.WithCancel(klog.NewContext(t.Context(), textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(&log)))))
	err := whileReachable(page, func(context.Context) error { return nil }, func(ctx context.Context) error {
		utilruntime.HandleErrorWithContext(ctx, errors.New("refused"), "Failed to watch")
		leave()
		utilruntime.HandleErrorWithContext(ctx, ctx.Err(), "Failed to watch")
		return ctx.Err()
	})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Contains(t, log.String(), "refused")
	assert.NotContains(t, log.String(), "canceled")
}
