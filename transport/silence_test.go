package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport/internal/stream"
)

// cable leads to a port until it is silenced. From then on it takes connections as the kernel does for
// a process that has been stopped, and passes nothing on.
type cable struct {
	net.Listener
	silenced chan struct{}
	// unanswered yields the connections that it has taken since.
	unanswered chan net.Conn

	mu    sync.Mutex
	conns []net.Conn
}

func newCable(t *testing.T, to *Port) *cable {
	c := &cable{
		Listener: must(net.Listen("tcp", "127.0.0.1:0")), silenced: make(chan struct{}),
		unanswered: make(chan net.Conn, 64),
	}
	accepting := make(chan struct{})
	go func() {
		defer close(accepting)
		for near, err := c.Accept(); err == nil; near, err = c.Accept() {
			c.join(near, to)
		}
	}()
	t.Cleanup(func() {
		must(0, c.Close())
		<-accepting
		c.hangUp()
	})
	return c
}

func (c *cable) isSilent() bool {
	select {
	case <-c.silenced:
		return true
	default:
		return false
	}
}

func (c *cable) join(near net.Conn, to *Port) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conns = append(c.conns, near)
	if c.isSilent() {
		c.unanswered <- near
		return
	}
	far := must(net.Dial("tcp", to.Address()))
	c.conns = append(c.conns, far)
	go c.pass(near, far)
	go c.pass(far, near)
}

func (c *cable) pass(from io.Reader, to io.Writer) {
	for chunk := make([]byte, 4096); ; {
		n, err := from.Read(chunk)
		if err != nil || c.isSilent() {
			return
		}
		_, _ = to.Write(chunk[:n]) // the next read fails too
	}
}

func (c *cable) hangUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		_ = conn.Close() // it may be closed already
	}
}

// twoMasters returns a client that follows the first, which it reaches by a cable.
func twoMasters(t *testing.T, learned func([]string)) (client *Client, first *cable, second *Port) {
	authority := must(NewAuthority())
	port := openPort(t, authority)
	second = openPort(t, authority)
	first = newCable(t, port)
	all := []string{first.Addr().String(), second.Address()}
	port.SetMasters(all[0], all)
	second.SetMasters(all[1], all)
	t.Cleanup(port.Lead(1, nil).Close)
	client = must(Connect(t.Context(), Masters{Addresses: all, Learned: learned}, authority.IssueOwn("h", ""), quiet))
	t.Cleanup(client.Close)
	return client, first, second
}

// expectTakeover returns once the client, which has a session, has left that for one with the port.
func expectTakeover(t *testing.T, client *Client, old *MasterSession, port *Port) {
	t.Helper()
	server := port.Lead(2, nil)
	defer server.Close()
	if _, err := old.Receive(); err == nil {
		t.Fatal("the old session goes on")
	}
	must(0, must(client.OpenSession(t.Context())).Send(model.Update{}))
	<-server.Sessions()
}

func TestALeaderIsFoundWhileADialOfASilentMasterIsStillUnderWay(t *testing.T) {
	client, first, second := twoMasters(t, nil)
	session := must(client.OpenSession(t.Context()))
	close(first.silenced)
	first.hangUp()
	dialled := <-first.unanswered
	givenUp := make(chan struct{})
	go func() {
		defer close(givenUp)
		_, _ = io.Copy(io.Discard, dialled) // however it ends
	}()

	expectTakeover(t, client, session, second)
	select {
	case <-givenUp:
		t.Error("the leader was found only when the dial had been given up")
	default:
	}
}

func TestALeaderIsFoundWhileAWriteToASilentOneIsStillUnderWay(t *testing.T) {
	client, first, second := twoMasters(t, nil)
	session := must(client.OpenSession(t.Context()))
	silent := client.carrier.(*uplinks).leader.Load()
	close(first.silenced)
	packet := make([]byte, 64<<10)
	for range 4 * maxBacklog / len(packet) {
		client.carrier.send(sessionService, stream.Packet{Data: packet})
	}

	expectTakeover(t, client, session, second)
	if silent.ctx.Err() != nil {
		t.Error("the leader was found only when the write had been given up")
	}
	if backlog := silent.backlog.Load(); backlog == 0 || backlog > int64(maxBacklog+2*len(packet)) {
		t.Errorf("%d bytes wait for the silent master", backlog)
	}
}

func TestALeaderIsFoundWhileTheAgentsDiskHangs(t *testing.T) {
	writing := make(chan struct{})
	client, _, second := twoMasters(t, func([]string) {
		close(writing)
		<-t.Context().Done()
	})
	<-writing
	expectTakeover(t, client, must(client.OpenSession(t.Context())), second)
}

func TestAQuietConnectionIsEndedOnlyIfAPingGoesUnanswered(t *testing.T) {
	client, first, _ := twoMasters(t, nil)
	conn := client.carrier.(*uplinks).leader.Load()
	for range 3 {
		conn.check()
		conn.check()
		conn.flush(time.Minute)
	}
	if err := context.Cause(conn.ctx); err != nil {
		t.Fatalf("a master that answers was left: %v", err)
	}
	close(first.silenced)
	for range 3 {
		conn.check()
	}
	if err := context.Cause(conn.ctx); !errors.Is(err, nats.ErrStaleConnection) {
		t.Errorf("the connection to a silent master ended with %v", err)
	}
}
