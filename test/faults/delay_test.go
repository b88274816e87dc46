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

// event is a frame of a watch. Its link is nil unless it is about a run.
type event struct {
	frame   []byte
	arrived time.Time
	link    *link
}

// delayEvents holds back a watch's events for the runs in which its resource lags. Each run's stay in order.
func delayEvents(response *http.Response, resource string) io.ReadCloser {
	source, nextFrame := response.Body, jsonFrame
	if strings.Contains(response.Header.Get("Content-Type"), "protobuf") {
		nextFrame = protobufFrame
	}
	// A pipe never interleaves two writes.
	reader, writer := io.Pipe()
	deliver := func(e event) {
		if e.link != nil {
			e.link.noteDelay(resource, time.Since(e.arrived))
		}
		_, _ = writer.Write(e.frame) // The watch ends with its request's context.
	}
	late := make(chan event, 1<<12)
	var delivering sync.WaitGroup
	delivering.Go(func() {
		for e := range late {
			time.Sleep(lag - time.Since(e.arrived))
			deliver(e)
		}
	})
	go func() {
		defer source.Close()
		for stream := bufio.NewReader(source); ; {
			frame, err := nextFrame(stream)
			switch e := (event{frame, time.Now(), linkOf(frame)}); {
			case err != nil:
				close(late)
				delivering.Wait()
				writer.CloseWithError(err)
				return
			case e.link != nil && e.link.lagging == resource:
				late <- e
			default:
				deliver(e)
			}
		}
	}()
	return reader
}

// linkOf finds an event's run without decoding it: a run's objects, its nodes included, hold its namespace's name.
func linkOf(frame []byte) *link {
	for namespace, value := range links.Range {
		if bytes.Contains(frame, []byte(namespace.(string))) {
			return value.(*link)
		}
	}
	return nil
}

func (l *link) noteDelay(resource string, delay time.Duration) {
	for {
		least, known := l.watched.LoadOrStore(resource, delay)
		if !known || least.(time.Duration) <= delay || l.watched.CompareAndSwap(resource, least, delay) {
			return
		}
	}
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
