package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/scoria-sched/scoria/api"
)

// readSubmission decodes a job at a time. So it holds the JSON of only one, and stops at the first that is too many.
func readSubmission(w http.ResponseWriter, r *http.Request, jobs *jobList) (in api.Submission, _ error) {
	err := readBody(w, r, api.MaxRequestBytes, func(b *body, decoder *json.Decoder) error {
		err := eachIn(decoder, '{', func() error { return readField(b, decoder, &in, jobs) })
		if err != nil {
			jobs.release() // the rest of the body may be long in coming
		}
		return err
	})
	in.Jobs = jobs.jobs
	return in, err
}

// submissionFields are by their names in JSON.
var submissionFields = func() map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range reflect.TypeFor[api.Submission]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = field
	}
	return fields
}()

func readField(b *body, decoder *json.Decoder, into *api.Submission, jobs *jobList) error {
	b.partEnd = b.read + maxPartBytes
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	name, _ := token.(string)
	field, known := submissionFields[strings.ToLower(name)]
	switch {
	case !known:
		return fmt.Errorf("unknown field %q", name)
	case field.Name == "Jobs":
		jobs.release() // a request may have the key twice
		return eachIn(decoder, '[', func() error { return readJob(b, decoder, jobs) })
	}
	if err := decoder.Decode(reflect.ValueOf(into).Elem().FieldByIndex(field.Index).Addr().Interface()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func readJob(b *body, decoder *json.Decoder, list *jobList) error {
	switch len(list.jobs) {
	case 1:
		list.moveTo(&shortLists)
	case smallJobs:
		if err := b.enlarge(); err != nil {
			return err
		}
		list.moveTo(&middlingLists)
	case middlingJobs:
		list.moveTo(&longLists)
	case api.MaxJobsPerSubmission:
		return api.Errorf(api.LimitExceeded, "The jobs are over the limit of %d in one submission",
			api.MaxJobsPerSubmission)
	}
	b.partEnd = b.read + maxPartBytes
	list.jobs = append(list.jobs, api.JobRequest{})
	return decoder.Decode(&list.jobs[len(list.jobs)-1])
}

const middlingJobs = 1536

// Lists of jobs are kept for the next request: to grow one anew takes longer than to read it.
var (
	shortLists    = sync.Pool{New: func() any { return new(make([]api.JobRequest, 0, smallJobs)) }}
	middlingLists = sync.Pool{New: func() any { return new(make([]api.JobRequest, 0, middlingJobs)) }}
	longLists     = sync.Pool{New: func() any { return new(make([]api.JobRequest, 0, api.MaxJobsPerSubmission)) }}
)

// jobList is a submission's jobs, and the pool that their room is from, if any.
type jobList struct {
	jobs []api.JobRequest
	pool *sync.Pool
}

func (l *jobList) moveTo(pool *sync.Pool) {
	moved := append(*pool.Get().(*[]api.JobRequest), l.jobs...)
	l.release()
	*l = jobList{moved, pool}
}

func (l *jobList) release() {
	if l.pool != nil {
		clear(l.jobs)
		l.pool.Put(new(l.jobs[:0]))
	}
	*l = jobList{}
}

// eachIn calls read for each member of the object, or item of the list, that comes next. A null has none.
func eachIn(decoder *json.Decoder, opening json.Delim, read func() error) error {
	token, err := decoder.Token()
	if token == nil || err != nil {
		return err
	} else if token != opening {
		return fmt.Errorf("%v stands where %v should", token, opening)
	}
	for decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
