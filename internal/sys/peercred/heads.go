package peercred

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/ration"
)

const (
	// A request's line and headers are free up to usualHead. The rest counts against allHeads.
	usualHead, allHeads = 16 << 10, 4 * api.MaxQueryBytes
	// lineCost is about what a header takes in memory beyond its text.
	lineCost = 128
)

// LimitHeads bounds the memory of requests' lines and headers, which a server reads before any handler can refuse
// them. The server must call ConnState.
func LimitHeads(listener net.Listener, callerOf func(net.Conn) string) net.Listener {
	return &headListener{Listener: listener, callerOf: callerOf, pool: ration.NewPool(allHeads)}
}

type headListener struct {
	net.Listener
	callerOf func(net.Conn) string
	pool     *ration.Pool
}

func (l *headListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &headConn{Conn: conn, caller: l.callerOf(conn), pool: l.pool}, nil
}

type headConn struct {
	net.Conn
	caller string
	pool   *ration.Pool

	mu sync.Mutex
	// pastHead says that what is being read is not a head. Of the cost of the last, taken is from the pool.
	pastHead    bool
	cost, taken int
}

func (c *headConn) NetConn() net.Conn { return c.Conn }

// Read charges for what was read before, since the last of a head may come with the start of a body.
func (c *headConn) Read(p []byte) (int, error) {
	if !c.charge() {
		answerBusy(c.Conn, "too many of them have long queries")
		_ = c.Close()
		return 0, io.EOF
	}
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.pastHead {
		c.cost += n + lineCost*bytes.Count(p[:n], []byte{'\n'})
	}
	return n, err
}

func (c *headConn) charge() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	owed := c.cost - usualHead - c.taken
	if c.pastHead || owed <= 0 {
		return true
	} else if !c.pool.Take(c.caller, owed) {
		c.release()
		return false
	}
	c.taken += owed
	return true
}

func (c *headConn) release() {
	if c.taken > 0 {
		c.pool.Return(c.caller, c.taken)
	}
	c.cost, c.taken = 0, 0
}

func (c *headConn) Close() error {
	c.enter(http.StateClosed)
	return c.Conn.Close()
}

func (c *headConn) enter(state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pastHead = state != http.StateNew && state != http.StateIdle
	if state == http.StateIdle || state == http.StateClosed {
		c.release()
	}
}

// ConnState is for the field of that name in an http.Server.
func ConnState(conn net.Conn, state http.ConnState) {
	if secure, is := conn.(*tls.Conn); is {
		conn = secure.NetConn()
	}
	if c, is := conn.(*headConn); is {
		c.enter(state)
	}
	if c, is := Accepted(conn).(*Conn); is && c.givesWay {
		c.listener.idle.follow(c, state)
	}
}
