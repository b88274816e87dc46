package dashboard

import (
	"context"

	"k8s.io/klog/v2"
)

// quietOnceDone stops client-go's log when the context ends. It reports each watch and request that is then cut short
// as an error, though a page that goes is none.
func quietOnceDone(ctx context.Context) context.Context {
	logger := klog.FromContext(ctx)
	return klog.NewContext(ctx, logger.WithSink(sinkUntil{logger.GetSink(), ctx.Err}))
}

// sinkUntil logs until ended returns an error.
type sinkUntil struct {
	klog.LogSink
	ended func() error
}

func (s sinkUntil) Enabled(level int) bool { return s.ended() == nil && s.LogSink.Enabled(level) }

func (s sinkUntil) Error(err error, message string, pairs ...any) {
	if s.ended() == nil {
		s.LogSink.Error(err, message, pairs...)
	}
}

func (s sinkUntil) WithName(name string) klog.LogSink {
	return sinkUntil{s.LogSink.WithName(name), s.ended}
}

func (s sinkUntil) WithValues(pairs ...any) klog.LogSink {
	return sinkUntil{s.LogSink.WithValues(pairs...), s.ended}
}
