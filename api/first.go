package api

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// firstDirect makes a client's first request on the caller's goroutine, and leaves the rest to a Transport.
// Most commands make only one, and would spend much of their time on a Transport's three goroutines.
type firstDirect struct {
	*http.Transport
	dial func(context.Context) (net.Conn, error)
	used atomic.Bool
}

// mostDirect fits in a socket's buffer, so that a request is sent even if the daemon answers without reading it.
const mostDirect = 64 << 10

// RoundTrip implements http.RoundTripper.
func (t *firstDirect) RoundTrip(req *http.Request) (*http.Response, error) {
	size := req.ContentLength + int64(len(req.URL.RawQuery))
	isStream := req.Body != nil && req.ContentLength <= 0 || req.Header.Get("Upgrade") != ""
	if t.used.Swap(true) || isStream || size > mostDirect {
		return t.Transport.RoundTrip(req)
	}
	ctx := req.Context()
	conn, err := t.dial(ctx)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	body := &directBody{ctx: ctx, conn: conn, unwatch: context.AfterFunc(ctx, func() { _ = conn.Close() })}
	response, err := exchange(conn, req, t.ResponseHeaderTimeout)
	if err != nil {
		_ = body.Close() // ctx may have closed it
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	body.content = response.Body
	response.Body = body
	return response, nil
}

// exchange returns the response even to a request that was cut short, as by a daemon that is too busy to read it.
func exchange(conn net.Conn, req *http.Request, timeout time.Duration) (*http.Response, error) {
	_ = conn.SetDeadline(time.Now().Add(timeout)) // if it fails, so does what follows
	writeErr := req.Write(conn)
	response, err := http.ReadResponse(bufio.NewReader(conn), req)
	if err != nil {
		return nil, cmp.Or(writeErr, err)
	}
	return response, conn.SetDeadline(time.Time{})
}

// directBody is that of a response which has a connection to itself.
type directBody struct {
	ctx     context.Context
	content io.Reader
	conn    net.Conn
	unwatch func() bool
}

func (b *directBody) Read(p []byte) (int, error) {
	n, err := b.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

// Close does not read to the end, which a feed never reaches.
func (b *directBody) Close() error {
	b.unwatch()
	return b.conn.Close()
}
