package wire

import (
	"errors"

	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Single jobs come in long rows that differ only in their per-job fields. All but the first are
// written as a delta record of those alone, which makes a deep queue several times smaller, and quicker to read.

// untouched returns the job of an event which says no more than that it is single and pending.
func untouched(event model.Event) (job *model.Job, submitted bool) {
	single := func(elements model.IndexSet) bool { return elements.Has(0) && elements.Len() == 1 }
	switch e := event.(type) {
	case model.JobSubmitted:
		if single(e.Elements) && !e.Held {
			return e.Job, true
		}
	case model.JobState:
		if single(e.Pending) && e.Held.Empty() && e.Unmet.Empty() && e.Place == e.Job.ID && e.Ends == nil &&
			e.Done+e.Exited+len(e.Runs)+len(e.Retries)+len(e.Notes)+len(e.Variants) == 0 && e.Split == 0 &&
			e.Met.Empty() {
			return e.Job, false
		}
	}
	return nil, false
}

// encodeDelta reports whether the event can be told by the one before, and if so fills in m.
func encodeDelta(m *pb.Particulars, event, before model.Event) bool {
	job, submitted := untouched(event)
	if job == nil || job.ID == 0 {
		return false
	}
	template, templateSubmitted := untouched(before)
	if template == nil || submitted != templateSubmitted || !job.IsLike(template) {
		return false
	}
	*m = pb.Particulars{
		Id: uint64(job.ID), SubmittedLater: int64(job.SubmittedAt - template.SubmittedAt),
		Name: view(job.Name), Command: view(job.Command), Stdout: view(job.Stdout.Path), Stderr: view(job.Stderr.Path),
	}
	return true
}

func (d *decoder) delta(m *pb.Particulars, before model.Event) model.Event {
	template, submitted := untouched(before)
	if template == nil {
		d.fail(errors.New("a job is like the one before, and there is none"))
		return nil
	}
	p := model.PerJobFields{
		ID: model.JobID(m.Id), SubmittedAt: template.SubmittedAt + model.Time(m.SubmittedLater),
		Name: sameOrNew(template.Name, m.Name), Command: sameOrNew(template.Command, m.Command),
		Stdout: sameOrNew(template.Stdout.Path, m.Stdout), Stderr: sameOrNew(template.Stderr.Path, m.Stderr),
	}
	if submitted {
		return model.JobSubmitted{Job: new(template.With(p)), Elements: model.Indices(0)}
	}
	return model.JobState{Job: new(template.With(p)), Pending: model.Indices(0), Place: p.ID}
}

func sameOrNew(known string, text []byte) string {
	if known == string(text) {
		return known
	}
	return string(text)
}
