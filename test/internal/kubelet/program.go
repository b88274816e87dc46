package kubelet

// Most pods get a made-up address, which nothing may call. A pod that is to be called gets one on loopback instead,
// where a Program of the test's listens. An EndpointSlice cannot hold such an address, so no Service leads to that pod.

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Made-up addresses are multicast ones, to which the kernel opens no TCP connection. So no packet is sent even if a
// Rollout with an application block is tried on such pods.
var firstMadeUpAddress = netip.MustParseAddr("239.128.0.0")

// Program stands for the containers of a namespace's pods. Its methods must not wait.
type Program interface {
	// Start is called before the pod's status shows the address.
	Start(pod *corev1.Pod, address string)
	// Stop is called once, when the pod begins to terminate, fails or is gone.
	Stop(pod types.UID)
}

// Run gives every later pod of the namespace a loopback address of its own, and runs the program in it.
func (k *Kubelet) Run(namespace string, program Program) (err error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.loopback == nil {
		if k.loopback, err = reserveLoopback(); err != nil {
			return err
		}
	}
	k.programs[namespace] = program
	return nil
}

func (k *Kubelet) nextAddress(box *sandbox) netip.Addr {
	last := &k.lastIP
	if box.program != nil {
		last = &k.loopback.last
	}
	*last = last.Next()
	return *last
}

func (box *sandbox) stopProgram(pod types.UID) {
	if box != nil && box.program != nil {
		box.program.Stop(pod)
		box.program = nil
	}
}

// loopbackRange is 127.x.0.0/16. A listener on its first address keeps other test processes from choosing the same x.
type loopbackRange struct {
	reservation net.Listener
	last        netip.Addr
}

const reservationPort = 7800

func reserveLoopback() (*loopbackRange, error) {
	// The machine's own services use the lowest addresses.
	const lowest, count = 16, 224
	var err error
	for _, offset := range rand.Perm(count) {
		first := netip.AddrFrom4([4]byte{127, byte(lowest + offset), 0, 1})
		var reservation net.Listener
		if reservation, err = net.Listen("tcp", netip.AddrPortFrom(first, reservationPort).String()); err == nil {
			return &loopbackRange{reservation, first}, nil
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	return nil, fmt.Errorf("reserving loopback addresses for pods: %w", err)
}

func (r *loopbackRange) release() {
	if r != nil {
		r.reservation.Close()
	}
}
