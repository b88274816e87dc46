package loader

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync/atomic"

	log "github.com/sirupsen/logrus"
)

const (
	logField     = "plugin"
	maxLineBytes = 16 << 10
)

// statedLevel finds the level in a line of logrus, slog, zap or hclog, as text or JSON.
var statedLevel = regexp.MustCompile(`\blevel"?[=:]"?(\w+)`)

// output joins what a plugin process prints to the controller's log.
type output struct {
	logger    *log.Entry
	firstLine atomic.Pointer[string]
}

func newOutput(plugin string) *output {
	return &output{logger: log.WithField(logField, plugin)}
}

func (o *output) newStream() io.Writer { return &lineWriter{emit: o.log} }

func (o *output) log(line string) {
	if line = strings.TrimSpace(line); line != "" {
		o.firstLine.CompareAndSwap(nil, &line)
		o.logger.Log(levelOf(line), line)
	}
}

// quoteFirstLine is for the error of a process that would not start.
func (o *output) quoteFirstLine() string {
	if line := o.firstLine.Load(); line != nil {
		return fmt.Sprintf(" (it printed %.200q)", *line)
	}
	return ""
}

func levelOf(line string) log.Level {
	if match := statedLevel.FindStringSubmatch(line); match != nil {
		if level, err := log.ParseLevel(match[1]); err == nil {
			return max(level, log.ErrorLevel) // logging at panic level would panic
		}
	}
	if strings.Contains(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
		return log.ErrorLevel
	}
	return log.InfoLevel
}

// lineWriter cuts one stream into lines.
type lineWriter struct {
	emit    func(line string)
	pending []byte
}

func (w *lineWriter) Write(chunk []byte) (int, error) {
	for part := range bytes.Lines(chunk) {
		w.pending = append(w.pending, part...)
		if part[len(part)-1] == '\n' || len(w.pending) >= maxLineBytes {
			w.emit(string(w.pending))
			w.pending = w.pending[:0]
		}
	}
	return len(chunk), nil
}
