// Package peercred accepts connections for an HTTP server. It asks the kernel who is calling, limits each caller's
// connections, and refuses the rest with an answer that the API's clients understand.
package peercred

import (
	"container/list"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/scoria-sched/scoria/internal/sys/ration"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

// Limit keeps callers from using up this process's memory, or its descriptors, which the store and the hosts need.
// An eighth of those are for connections that wait for jobs, and as many for all others. Each is a ration.Pool.
// On TCP an address counts as a user. Many may share one, so its longest idle connection gives way to a new one.
//
// The listener's server must call ConnState, and Conn.Ration for each request.
func Limit(listener net.Listener) net.Listener {
	// A relayed connection is a stream too, of which a host has only so many.
	const most = 4096
	files := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // or the usual limit stands
	return limit(listener, int(min(files.Cur/8, 2*most)), int(min(files.Cur/8, most)))
}

func limit(listener net.Listener, connections, waits int) net.Listener {
	l := &limited{
		Listener: listener, connections: ration.NewPool(connections), waits: ration.NewPool(waits),
		refusing: make(chan struct{}, max(32, connections/8)),
	}
	return LimitHeads(l, func(conn net.Conn) string { return conn.(*Conn).caller })
}

type limited struct {
	net.Listener
	connections, waits *ration.Pool
	// refusing bounds the connections that are held only to be told no.
	refusing chan struct{}
	idle     idleConns
}

func (l *limited) Accept() (net.Conn, error) {
	const nobody = 1<<32 - 1
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &Conn{Conn: conn, UID: nobody, GID: nobody, listener: l, pool: l.connections}
		if peer, err := statedir.Peer(conn); err == nil {
			c.UID, c.GID = peer.Uid, peer.Gid
			c.caller = strconv.Itoa(int(peer.Uid))
		} else {
			c.caller, _, _ = net.SplitHostPort(conn.RemoteAddr().String())
			c.givesWay = true
		}
		if l.connections.Take(c.caller, 1) || l.idle.closeOldest(c.caller) && l.connections.Take(c.caller, 1) {
			return c, nil
		}
		l.refuse(conn)
	}
}

// Conn is a connection that Limit has let in.
type Conn struct {
	net.Conn
	// UID and GID are who is at the other end, by the kernel's word. On TCP they are nobody's.
	UID, GID uint32
	caller   string
	listener *limited
	givesWay bool
	// idleAt is its place among the listener's idle ones, whose mutex guards it.
	idleAt *list.Element

	mu sync.Mutex
	// pool is where it counts, and nil once it is closed.
	pool *ration.Pool
}

// Close implements net.Conn.
func (c *Conn) Close() error {
	defer c.moveTo(nil)
	return c.Conn.Close()
}

// moveTo reports whether there was room.
func (c *Conn) moveTo(pool *ration.Pool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pool == pool {
		return true
	} else if c.pool == nil || pool != nil && !pool.Take(c.caller, 1) {
		return false
	}
	c.pool.Return(c.caller, 1)
	c.pool = pool
	return true
}

// Ration counts a request that waits for jobs apart, so that its user can still list and kill them. If there is
// no room, it has the master answer at once. Answer by the writer that it returns, and then call done.
func (c *Conn) Ration(w http.ResponseWriter, r *http.Request) (_ http.ResponseWriter, done func()) {
	w = closingWriter{w}
	if !strings.HasSuffix(r.URL.Path, "/await") {
		return w, func() {}
	} else if !c.moveTo(c.listener.waits) {
		r.Header.Set(preferHeader, noWait)
	}
	return w, func() { c.moveTo(c.listener.connections) } // or it stays where it is
}

// closingWriter ends the connection of a client that is told to come back later, which would keep it meanwhile.
type closingWriter struct{ http.ResponseWriter }

func (w closingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w closingWriter) WriteHeader(status int) {
	if status == http.StatusTooManyRequests {
		w.Header().Set("Connection", "close")
	}
	w.ResponseWriter.WriteHeader(status)
}

// This is how RFC 7240 asks for an answer at once.
const preferHeader, noWait = "Prefer", "wait=0"

// MayWait reports whether all the daemons on a request's way have room for it to wait.
func MayWait(r *http.Request) bool { return r.Header.Get(preferHeader) != noWait }

// Accepted returns the connection that is below any layers, such as TLS.
func Accepted(conn net.Conn) net.Conn {
	for {
		layer, isLayer := conn.(interface{ NetConn() net.Conn })
		if !isLayer {
			return conn
		}
		conn = layer.NetConn()
	}
}
