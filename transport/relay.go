package transport

import (
	"net"
	"sync"

	"github.com/scoria-sched/scoria/transport/internal/stream"
)

// Relay is a byte stream from a host.
type Relay struct {
	net.Conn
	From Identity
}

// Abort ends the stream at once, and drops what it has yet to deliver.
func (r *Relay) Abort(reason string) { r.Conn.(*stream.Conn).Abort(reason) }

// Relays returns a listener for the streams that agents open with Client.Dial.
// Its connections are of type *Relay.
func (s *Server) Relays() net.Listener {
	closed := make(chan struct{})
	return &relayListener{server: s, closed: closed, close: sync.OnceFunc(func() { close(closed) })}
}

type relayListener struct {
	server *Server
	closed chan struct{}
	close  func()
}

func (l *relayListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.server.relays:
		return conn, nil
	case <-l.closed:
	case <-l.server.done:
	}
	return nil, net.ErrClosed
}

func (l *relayListener) Close() error {
	l.close()
	return nil
}

func (l *relayListener) Addr() net.Addr { return stream.Addr{} }
