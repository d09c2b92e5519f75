package web

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
)

// listJobs streams one api.Entry a line. Once it has begun, an error can only
// be told in the last line.
func listJobs(list func(context.Context, service.Caller, api.JobQuery, func(api.Entry) error) error) endpoint {
	return endpoint{out: reflect.TypeFor[api.Entry](), mediaType: jsonLines,
		serve: func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
			values := r.URL.Query()
			buffer := bufio.NewWriterSize(w, 32<<10)
			lines := &entryWriter{encoder: json.NewEncoder(buffer), fold: flagIn(values, "siblings")}
			values.Del("siblings")
			query, err := api.ParseJobQuery(values)
			if err != nil {
				return err
			}
			w.Header().Set("Content-Type", jsonLines)
			last := api.Entry{End: true}
			if err := list(r.Context(), caller, query, lines.write); err != nil && !lines.begun {
				return err
			} else if err != nil {
				last = api.Entry{Error: asAPIError(err)}
			}
			_ = errors.Join(lines.write(last), buffer.Flush()) // they fail only if the caller has gone
			return nil
		}}
}

const siblingsPerLine = 256

// entryWriter writes a listing and, with fold, jobs that are like the one before as its siblings.
type entryWriter struct {
	encoder     *json.Encoder
	fold, begun bool
	// last is the last job that was written in full, and siblings are yet to follow it.
	last, trial api.Job
	siblings    []api.Sibling
}

func (w *entryWriter) write(entry api.Entry) error {
	w.begun = true
	folded := w.fold && entry.Job != nil && w.take(entry.Job)
	if len(w.siblings) == siblingsPerLine || !folded && len(w.siblings) > 0 {
		if err := w.encoder.Encode(api.Entry{Siblings: w.siblings}); err != nil {
			return err
		}
		w.siblings = w.siblings[:0]
	}
	if folded {
		return nil
	} else if entry.Job != nil {
		w.last = *entry.Job
	}
	return w.encoder.Encode(entry)
}

// take makes a sibling of a job, if a reader would get that very job back.
func (w *entryWriter) take(j *api.Job) bool {
	if j.ID != w.last.ID || len(j.Indices) != 1 || j.Run.Host == "" {
		return false
	}
	s := api.Sibling{
		Index: j.Indices[0], Host: j.Run.Host, StartedAt: j.Run.StartedAt, PID: j.Run.PID, CPU: j.Run.CPU,
		MaxMemory: j.Run.MaxMemory, EndedAt: j.End.At,
	}
	w.trial = s.Of(w.last)
	if !isSameJob(&w.trial, j) {
		return false
	}
	w.siblings = append(w.siblings, s)
	return true
}

// isSameJob is reflect.DeepEqual, which would take half of the time that an array's listing does.
func isSameJob(a, b *api.Job) bool {
	return a.ID == b.ID && slices.Equal(a.Indices, b.Indices) && a.State == b.State && a.Redacted == b.Redacted &&
		asksTheSame(a, b) && isSameRun(&a.Run, &b.Run) && isSameEnd(a.End, b.End) &&
		a.OutputMailed == b.OutputMailed && a.KeptOutput == b.KeptOutput && a.Requirement == b.Requirement &&
		a.Requeued == b.Requeued && a.PreemptedBy == b.PreemptedBy && a.RunTime == b.RunTime &&
		a.EventsOmitted == b.EventsOmitted && a.RerunAt.Equal(b.RerunAt) && slices.Equal(a.Reasons, b.Reasons) &&
		isSameList(a.Events, b.Events) && isSameList(a.Charges, b.Charges) &&
		reflect.DeepEqual(&a.Forecast, &b.Forecast) && a.Charged == b.Charged
}

func asksTheSame(a, b *api.Job) bool {
	return a.User == b.User && a.Group == b.Group && a.Queue == b.Queue && a.Project == b.Project &&
		a.Name == b.Name && a.Array == b.Array && a.Command == b.Command && a.SubmitHost == b.SubmitHost &&
		a.SubmittedAt.Equal(b.SubmittedAt) && a.SubmitDir == b.SubmitDir && a.WorkDir == b.WorkDir &&
		a.Stdout == b.Stdout && a.Stderr == b.Stderr && a.UnixGroup == b.UnixGroup &&
		slices.Equal(a.Resources, b.Resources) && a.GPU == b.GPU && a.Hosts == b.Hosts && a.Exclusive == b.Exclusive &&
		a.Reservation == b.Reservation && a.ServiceClass == b.ServiceClass && a.WholeHosts == b.WholeHosts &&
		a.Attached == b.Attached && a.Extras == b.Extras && a.Priority == b.Priority && a.MinSlots == b.MinSlots &&
		a.MaxSlots == b.MaxSlots && a.Limits == b.Limits && a.OwnLimits == b.OwnLimits && a.Unit == b.Unit &&
		a.TempUnit == b.TempUnit && a.Dependency == b.Dependency && a.BeginAt.Equal(b.BeginAt) &&
		a.EndBy.Equal(b.EndBy) && a.Rerunnable == b.Rerunnable && a.Imported == b.Imported
}

func isSameRun(a, b *api.Run) bool {
	return a.Attempt == b.Attempt && a.Host == b.Host && a.Slots == b.Slots && isSameList(a.Parts, b.Parts) &&
		maps.Equal(a.Reserved, b.Reserved) && a.StartedAt.Equal(b.StartedAt) && a.PID == b.PID && a.Home == b.Home &&
		a.Dir == b.Dir && a.CPU == b.CPU && a.StdoutIsFolder == b.StdoutIsFolder &&
		a.StderrIsFolder == b.StderrIsFolder && a.Suspended == b.Suspended && a.Memory == b.Memory &&
		a.MaxMemory == b.MaxMemory && a.AverageMemory == b.AverageMemory && a.Threads == b.Threads &&
		a.Swap == b.Swap && a.MaxSwap == b.MaxSwap
}

func isSameEnd(a, b api.End) bool {
	if a.ExitCode != nil && b.ExitCode != nil && *a.ExitCode == *b.ExitCode {
		a.ExitCode = b.ExitCode
	}
	return a == b
}

// isSameList is for those that few jobs have.
func isSameList[T any](a, b []T) bool {
	return len(a) == len(b) && (len(a) == 0 || reflect.DeepEqual(a, b))
}
