package transport

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/transport/internal/stream"
)

const (
	// dialTimeout is short because the kernel's pauses double while packets are lost. One long
	// try could miss a master's return by many seconds.
	dialTimeout = 3 * time.Second
	// maxBacklog bounds the bytes that wait for a master that does not read.
	maxBacklog = 16 << 20
	// checkEvery is longer than a stream's heartbeat, so a connection that has a stream needs no pings.
	checkEvery = 10 * time.Second
)

// connection is one of an agent's to a master. Sending on it never waits for that master.
//
// NATS holds a connection's lock through each write and each dial, so any call on it can last as long as the
// master is silent. Hence only the goroutine of write makes calls, and NATS is not left to reconnect.
type connection struct {
	nats                  *nats.Conn
	subject, relaySubject string
	hasRelayPath          atomic.Bool
	// checks counts those since the master was last heard.
	checks atomic.Int32
	// notices is one queue for both of their subjects, which keeps them in order.
	notices chan *nats.Msg
	outbox  *mailbox.Box[outgoing]
	backlog atomic.Int64
	// ctx ends with the connection, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc
}

// outgoing is a packet or, with flushed set, a call for word that the master has all before it.
type outgoing struct {
	subject string
	packet  []byte
	flushed chan<- struct{}
}

// dial returns a connection that lasts until it fails, or ctx ends.
func dial(
	ctx context.Context, address string, token Token, log *slog.Logger, receive func(*connection, []byte),
) (*connection, error) {
	claim := token.identity.claim()
	c := &connection{
		subject: upPrefix + claim, relaySubject: relayPrefix + claim,
		notices: make(chan *nats.Msg, 16), outbox: mailbox.New[outgoing](),
	}
	c.ctx, c.end = context.WithCancelCause(ctx)
	conn, err := nats.Connect(address, append(connectionOptions(log),
		nats.Secure(pinnedTLS(token.authority)), nats.UserInfo(claim, encoding.EncodeToString(token.secret)),
		nats.SetCustomDialer(dialer{c.ctx}), nats.NoReconnect(), nats.ReconnectOnFlusherError(),
		nats.ClosedHandler(func(conn *nats.Conn) { c.end(cmp.Or(conn.LastError(), nats.ErrConnectionClosed)) }),
	)...)
	if err != nil {
		c.end(err)
		return nil, err
	}
	c.nats = conn
	go c.write()
	_, ownErr := conn.ChanSubscribe(noticePrefix+claim, c.notices)
	_, allErr := conn.ChanSubscribe(noticeSubject, c.notices)
	_, err = conn.Subscribe(downPrefix+claim, func(m *nats.Msg) {
		c.checks.Store(0)
		receive(c, m.Data)
	})
	err = errors.Join(err, ownErr, allErr)
	if err != nil {
		c.end(err)
		return nil, err
	}
	return c, nil
}

// dialer makes sockets that close with its context, which frees any call of NATS that waits on them.
type dialer struct{ ctx context.Context }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(d.ctx, network, address)
	if err == nil {
		context.AfterFunc(d.ctx, func() { _ = socket.Close() })
	}
	return socket, err
}

// send drops the packet if too much is waiting.
func (c *connection) send(of service, packet stream.Packet) {
	if c.backlog.Load() >= maxBacklog {
		return
	}
	item := outgoing{subject: c.subject, packet: packet.Marshal()}
	if of == relayService && c.hasRelayPath.Load() {
		item.subject = c.relaySubject
	}
	c.backlog.Add(int64(len(item.packet)))
	c.outbox.Put(item)
}

// ask has the master send its notice.
func (c *connection) ask() { c.outbox.Put(outgoing{subject: c.subject}) }

// check pings a master that has not been heard since the last check, and ends the connection if that was in vain.
func (c *connection) check() {
	switch c.checks.Add(1) {
	case 1:
	case 2:
		c.outbox.Put(outgoing{flushed: make(chan struct{})})
	default:
		c.end(nats.ErrStaleConnection)
	}
}

// flush gives the master that long to take what has been sent.
func (c *connection) flush(patience time.Duration) {
	flushed := make(chan struct{})
	c.outbox.Put(outgoing{flushed: flushed})
	select {
	case <-flushed:
	case <-c.ctx.Done():
	case <-time.After(patience):
	}
}

func (c *connection) write() {
	defer c.nats.Close()
	for {
		select {
		case <-c.outbox.Ready():
		case <-c.ctx.Done():
			return
		}
		for _, item := range c.outbox.Take() {
			if err := c.deliver(item); err != nil {
				c.end(err)
				return
			}
		}
	}
}

func (c *connection) deliver(item outgoing) error {
	if item.flushed != nil {
		defer close(item.flushed)
		if err := c.nats.Flush(); err != nil {
			return err
		}
		c.checks.Store(0)
		return nil
	}
	defer c.backlog.Add(-int64(len(item.packet)))
	return c.nats.Publish(item.subject, item.packet)
}
