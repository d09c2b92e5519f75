package wire

import (
	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Batch is a round of the log, or a part of a checkpoint.
type Batch struct {
	Epoch model.Epoch
	// Previous and PreviousEpoch name the round that a round follows.
	Previous      model.Sequence
	PreviousEpoch model.Epoch
	Records       []model.Record
}

// AppendBatch encodes a batch.
func AppendBatch(b []byte, batch Batch) []byte {
	b = appendMessage(b, &pb.Batch{
		Epoch: uint64(batch.Epoch), Previous: uint64(batch.Previous), PreviousEpoch: uint64(batch.PreviousEpoch),
	})
	var record pb.Record
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	var last model.Time
	var deltas deltaWriter
	for i := 0; i < len(batch.Records); i += 1 + int(record.Following) {
		r := batch.Records[i]
		s.reset()
		record.Elapsed = int64(r.At - last)
		record.Following = following(batch.Records[i:], continuesAssignment)
		if !deltas.encode(&record, batch.Records, i) {
			s.encodeEvent(&record, r.Event)
		}
		b = appendItem(b, batchRecords, &record)
		last = r.At
	}
	return b
}

// DecodeBatch undoes AppendBatch.
func DecodeBatch(data []byte) (Batch, error) {
	var m pb.Batch
	records, err := split(data, batchRecords, &m)
	if err != nil {
		return Batch{}, err
	}
	b := Batch{
		Epoch: model.Epoch(m.Epoch), Previous: model.Sequence(m.Previous), PreviousEpoch: model.Epoch(m.PreviousEpoch),
		Records: make([]model.Record, 0, records.count),
	}
	var d decoder
	var record pb.Record
	var last model.Record
	delta := &pb.Record_Delta{Delta: new(pb.Delta)}
	for _, item := range records.all {
		// Unmarshalling fills in the event that it finds there, if that is of the right kind.
		*delta.Delta = pb.Delta{Texts: delta.Delta.Texts[:0]}
		record = pb.Record{Event: delta}
		if err := record.UnmarshalVT(item); err != nil {
			return Batch{}, err
		}
		last.At += model.Time(record.Elapsed)
		switch {
		case record.GetLikewise() != nil:
			last.Event = d.likewise(record.GetLikewise(), b.Records)
		case record.Event != delta:
			last.Event = d.event(&record)
		case delta.Delta.Distance != 0:
			last.Event = d.delta(delta.Delta, b.Records)
		default:
			last.Event = d.event(&pb.Record{}) // it has none that this version knows
		}
		b.Records = append(b.Records, last)
		if record.Following > 0 {
			b.Records = d.appendAssignments(b.Records, record.Following)
		}
	}
	return b, d.err
}

func encodeReceipt(r model.Receipt) *pb.Receipt {
	return &pb.Receipt{
		User: []byte(r.User), Request: []byte(r.Request), Expires: int64(r.Expires), First: uint64(r.First),
		Count: int64(r.Count), Queues: each(r.Queues, view),
	}
}

func (d *decoder) receipt(m *pb.Receipt) model.Receipt {
	r := model.Receipt{
		User: shared[model.UserName](m.User), Request: model.RequestID(m.Request),
		Expires: model.Time(m.Expires), First: model.JobID(m.First), Count: int(m.Count),
	}
	for _, queue := range m.Queues {
		r.Queues = append(r.Queues, shared[model.QueueName](queue))
	}
	return r
}

func (s *scratch) jobState(state model.JobState) *pb.JobState {
	m := &pb.JobState{
		Job: s.wholeJob(state.Job), Pending: encodeIndices(state.Pending), Held: encodeIndices(state.Held),
		Done: int64(state.Done), Exited: int64(state.Exited), Unmet: encodeIndices(state.Unmet),
		Place: uint64(state.Place), Split: uint32(state.Split), Variants: each(state.Variants, encodeVariant),
		Rerun: encodeIndices(state.Reruns.Elements), RerunAttempt: uint32(state.Reruns.Attempt),
		Notes: each(state.Notes, encodeNote), StoppedByAdmin: encodeIndices(state.StoppedByAdmin),
		Met: encodeIndices(state.Met),
	}
	if state.Ends != nil {
		m.Ends = encodeEnds(0, state.Ends)
	}
	for len(s.runs) < len(state.Runs) {
		s.runs = append(s.runs, new(pb.Run))
	}
	m.Runs = s.runs[:len(state.Runs)]
	for i, run := range m.Runs {
		encodeRun(run, &state.Runs[i], model.Exit{})
		run.Allocation = s.encodeAllocation(state.Runs[i].Allocation)
	}
	for _, r := range state.Retries {
		m.Retries = append(m.Retries, encodeRun(new(pb.Run), &model.Run{
			ID: model.RunID{Index: r.Index, Attempt: r.Attempt}, Earlier: r.Earlier,
		}, model.Exit{}))
	}
	return m
}

func (d *decoder) jobState(m *pb.JobState) model.JobState {
	s := model.JobState{
		Job: d.job(m.Job), Pending: d.indices(m.Pending), Held: d.indices(m.Held),
		Done: int(m.Done), Exited: int(m.Exited), Unmet: d.indices(m.Unmet), Place: model.JobID(m.Place),
		Notes: each(m.Notes, d.note), StoppedByAdmin: d.indices(m.StoppedByAdmin), Runs: each(m.Runs, d.run),
		Split: model.Split(m.Split), Variants: each(m.Variants, d.variant), Met: d.indices(m.Met),
		Reruns: model.Reruns{Elements: d.indices(m.Rerun), Attempt: model.Attempt(m.RerunAttempt)},
	}
	if m.Ends != nil {
		s.Ends = d.ends(m.Ends)
	}

	for _, r := range m.Retries {
		s.Retries = append(s.Retries, model.Retry{
			Index: model.Index(r.Index), Attempt: model.Attempt(r.Attempt), Earlier: d.run(r).Earlier,
		})
	}
	return s
}
