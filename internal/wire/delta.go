package wire

import (
	"encoding/binary"
	"errors"

	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Single jobs come by the thousand, and differ only in their per-job fields. In a batch, the first of each template is
// written whole and each other as a delta from the last like it. That makes a deep queue several times smaller, and
// quicker to read.

// onlyElement is the set of a single job's elements.
var onlyElement = encodeIndices(model.Indices(0))

// encodeSingle writes the long form.
func (s *scratch) encodeSingle(m *pb.Record, e *model.SingleJobAdded) {
	s.single = e.Like.With(e.Own)
	if !e.IsNew {
		state := model.JobState{Job: &s.single, Pending: model.Indices(0), Place: e.Own.ID}
		m.Event = &pb.Record_JobState{JobState: s.jobState(state)}
		return
	}
	s.submitted = pb.JobSubmitted{Job: s.wholeJob(&s.single), Elements: onlyElement}
	m.Event = &pb.Record_Submitted{Submitted: &s.submitted}
}

// mostTemplates keeps the writer small where no two jobs are alike.
const mostTemplates = 512

// deltaWriter knows the position of the last record of each template.
type deltaWriter struct {
	last  map[*model.Job]int
	event pb.Record_Delta
	delta pb.Delta
}

// encode reports whether a record can be told by an earlier one, and if so fills in m.
func (w *deltaWriter) encode(m *pb.Record, records []model.Record, at int) bool {
	job, isSingle := records[at].Event.(model.SingleJobAdded)
	if !isSingle {
		return false
	}
	if w.last == nil {
		w.last = map[*model.Job]int{}
	} else if len(w.last) == mostTemplates {
		clear(w.last)
	}
	earlierAt, known := w.last[job.Like]
	w.last[job.Like] = at
	earlier, _ := records[earlierAt].Event.(model.SingleJobAdded)
	if !known || earlier.IsNew != job.IsNew {
		return false
	}
	w.delta = pb.Delta{
		Distance: uint32(at - earlierAt), IdLater: int64(job.Own.ID - earlier.Own.ID),
		SubmittedLater: int64(job.Own.SubmittedAt - earlier.Own.SubmittedAt), Texts: w.delta.Texts[:0],
	}
	for i, own := range &job.Own.Texts {
		kept := model.CommonPrefix(own, earlier.Own.Texts[i])
		w.delta.Texts = binary.AppendUvarint(w.delta.Texts, uint64(kept))
		w.delta.Texts = binary.AppendUvarint(w.delta.Texts, uint64(len(own)-kept))
		w.delta.Texts = append(w.delta.Texts, own[kept:]...)
	}
	w.event.Delta = &w.delta
	m.Event = &w.event
	return true
}

// singleBefore returns the job of the record that is so far from the end of a list.
func (d *decoder) singleBefore(records []model.Record, distance int) model.SingleJobAdded {
	if distance > 0 && distance <= len(records) {
		switch e := records[len(records)-distance].Event.(type) {
		case model.SingleJobAdded:
			return e
		case model.JobSubmitted:
			return model.SingleJobAdded{Like: e.Job, Own: e.Job.PerJobFields(), IsNew: true}
		case model.JobState:
			return model.SingleJobAdded{Like: e.Job, Own: e.Job.PerJobFields()}
		}
	}
	d.fail(errors.New("a job is like an earlier one, and there is none"))
	return model.SingleJobAdded{Like: new(model.Job)}
}

func (d *decoder) delta(m *pb.Delta, earlier []model.Record) model.Event {
	job := d.singleBefore(earlier, int(m.Distance))
	job.Own.ID += model.JobID(m.IdLater)
	job.Own.SubmittedAt += model.Time(m.SubmittedLater)
	rest := m.Texts
	number := func(most int) int {
		value, size := binary.Uvarint(rest)
		if size <= 0 || value > uint64(most) {
			d.fail(errors.New("the texts of a job are damaged"))
			return 0
		}
		rest = rest[size:]
		return int(value)
	}
	for i, was := range &job.Own.Texts {
		kept := number(len(was))
		added := min(number(len(rest)), len(rest))
		job.Own.Texts[i] = was[:kept] + string(rest[:added])
		rest = rest[added:]
	}
	return job
}

// likewise reads the deltas of format 1.
func (d *decoder) likewise(m *pb.Particulars, earlier []model.Record) model.Event {
	job := d.singleBefore(earlier, 1)
	whole := job.Like.With(job.Own)
	whole.ID = model.JobID(m.Id)
	whole.SubmittedAt += model.Time(m.SubmittedLater)
	whole.Name, whole.Command = string(m.Name), string(m.Command)
	whole.Stdout.Path, whole.Stderr.Path = string(m.Stdout), string(m.Stderr)
	job.Own = whole.PerJobFields()
	return job
}
