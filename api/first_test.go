package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

func directClient(t *testing.T, timeout time.Duration, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	dial := func(context.Context) (net.Conn, error) { return net.Dial("tcp", server.Listener.Addr().String()) }
	transport := &firstDirect{Transport: newDialingTransport(dial), dial: dial}
	transport.ResponseHeaderTimeout = timeout
	c := newDialingClient(transport)
	t.Cleanup(c.Close)
	return c
}

func TestTheFirstRequestIsAnsweredAsLaterOnesAre(t *testing.T) {
	for _, text := range []string{"small", strings.Repeat("large", mostDirect)} {
		c := directClient(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
			request, _ := io.ReadAll(r.Body)
			_, _ = w.Write(request)
		})
		for i := range 2 {
			if got, err := call[string](t.Context(), c, "echo", nil, text); got != text {
				t.Errorf("request %d of %d bytes got %d: %v", i, len(text), len(got), err)
			}
		}
	}
}

func TestAFirstAnswerThatBreaksOffIsAnError(t *testing.T) {
	for _, begun := range []bool{false, true} {
		c := directClient(t, time.Minute, func(w http.ResponseWriter, _ *http.Request) {
			if begun {
				fmt.Fprint(w, "12")
				w.(http.Flusher).Flush()
			}
			panic(http.ErrAbortHandler)
		})
		if got, err := call[int](t.Context(), c, "number", nil, nil); CodeOf(err) != Unavailable {
			t.Errorf("begun is %t: got %d, %v", begun, got, err)
		}
	}
}

func TestAFirstRequestEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := directClient(t, time.Minute, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := c.send(ctx, "wait", nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("before the answer, got %v", err)
	}

	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	c = directClient(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	body, err := c.send(ctx, "feed", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	cancel()
	if _, err := io.ReadAll(body); !errors.Is(err, context.Canceled) {
		t.Errorf("within the answer, got %v", err)
	}
}

func TestAFirstRequestGivesUpOnAFrozenDaemon(t *testing.T) {
	c := directClient(t, 10*time.Millisecond, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if _, err := c.send(t.Context(), "wait", nil, nil); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
