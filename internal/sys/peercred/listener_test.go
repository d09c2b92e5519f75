package peercred

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

func TestAUserPastTheirRationIsToldSoUntilAConnectionCloses(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, api.MasterSocket)
	listener, err := statedir.Listen(path)
	if err != nil {
		t.Fatal(err)
	}
	closed := make(chan struct{}, 3)
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) }),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				closed <- struct{}{}
			}
		},
	}
	go func() { _ = server.Serve(limit(listener, 4, 100)) }()
	defer server.Close()

	var held net.Conn
	for range 2 {
		if held, err = api.DialSocket(t.Context(), path); err != nil {
			t.Fatal(err)
		}
		defer held.Close()
	}
	client := api.Local(dir)
	defer client.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var refusal error
	client.Retrying = func(_ time.Duration, cause error) {
		refusal = cause
		cancel()
	}
	if _, err := client.Submit(ctx,
		api.Submission{Dir: api.Text(strings.Repeat("x", 1<<20))}); api.CodeOf(refusal) != api.TooManyRequests {
		t.Errorf("the third connection got %v, and then %v", refusal, err)
	}
	_ = held.Close()
	<-closed
	if _, err := client.Cluster(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestLongHeadsShareBoundedRoom(t *testing.T) {
	dir := t.TempDir()
	listener, err := statedir.Listen(filepath.Join(dir, api.MasterSocket))
	if err != nil {
		t.Fatal(err)
	}
	arrived, leave := make(chan struct{}), make(chan struct{})
	server := &http.Server{
		MaxHeaderBytes: api.MaxQueryBytes, ConnState: ConnState,
		Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/stay" {
				arrived <- struct{}{}
				<-leave
			}
		}),
	}
	go func() { _ = server.Serve(Limit(listener)) }()
	defer server.Close()
	send := func(path string, size int) net.Conn {
		conn, err := api.DialSocket(t.Context(), filepath.Join(dir, api.MasterSocket))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		go fmt.Fprintf(conn, "GET %s?%s HTTP/1.0\r\n\r\n", path, strings.Repeat("x", size))
		return conn
	}
	expect := func(conn net.Conn, want int) {
		t.Helper()
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil || answer.Body.Close() != nil || answer.StatusCode != want {
			t.Fatalf("got %v, %v, and not %d", answer, err, want)
		}
	}
	const long = api.MaxQueryBytes - 4096
	var staying []net.Conn
	for range 2 {
		staying = append(staying, send("/stay", long))
		<-arrived
	}
	expect(send("/", long), http.StatusTooManyRequests)
	expect(send("/", usualHead/2), http.StatusOK)
	close(leave)
	for _, conn := range staying {
		_, _ = io.Copy(io.Discard, conn)
	}
	expect(send("/", long), http.StatusOK)
}

func TestIdleConnectionsKeepNobodyAtTheirAddressOut(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: http.NotFoundHandler(), ConnState: ConnState}
	go func() { _ = server.Serve(limit(listener, 4, 4)) }()
	defer server.Close()

	var last net.Conn
	for range 20 {
		if last, err = new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String()); err != nil {
			t.Fatal(err)
		}
		defer last.Close()
	}
	fmt.Fprint(last, "GET / HTTP/1.0\r\n\r\n")
	if status, err := bufio.NewReader(last).ReadString('\n'); !strings.Contains(status, "404") {
		t.Errorf("the last got %q (%v)", status, err)
	}
}
