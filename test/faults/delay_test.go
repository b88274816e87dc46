package faults_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// lag is longer than it takes to replace a pod.
const lag = 1500 * time.Millisecond

type lateEvent struct {
	frame []byte
	due   time.Time
}

// delayEvents holds back a watch's events for the runs in which its resource lags. Each run's stay in order.
func delayEvents(response *http.Response, resource string) io.ReadCloser {
	source, nextFrame := response.Body, jsonFrame
	if strings.Contains(response.Header.Get("Content-Type"), "protobuf") {
		nextFrame = protobufFrame
	}
	// A pipe never interleaves two writes.
	reader, writer := io.Pipe()
	late := make(chan lateEvent, 1<<12)
	var delivering sync.WaitGroup
	delivering.Go(func() {
		for event := range late {
			time.Sleep(time.Until(event.due))
			_, _ = writer.Write(event.frame) // The watch ends with its request's context.
		}
	})
	go func() {
		defer source.Close()
		for stream := bufio.NewReader(source); ; {
			frame, err := nextFrame(stream)
			switch {
			case err != nil:
				close(late)
				delivering.Wait()
				writer.CloseWithError(err)
				return
			case isLate(frame, resource):
				late <- lateEvent{frame, time.Now().Add(lag)}
			default:
				_, _ = writer.Write(frame)
			}
		}
	}()
	return reader
}

// isLate finds an event's run without decoding it: a run's objects, its nodes included, hold its namespace's name.
func isLate(frame []byte, resource string) bool {
	for namespace, value := range links.Range {
		if l := value.(*link); bytes.Contains(frame, []byte(namespace.(string))) {
			l.watched.Store(resource, true)
			return l.lagging == resource
		}
	}
	return false
}

func jsonFrame(stream *bufio.Reader) ([]byte, error) { return stream.ReadBytes('\n') }

func protobufFrame(stream *bufio.Reader) ([]byte, error) {
	length, err := stream.Peek(4)
	if err != nil {
		return nil, err
	}
	frame := make([]byte, len(length)+int(binary.BigEndian.Uint32(length)))
	_, err = io.ReadFull(stream, frame)
	return frame, err
}
