package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
)

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // it fails only if the caller has gone
}

// WriteError answers with an error, as the API does.
func WriteError(w http.ResponseWriter, err error) {
	refusal := asAPIError(err)
	if refusal.Code == api.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if errors.Is(err, throttle.ErrBusy) {
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, StatusOf(refusal), refusal)
}

// StatusOf returns the HTTP status that goes with an error.
func StatusOf(err error) int {
	// Under any other code the request is sound, but the cluster's state is against it.
	return cmp.Or(statuses[asAPIError(err).Code], http.StatusConflict)
}

var statuses = map[api.Code]int{
	api.BadRequest:          http.StatusBadRequest,
	api.BadPriority:         http.StatusBadRequest,
	api.BadDependency:       http.StatusBadRequest,
	api.BadRequirement:      http.StatusBadRequest,
	api.LimitExceeded:       http.StatusBadRequest,
	api.Unauthenticated:     http.StatusUnauthorized,
	api.Forbidden:           http.StatusForbidden,
	api.NoShare:             http.StatusForbidden,
	api.NoSuchRoute:         http.StatusNotFound,
	api.NoSuchQueue:         http.StatusNotFound,
	api.NoSuchHost:          http.StatusNotFound,
	api.NoSuchGroup:         http.StatusNotFound,
	api.NoSuchJob:           http.StatusNotFound,
	api.NoSuchResource:      http.StatusNotFound,
	api.NoSuchReservation:   http.StatusNotFound,
	api.NoSuchApplication:   http.StatusNotFound,
	api.NoSuchServiceClass:  http.StatusNotFound,
	api.NoSuchGuaranteePool: http.StatusNotFound,
	api.NoSuchJobGroup:      http.StatusNotFound,
	api.NoSuchToken:         http.StatusNotFound,
	api.NoSuchMember:        http.StatusNotFound,
	api.WrongMethod:         http.StatusMethodNotAllowed,
	api.CursorGone:          http.StatusGone,
	api.TooManyRequests:     http.StatusTooManyRequests,
	api.Internal:            http.StatusInternalServerError,
	api.Unavailable:         http.StatusServiceUnavailable,
	api.DiskFull:            http.StatusInsufficientStorage,
}

func asAPIError(err error) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	return api.Errorf(api.Internal, "The master failed: %v", err)
}

// yieldingWriter lets the user's other queries go on while its reader is slow.
type yieldingWriter struct {
	http.ResponseWriter
	ctx    context.Context
	failed bool
}

func (w *yieldingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *yieldingWriter) Write(p []byte) (n int, err error) {
	throttle.Yield(w.ctx, func() { n, err = w.ResponseWriter.Write(p) })
	w.failed = w.failed || err != nil
	return n, err
}

// FlushError is what an http.ResponseController calls.
func (w *yieldingWriter) FlushError() (err error) {
	throttle.Yield(w.ctx, func() { err = http.NewResponseController(w.ResponseWriter).Flush() })
	w.failed = w.failed || err != nil
	return err
}
