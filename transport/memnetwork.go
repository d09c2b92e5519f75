package transport

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport/internal/stream"
)

// MemNetwork stands in for NATS and TLS within one process, for tests of a
// network that loses, repeats and delays. All above the packets is as ever.
type MemNetwork struct {
	// Carry is given every packet, and must not block. Deliver may be called
	// any number of times, later: it reaches whoever listens then.
	Carry func(host model.HostName, toMaster bool, deliver func())

	server  atomic.Pointer[Server]
	clients sync.Map // of *Client, by claim
}

// Listen returns a server that takes the place of any other.
func (n *MemNetwork) Listen(epoch model.Epoch, admitted []model.Credential) *Server {
	s := newServer(epoch, admitted)
	s.carrier = memServer{n}
	n.server.Store(s)
	return s
}

// Connect returns a client that takes the place of any other of that identity.
func (n *MemNetwork) Connect(id Identity) *Client {
	c := newClient(id)
	c.carrier = memClient{n, id}
	n.clients.Store(id.claim(), c)
	return c
}

type memServer struct{ *MemNetwork }

func (memServer) close() {}

func (n memServer) sender(id Identity, _ service) func(stream.Packet) {
	return func(packet stream.Packet) {
		data := packet.Marshal()
		n.Carry(id.Host, false, func() {
			if c, ok := n.clients.Load(id.claim()); ok {
				c.(*Client).receive(data)
			}
		})
	}
}

type memClient struct {
	*MemNetwork
	id Identity
}

func (memClient) await(context.Context, bool) error { return nil }
func (memClient) close()                            {}

func (n memClient) send(_ service, packet stream.Packet) {
	data := packet.Marshal()
	n.Carry(n.id.Host, true, func() {
		if s := n.server.Load(); s != nil {
			s.receive(n.id.claim(), data)
		}
	})
}
