package appcall

// This file is the only one that opens a connection. It uses no http.Client, so there is no proxy, redirect or
// reused connection to rule out, and nothing that logs a stray reply.

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"
)

const (
	longestReply = 1 << 20
	// silence ends a tcp reply that has begun.
	silence = 250 * time.Millisecond
)

var errReplyTooLong = errors.New("its reply is over the limit of 1 MiB")

// endpoint is a declared port of a pod.
type endpoint struct {
	address string
	port    int32
	tls     *tls.Config
	// timeout is for the whole exchange.
	timeout time.Duration
}

// converse runs talk on a new connection, which is closed when the time is up.
func (e endpoint) converse(ctx context.Context, talk func(net.Conn, *io.LimitedReader) (reply, error)) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	plain, err := new(net.Dialer).DialContext(ctx, "tcp", e.address)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return reply{}, fmt.Errorf("it refused the connection to port %d: see that it listens on the pod's address, and that NetworkPolicies let the controller in", e.port)
	} else if err != nil {
		return reply{}, fmt.Errorf("it cannot be reached on port %d: see that NetworkPolicies let the controller in", e.port)
	}
	context.AfterFunc(ctx, func() { _ = plain.Close() })
	connection := plain
	if e.tls != nil {
		secured := tls.Client(plain, e.tls)
		if err := secured.HandshakeContext(ctx); err != nil {
			return reply{}, e.describeHandshake(err)
		}
		connection = secured
	}
	limited := &io.LimitedReader{R: connection, N: longestReply + 1}
	answer, err := talk(connection, limited)
	switch {
	case limited.N == 0:
		return reply{}, errReplyTooLong
	case err != nil && ctx.Err() != nil:
		return reply{}, fmt.Errorf("it gave no complete reply on port %d within %s: see that it is running, and that NetworkPolicies let the controller in", e.port, e.timeout)
	case err != nil:
		return reply{}, fmt.Errorf("it gave no reply that can be read on port %d: see that the protocol and connection.tls are right", e.port)
	}
	return answer, nil
}

func (e endpoint) describeHandshake(err error) error {
	switch {
	case errors.As(err, new(x509.HostnameError)):
		return errors.New("its TLS certificate is for another name: set connection.tls.serverName")
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return errors.New("its TLS certificate is from an authority that is not trusted: put that in the Secret's ca.crt")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("its TLS certificate has expired or is not valid")
	}
	return fmt.Errorf("the TLS handshake on port %d failed", e.port)
}

func (e endpoint) exchangeHTTP(ctx context.Context, request *http.Request) (reply, error) {
	return e.converse(ctx, func(connection net.Conn, replies *io.LimitedReader) (reply, error) {
		if err := request.Write(connection); err != nil {
			return reply{}, err
		}
		response, err := http.ReadResponse(bufio.NewReader(replies), request)
		if err != nil {
			return reply{}, err
		}
		body, err := io.ReadAll(response.Body)
		return reply{response.StatusCode, body}, errors.Join(err, response.Body.Close())
	})
}

// exchangeText only connects, unless a reply is expected.
func (e endpoint) exchangeText(ctx context.Context, text string, expectsReply bool) (reply, error) {
	return e.converse(ctx, func(connection net.Conn, replies *io.LimitedReader) (answer reply, err error) {
		if _, err := io.WriteString(connection, text); err != nil || !expectsReply {
			return reply{}, err
		}
		for chunk := make([]byte, 4096); err == nil; {
			var n int
			n, err = replies.Read(chunk)
			answer.body = append(answer.body, chunk[:n]...)
			_ = connection.SetReadDeadline(time.Now().Add(silence))
		}
		// A program that closes with some of our text unread resets the connection.
		hasEnded := errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, syscall.ECONNRESET)
		if hasEnded && len(answer.body) > 0 {
			return answer, nil
		}
		return reply{}, err
	})
}
