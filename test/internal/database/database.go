// Package database simulates a replicated database in a namespace's pods. Each member listens on its pod's loopback
// address and has a role and a lag. All that happens to the members is recorded, and tests judge by that.
//
// A member is named after its slot and its image's tag, as in "db-1:v2". Where a method asks who, it takes such a name,
// or a slot alone, and "*" stands for any text: "db-1", "*:v2", "*".
package database

import (
	"crypto/tls"
	"errors"
	"net"
	"path"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
)

// The ports on which every member listens.
const (
	HTTPPort = 7801 + iota
	TextPort
	HTTPSPort
	TextTLSPort
	// UndeclaredPort serves HTTP too, but Declare leaves it out.
	UndeclaredPort
)

// Declare makes a pod a member, by giving it the ports http, text, https and text-tls.
func Declare(pod *corev1.PodSpec) {
	pod.Containers[0].Ports = []corev1.ContainerPort{
		{Name: "http", ContainerPort: HTTPPort}, {Name: "text", ContainerPort: TextPort},
		{Name: "https", ContainerPort: HTTPSPort}, {Name: "text-tls", ContainerPort: TextTLSPort},
	}
}

// Database is a kubelet.Program. The first member to start leads. When the last leader stops, the member with the
// lowest name takes over.
type Database struct {
	mutex   sync.Mutex
	members map[types.UID]*member
	rules   []*rule
	events  []Event
	tls     *tls.Config
	closed  bool
	err     error
}

type member struct {
	name, pod, address string
	leads              bool
	// hangUp closes the member's ports. It is nil while they are closed.
	hangUp func()
}

func matches(who, name string) bool {
	if !strings.Contains(who, ":") {
		who += ":*"
	}
	matched, _ := path.Match(who, name) // A malformed pattern matches no one.
	return matched
}

// New returns a database that has no member yet.
func New() *Database { return &Database{members: map[types.UID]*member{}} }

// Start adds a member, if the pod has the database's ports.
func (d *Database) Start(pod *corev1.Pod, address string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	container := pod.Spec.Containers[0]
	if d.closed || !slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.ContainerPort == HTTPPort }) {
		return
	}
	m := &member{name: guarantee.Slot(pod) + ":" + container.Image[strings.LastIndex(container.Image, ":")+1:], pod: pod.Name, address: address}
	m.leads = len(d.members) == 0
	d.members[pod.UID] = m
	d.connect(m)
}

// Stop removes a member.
func (d *Database) Stop(pod types.UID) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	m := d.members[pod]
	if m == nil {
		return
	}
	delete(d.members, pod)
	m.disconnect()
	d.record(m, Event{What: Stopped})
	if others := d.find("*"); m.leads && len(others) > 0 && !slices.ContainsFunc(others, func(other *member) bool { return other.leads }) {
		others[0].leads = true
		d.record(others[0], Event{What: FailedOver})
	}
}

// Close stops listening, and returns what has gone wrong with the simulation itself.
func (d *Database) Close() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.closed = true
	for _, m := range d.members {
		m.disconnect()
	}
	clear(d.members)
	return d.err
}

// find returns running members, by name.
func (d *Database) find(who string) (found []*member) {
	for _, m := range d.members {
		if matches(who, m.name) {
			found = append(found, m)
		}
	}
	slices.SortFunc(found, func(a, b *member) int { return strings.Compare(a.name, b.name) })
	return found
}

// SetLeaders makes exactly these running members lead, as an election would.
func (d *Database) SetLeaders(who ...string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, m := range d.members {
		m.leads = slices.ContainsFunc(who, func(pattern string) bool { return matches(pattern, m.name) })
	}
}

// Leaders names the members that lead.
func (d *Database) Leaders() (names []string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, m := range d.find("*") {
		if m.leads {
			names = append(names, m.name)
		}
	}
	return names
}

// switchOver passes the role to the follower that has the candidate as its pod's name, its address or its id.
func (d *Database) switchOver(from *member, candidate string) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, to := range d.members {
		if from.leads && to != from && slices.Contains([]string{to.pod, to.address, to.id()}, candidate) {
			from.leads, to.leads = false, true
			d.record(to, Event{What: TookOver})
			return true
		}
	}
	return false
}

// id has more digits than a float can hold, as etcd's do.
func (m *member) id() string {
	id := "9007199"
	for part := range strings.SplitSeq(m.address, ".") {
		id += strings.Repeat("0", 3-len(part)) + part
	}
	return id
}

// connect opens the member's ports, or closes them if a rule has cut it off.
func (d *Database) connect(m *member) {
	if d.ruleFor(m, func(r *rule) bool { return r.cutOff }) != nil {
		m.disconnect()
		return
	}
	if m.hangUp != nil {
		return
	}
	server := d.httpServer(m)
	var listeners []net.Listener
	m.hangUp = func() {
		server.Close()
		for _, listener := range listeners {
			listener.Close()
		}
	}
	for port := HTTPPort; port <= UndeclaredPort; port++ {
		listener, err := d.listen(m, port)
		if err != nil {
			d.err = errors.Join(d.err, err)
			return
		}
		if listeners = append(listeners, listener); port == TextPort || port == TextTLSPort {
			go d.serveText(m, listener, port)
		} else {
			go func() { _ = server.Serve(listener) }() // It ends when the member hangs up.
		}
	}
}

func (d *Database) listen(m *member, port int) (net.Listener, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(m.address), Port: port})
	switch {
	case err != nil:
		return nil, err
	case port == HTTPSPort || port == TextTLSPort:
		return tls.NewListener(listener, &tls.Config{GetConfigForClient: d.tlsConfig}), nil
	}
	return listener, nil
}

func (m *member) disconnect() {
	if m.hangUp != nil {
		m.hangUp()
		m.hangUp = nil
	}
}
