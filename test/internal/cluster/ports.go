package cluster

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// reservations has a UDP socket on each port that has been handed out, until this program ends. A TCP port is free
// until its child has bound it and whenever that restarts, so no test of this or another program may go by that alone.
var reservations sync.Map

// FreePort returns a loopback TCP port that nothing listens on, and that no other call is given. It lies below the
// range that the kernel hands to outgoing connections, which could otherwise take it before the child binds it.
func FreePort() (int, error) {
	for range 100 {
		if port := 10000 + rand.IntN(22000); reserve(port) {
			return port, nil
		}
	}
	return 0, errors.New("found no free port on loopback")
}

func reserve(port int) bool {
	reservation, err := net.ListenPacket("udp", loopback(port))
	if err != nil {
		return false
	}
	reservations.Store(port, reservation)
	listener, err := net.Listen("tcp", loopback(port))
	return err == nil && listener.Close() == nil
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
