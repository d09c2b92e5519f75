package replica

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// purpose is what a connection between members is for. It is agreed in the TLS handshake, together
// with the group's name, so that no forwarded request can reach what is only for members.
type purpose string

const (
	replicating purpose = "raft/1"
	asking      purpose = "peer/1"
	forwarding  purpose = "api/1"
)

const (
	handshakeTimeout = 5 * time.Second
	// maxHandshakes keeps strangers from using up descriptors.
	maxHandshakes = 256
)

// peers makes and takes a member's connections, all of which end with its context.
type peers struct {
	ctx                    context.Context
	security               *tls.Config
	group                  string
	raft, asked, forwarded *muxListener
	client                 *http.Client
}

func newPeers(ctx context.Context, security *tls.Config, group string, forwarded *muxListener) *peers {
	p := &peers{
		ctx: ctx, security: security, group: group,
		raft: newMuxListener(), asked: newMuxListener(), forwarded: forwarded,
	}
	p.client = &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return p.dial(ctx, address, asking)
		},
		DisableCompression: true, IdleConnTimeout: time.Minute,
	}}
	return p
}

func (p *peers) protocol(of purpose) string { return "scoria-" + string(of) + " " + p.group }

func (p *peers) dial(ctx context.Context, address string, of purpose) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	dialer := tls.Dialer{Config: p.security.Clone()}
	dialer.Config.NextProtos = []string{p.protocol(of)}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return p.own(conn.(*tls.Conn)), nil
}

// accept sorts connections by their purposes, until the context ends.
func (p *peers) accept(listener net.Listener) {
	defer listener.Close()
	defer context.AfterFunc(p.ctx, func() { _ = listener.Close() })()
	inlets := map[string]*muxListener{
		p.protocol(replicating): p.raft, p.protocol(asking): p.asked, p.protocol(forwarding): p.forwarded,
	}
	security := p.security.Clone()
	for protocol := range inlets {
		security.NextProtos = append(security.NextProtos, protocol)
	}
	handshakes := make(chan struct{}, maxHandshakes)
	for {
		plain, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(100 * time.Millisecond) // it is out of descriptors
			continue
		}
		handshakes <- struct{}{}
		go func() {
			defer func() { <-handshakes }()
			ctx, cancel := context.WithTimeout(p.ctx, handshakeTimeout)
			defer cancel()
			secure := tls.Server(plain, security)
			if conn := p.own(secure); secure.HandshakeContext(ctx) != nil ||
				!inlets[secure.ConnectionState().NegotiatedProtocol].offer(ctx, conn) {
				_ = conn.Close() // without a word
			}
		}()
	}
}

// peerConn also hides TLS from an http.Server, which would take the protocol for one of its own.
type peerConn struct {
	net.Conn
	plain  net.Conn
	forget func() bool
}

func (p *peers) own(conn *tls.Conn) net.Conn {
	plain := conn.NetConn()
	return &peerConn{conn, plain, context.AfterFunc(p.ctx, func() { _ = plain.Close() })}
}

// Close skips TLS's farewell, which would wait for a member that has stopped reading. All
// that is sent marks its own end.
func (c *peerConn) Close() error {
	c.forget()
	return c.plain.Close()
}

// muxListener is a listener for the connections of one purpose.
type muxListener struct {
	conns  chan net.Conn
	closed chan struct{}
	close  func()
}

func newMuxListener() *muxListener {
	closed := make(chan struct{})
	return &muxListener{make(chan net.Conn), closed, sync.OnceFunc(func() { close(closed) })}
}

func (i *muxListener) offer(ctx context.Context, conn net.Conn) bool {
	if i == nil {
		return false
	}
	select {
	case i.conns <- conn:
		return true
	case <-i.closed:
	case <-ctx.Done():
	}
	return false
}

func (i *muxListener) Accept() (net.Conn, error) {
	select {
	case conn := <-i.conns:
		return conn, nil
	case <-i.closed:
		return nil, net.ErrClosed
	}
}

func (i *muxListener) Close() error {
	i.close()
	return nil
}

func (*muxListener) Addr() net.Addr { return peerAddr("peers") }

type peerAddr string

func (peerAddr) Network() string  { return "tcp" }
func (a peerAddr) String() string { return string(a) }

// raftStream is a raft.StreamLayer.
type raftStream struct {
	*muxListener
	group *group
}

func (s raftStream) Addr() net.Addr { return peerAddr(s.group.Peer) }

func (s raftStream) Dial(address raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	conn, err := s.group.peers.dial(s.group.ctx, string(address), replicating)
	return mutedConn{steadyConn{conn}, s.group.stuck}, err
}

// callTimeout is how long a call of Raft's may stand still.
const callTimeout = 10 * time.Second

// steadyConn puts its deadline off for as long as writing gets on. Raft gives a call a fixed time however many
// entries it carries, so a member that is behind on a slow link would be sent the same ones in vain for ever.
type steadyConn struct{ net.Conn }

func (c steadyConn) Write(p []byte) (written int, err error) {
	const step = 64 << 10
	for chunk := range slices.Chunk(p, step) {
		n, err := c.Conn.Write(chunk)
		written += n
		if err == nil && len(p) >= step {
			err = c.SetDeadline(time.Now().Add(callTimeout))
		}
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// What members ask each other, by HTTP and in JSON. A refusal is plain text.
const (
	standingPath      = "/standing"
	admitPath         = "/admit"
	configurationPath = "/configuration"
	storePath         = "/store"
)

func (g *group) answerPeers() {
	mux := http.NewServeMux()
	mux.Handle(standingPath, answer(func(*http.Request) (*standing, error) { return g.standing(), nil }))
	mux.Handle(configurationPath, answer(func(*http.Request) ([]byte, error) { return g.member.Configuration() }))
	mux.Handle(admitPath, answer(func(r *http.Request) (who identity, err error) {
		if err = json.NewDecoder(r.Body).Decode(&who); err == nil {
			err = g.admit(r.Context(), who)
		}
		return who, err
	}))
	mux.HandleFunc(storePath, g.member.machine.serveStore)
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(g.member.Log.Handler(), slog.LevelError),
	}
	defer context.AfterFunc(g.ctx, func() { _ = server.Close() })()
	_ = server.Serve(g.peers.asked) // it ends only by being closed
}

func answer[T any](call func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if out, err := call(r); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		} else {
			_ = json.NewEncoder(w).Encode(out) // it fails only if the caller has gone
		}
	}
}

// open returns the body of a successful answer.
func (p *peers) open(ctx context.Context, peer, path string, in any) (io.ReadCloser, error) {
	body, _ := json.Marshal(in) // it is plain data
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+peer+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // the URL would only confuse
	} else if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal, _ := io.ReadAll(io.LimitReader(response.Body, 4096)) // any part of it will do
	return nil, errors.New(string(bytes.TrimSpace(refusal)))
}

// call drops the answer if out is nil.
func (p *peers) call(ctx context.Context, peer, path string, in, out any) error {
	body, err := p.open(ctx, peer, path, in)
	if err != nil {
		return err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil || out == nil {
		return err
	}
	return json.Unmarshal(data, out)
}
