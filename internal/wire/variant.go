package wire

import (
	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func encodeVariant(v model.VariantState) *pb.Variant {
	return &pb.Variant{
		Job: new(scratch).wholeJob(v.Job), Elements: encodeIndices(v.Elements), Place: uint64(v.Place),
		Split: uint32(v.Split),
	}
}

func (d *decoder) variant(m *pb.Variant) model.VariantState {
	return model.VariantState{
		Job: d.job(m.Job), Elements: d.indices(m.Elements), Place: model.JobID(m.Place), Split: model.Split(m.Split),
	}
}

func encodeOrder(e model.JobsReordered) *pb.JobsReordered {
	return &pb.JobsReordered{
		Jobs: convertIDs[uint64](e.Jobs), Places: convertIDs[uint64](e.Places),
		Variants: each(e.Variants, convertNumber[uint32]), Splits: each(e.Splits, convertNumber[uint32]),
	}
}

func decodeOrder(m *pb.JobsReordered) model.JobsReordered {
	return model.JobsReordered{
		Jobs: convertIDs[model.JobID](m.Jobs), Places: convertIDs[model.JobID](m.Places),
		Variants: each(m.Variants, convertNumber[model.Variant]), Splits: each(m.Splits, convertNumber[model.Split]),
	}
}

func convertNumber[To, From ~uint32](n From) To { return To(n) }

func (s *scratch) rerun(e model.JobRerun) *pb.JobRerun {
	m := &pb.JobRerun{
		Job: s.wholeJob(e.Job), Elements: encodeIndices(e.Elements), Held: e.Held, Awaits: e.Awaits,
		Attempt: uint32(e.Attempt), Place: uint64(e.Place), Split: uint32(e.Split),
	}
	if e.First != nil {
		m.First = new(scratch).wholeJob(e.First)
	}
	if e.Ends != nil {
		m.Ends = encodeEnds(0, e.Ends)
	}
	return m
}

func (d *decoder) rerun(m *pb.JobRerun) model.JobRerun {
	e := model.JobRerun{
		Job: d.job(m.Job), Elements: d.indices(m.Elements), Held: m.Held, Awaits: m.Awaits,
		Attempt: model.Attempt(m.Attempt), Place: model.JobID(m.Place), Split: model.Split(m.Split),
	}
	if m.First != nil {
		e.First = d.job(m.First)
	}
	if m.Ends != nil {
		e.Ends = d.ends(m.Ends)
	}
	return e
}
