package web

import (
	"bufio"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"reflect"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
)

type route struct {
	pattern  string
	audience audience
	endpoint
	// summary and parameters are for the API's document. Only its routes have them.
	summary    string
	parameters []parameter
}

// endpoint is a handler, and what it reads and writes.
type endpoint struct {
	serve handler
	// Either of in and out may be nil. Without a mediaType, out is JSON.
	in, out   reflect.Type
	mediaType string
	// kind is by default Change for a POST, and Query for the rest.
	kind throttle.Kind
}

// handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request, service.Caller) error

const jsonLines = "application/jsonl"

func answer[Out any](call func(*http.Request, service.Caller) (Out, error)) endpoint {
	return respond(func(_ http.ResponseWriter, r *http.Request, caller service.Caller) (Out, error) {
		return call(r, caller)
	})
}

// respond is answer for a call that needs the writer, to read a body.
func respond[Out any](call func(http.ResponseWriter, *http.Request, service.Caller) (Out, error)) endpoint {
	return endpoint{out: reflect.TypeFor[Out](),
		serve: func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
			out, err := call(w, r, caller)
			if err == nil {
				throttle.Shrink(r.Context()) // the reader may take long
				writeJSON(w, http.StatusOK, out)
			}
			return err
		}}
}

// plain is answer for a call that is the same for all.
func plain[Out any](call func(context.Context) (Out, error)) endpoint {
	return answer(func(r *http.Request, _ service.Caller) (Out, error) { return call(r.Context()) })
}

// named is plain for one that takes the parameter "name".
func named[Out any](call func(context.Context, []string) (Out, error)) endpoint {
	return answer(func(r *http.Request, _ service.Caller) (Out, error) {
		return call(r.Context(), r.URL.Query()["name"])
	})
}

func namedBy[Out any](call func(context.Context, service.Caller, []string) (Out, error)) endpoint {
	return answer(func(r *http.Request, caller service.Caller) (Out, error) {
		return call(r.Context(), caller, r.URL.Query()["name"])
	})
}

// streamed is namedBy for a list that may be too long to be encoded whole.
func streamed[Item any](call func(context.Context, service.Caller, []string) (iter.Seq[Item], error)) endpoint {
	return endpoint{out: reflect.TypeFor[[]Item](),
		serve: func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
			items, err := call(r.Context(), caller, r.URL.Query()["name"])
			if err != nil {
				return err
			}
			w.Header().Set("Content-Type", "application/json")
			out := bufio.NewWriterSize(w, 32<<10)
			encoder := json.NewEncoder(out)
			// The writes fail only if the caller has gone.
			_ = out.WriteByte('[')
			separator := ""
			for item := range items {
				if _, err := out.WriteString(separator); err != nil || encoder.Encode(item) != nil {
					return nil
				}
				separator = ","
			}
			_, _ = out.WriteString("]\n")
			_ = out.Flush()
			return nil
		}}
}

func post[In, Out any](call func(context.Context, service.Caller, In) (Out, error)) endpoint {
	e := respond(func(w http.ResponseWriter, r *http.Request, caller service.Caller) (out Out, err error) {
		var in In
		if err := readJSON(w, r, &in); err != nil {
			return out, err
		}
		return call(r.Context(), caller, in)
	})
	e.in = reflect.TypeFor[In]()
	return e
}

func (e endpoint) as(kind throttle.Kind) endpoint {
	e.kind = kind
	return e
}

// isLongRunning reports whether it may take days.
func (e endpoint) isLongRunning() bool {
	return e.kind == throttle.Waiting || e.kind == throttle.Stream || e.kind == throttle.Channel
}

// submit is post for a submission.
func submit[Out any](call func(context.Context, service.Caller, api.Submission) (Out, error)) endpoint {
	e := respond(func(w http.ResponseWriter, r *http.Request, caller service.Caller) (out Out, err error) {
		var jobs jobList
		defer jobs.release()
		in, err := readSubmission(w, r, &jobs)
		if err != nil {
			return out, err
		}
		return call(r.Context(), caller, in)
	})
	e.in = reflect.TypeFor[api.Submission]()
	return e
}
