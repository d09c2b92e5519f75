package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
)

const (
	// maxOtherBytes bounds a body that is no submission, and maxPartBytes each job or other field of one.
	// JSON may take six bytes for one of a script's.
	maxOtherBytes, maxPartBytes = 8 << 20, 32 << 20

	// A request past any of these is large, and waits for room.
	smallBytes, smallItems, smallJobs = 256 << 10, 4096, 256
	// leastLarge is about what the most jobs or items take in memory, however short their JSON.
	leastLarge = 20 << 20

	// A body may take bodyPatience, and more for as long as it comes at leastRate bytes a second.
	bodyPatience = 10 * time.Second
	leastRate    = 256 << 10
)

// body reads a request's JSON, and fails before a decoder sees more of it than the limits allow.
type body struct {
	ctx        context.Context
	from       io.Reader
	connection *http.ResponseController
	// length is at least what will be read.
	length, limit int64
	read          int64
	// partEnd is how far the part that is being decoded may go.
	partEnd int64
	// began leaves out the wait for room.
	began   time.Time
	large   bool
	shape   shape
	failure error
}

// readBody refuses fields that it does not know: a request that would be carried out in part is worse than one refused.
func readBody(w http.ResponseWriter, r *http.Request, limit int64, decode func(*body, *json.Decoder) error) error {
	b := &body{
		ctx: r.Context(), from: r.Body, connection: http.NewResponseController(w), length: r.ContentLength,
		limit: limit, partEnd: limit, began: time.Now(),
	}
	if b.length < 0 {
		b.length = limit
	}
	err := error(overLimit("The request", limit))
	if b.length <= limit {
		decoder := json.NewDecoder(b)
		decoder.DisallowUnknownFields()
		err = decode(b, decoder)
	}
	if err == nil {
		_ = b.connection.SetReadDeadline(time.Time{}) // or it would cancel the request
		return nil
	}
	throttle.Shrink(b.ctx)
	if r.ContentLength <= api.MaxRequestBytes && r.Header.Get("Expect") == "" {
		b.discard()
	}
	if api.CodeOf(err) == "" {
		err = api.Errorf(api.BadRequest, "The request's JSON cannot be read: %.1000v", err)
	}
	return err
}

func overLimit(what string, limit int64) *api.Error {
	return api.Errorf(api.LimitExceeded, "%s is over the limit of %d MB", what, limit>>20)
}

// discard reads the rest, since a client that is cut short in its writing may not read the refusal.
func (b *body) discard() {
	scratch := make([]byte, 8<<10)
	for err := error(nil); err == nil && b.read <= api.MaxRequestBytes; {
		_, err = b.receive(scratch)
	}
}

func (b *body) receive(p []byte) (n int, err error) {
	allowed := bodyPatience + min(time.Since(b.began), time.Duration(b.read)*time.Second/leastRate)
	_ = b.connection.SetReadDeadline(b.began.Add(allowed)) // then the read fails too
	throttle.Yield(b.ctx, func() { n, err = b.from.Read(p) })
	b.read += int64(n)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = api.Errorf(api.Unavailable, "The request came too slowly: %d bytes in %v", b.read,
			allowed.Round(time.Second))
	}
	return n, err
}

func (b *body) Read(p []byte) (int, error) {
	const mostAtOnce = 64 << 10
	if b.failure != nil {
		return 0, b.failure
	}
	n, err := b.receive(p[:min(len(p), mostAtOnce)])
	b.failure = b.check(p[:n])
	if b.failure != nil {
		return 0, b.failure
	}
	return n, err
}

func (b *body) check(next []byte) error {
	if b.read > b.limit {
		return overLimit("The request", b.limit)
	} else if b.read > b.partEnd {
		return overLimit("A job or a field of the request", maxPartBytes)
	} else if err := b.shape.scan(next); err != nil {
		return err
	} else if b.read > smallBytes || b.shape.items > smallItems {
		return b.enlarge()
	}
	return nil
}

func (b *body) enlarge() error {
	if b.large {
		return nil
	}
	b.large = true
	start := time.Now()
	_ = b.connection.SetReadDeadline(time.Time{})
	err := throttle.Enlarge(b.ctx, max(leastLarge, b.length))
	b.began = b.began.Add(time.Since(start))
	return err
}

func readJSON(w http.ResponseWriter, r *http.Request, into any) error {
	return readBody(w, r, maxOtherBytes, func(_ *body, decoder *json.Decoder) error { return decoder.Decode(into) })
}
