package wire

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// encodeRun overwrites m with all but the run's allocation, and returns it.
func encodeRun(m *pb.Run, r *model.Run, exit model.Exit) *pb.Run {
	*m = pb.Run{
		Job: uint64(r.ID.Job), Index: uint32(r.ID.Index), Attempt: uint32(r.ID.Attempt),
		Host: string(r.Host), Slots: r.Slots, AssignedAt: int64(r.AssignedAt),
		StartedAt: int64(r.Launch.At), Pid: r.Launch.PID, Home: view(r.Launch.Home), Dir: view(r.Launch.Dir),
		StdoutIsFolder: r.Launch.StdoutIsFolder, StderrIsFolder: r.Launch.StderrIsFolder,
		Cpu: int64(r.Usage.CPU), Memory: uint64(r.Usage.Memory), Swap: uint64(r.Usage.Swap),
		MaxMemory: uint64(r.Usage.MaxMemory), MaxSwap: uint64(r.Usage.MaxSwap),
		AverageMemory: uint64(r.Usage.AverageMemory), Threads: r.Usage.Threads,
		Output: view(r.Launch.Output), EndOutput: view(exit.Output), Requirement: view(r.Requirement),
		Suspended: r.Suspended, Killed: uint32(r.Killed), Unknown: r.Unknown, Requeued: uint32(r.Requeued),
		EndedAt: int64(exit.At), ExitCode: exit.Code, EndReason: uint32(exit.Reason), EndDetail: view(exit.Detail),
		PostFailed: exit.PostFailed, SuccessCode: exit.SuccessCode, ToBeHeld: r.ToBeHeld,
		Staged: r.Staged, WereStaged: r.WereStaged, Rare: encodeRare(r),
	}
	return m
}

func (d *decoder) run(m *pb.Run) model.Run {
	r := model.Run{
		ID:   model.RunID{Job: model.JobID(m.Job), Index: model.Index(m.Index), Attempt: model.Attempt(m.Attempt)},
		Host: model.HostName(m.Host), Slots: m.Slots, AssignedAt: model.Time(m.AssignedAt),
		Launch: model.Launch{
			At: model.Time(m.StartedAt), PID: m.Pid, StdoutIsFolder: m.StdoutIsFolder, StderrIsFolder: m.StderrIsFolder,
			Home: shared[string](m.Home), Dir: shared[string](m.Dir), Output: string(m.Output),
		},
		Usage: decodeUsage(m), Requirement: shared[string](m.Requirement),
		Suspended: m.Suspended, Killed: model.EndReason(m.Killed), Unknown: m.Unknown, ToBeHeld: m.ToBeHeld,
		Staged: m.Staged, Allocation: decodeAllocation(m.Allocation),
		Earlier: model.Earlier{Requeued: model.EndReason(m.Requeued), WereStaged: m.WereStaged},
	}
	if m.Rare != nil {
		d.rare(m.Rare, &r)
	}
	return r
}

func decodeExit(m *pb.Run) model.Exit {
	return model.Exit{
		At: model.Time(m.EndedAt), Code: m.ExitCode, Reason: model.EndReason(m.EndReason),
		Detail: string(m.EndDetail), PostFailed: m.PostFailed, Output: string(m.EndOutput), SuccessCode: m.SuccessCode,
	}
}

// encodeEnd overwrites m, and returns it.
func encodeEnd(m *pb.Run, e model.RunEnded, avoid model.HostList) *pb.Run {
	encodeRun(m, &model.Run{ID: e.Run, Usage: e.Usage, Earlier: model.Earlier{Avoid: avoid}}, e.Exit)
	m.KnownUntil = int64(e.KnownUntil)
	return m
}

func (d *decoder) end(m *pb.Run) model.RunRequeued {
	r := d.run(m)
	ended := model.RunEnded{Run: r.ID, Usage: r.Usage, Exit: decodeExit(m), KnownUntil: model.Time(m.KnownUntil)}
	return model.RunRequeued{RunEnded: ended, Avoid: r.Avoid}
}

// usageFields are in each message that has a usage.
type usageFields interface {
	GetCpu() int64
	GetMemory() uint64
	GetSwap() uint64
	GetMaxMemory() uint64
	GetMaxSwap() uint64
	GetAverageMemory() uint64
	GetThreads() int32
}

func decodeUsage(m usageFields) model.Usage {
	return model.Usage{
		CPU: time.Duration(m.GetCpu()), Memory: model.Bytes(m.GetMemory()), Swap: model.Bytes(m.GetSwap()),
		MaxMemory: model.Bytes(m.GetMaxMemory()), MaxSwap: model.Bytes(m.GetMaxSwap()),
		AverageMemory: model.Bytes(m.GetAverageMemory()), Threads: m.GetThreads(),
	}
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// AppendOutcomes encodes outcomes of one job, of which there must be at least one.
func AppendOutcomes(b []byte, outcomes ...*model.Outcome) []byte {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	m := &s.outcomes
	jobs, others := distinctJobs(outcomes)
	m.Job = s.keptJob(outcomes[0].Job)
	m.Others = each(jobs, func(j *model.Job) *pb.Job { return new(scratch).keptJob(j) })
	b = appendMessage(b, m)
	var account model.Account
	for _, o := range outcomes {
		s.reset()
		run := encodeRun(&s.run, &o.Run, o.Exit)
		run.Allocation = s.encodeAllocation(o.Run.Allocation)
		run.Charge = s.encodeCharge(o, account)
		run.Sequel = uint32(o.Sequel)
		run.Superseded = o.Superseded
		account = o.Charge.Account
		run.OtherJob = others[o.Job]
		run.LastAttempt = uint32(o.LastAttempt)
		run.Unstarted = encodeIndices(o.Unstarted)
		run.WaitingNotes = each(o.Notes, encodeNote)
		b = appendItem(b, outcomesRuns, run)
	}
	return b
}

// distinctJobs returns those other than the first outcome's, and their positions from 1. An array has several if some
// of its elements have been changed.
func distinctJobs(outcomes []*model.Outcome) (jobs []*model.Job, positions map[*model.Job]uint32) {
	for _, o := range outcomes {
		if o.Job == outcomes[0].Job || positions[o.Job] != 0 {
			continue
		}
		if positions == nil {
			positions = map[*model.Job]uint32{}
		}
		jobs = append(jobs, o.Job)
		positions[o.Job] = uint32(len(jobs))
	}
	return jobs, positions
}

// DecodeOutcomes undoes AppendOutcomes, and appends to outcomes.
func DecodeOutcomes(outcomes []model.Outcome, data []byte) ([]model.Outcome, error) {
	var m pb.Outcomes
	runs, err := split(data, outcomesRuns, &m)
	if err != nil {
		return nil, err
	} else if runs.count == 0 {
		return nil, errors.New("a list of outcomes is empty")
	}
	var d decoder
	jobs := append([]*model.Job{d.job(m.Job)}, each(m.Others, d.job)...)
	outcomes = slices.Grow(outcomes, runs.count)
	var account model.Account
	for _, item := range runs.all {
		r := d.nextRun(item)
		if int(r.OtherJob) >= len(jobs) {
			return nil, errors.New("an outcome is of a job that is missing")
		}
		outcomes = append(outcomes, model.Outcome{
			Job: jobs[r.OtherJob], Run: d.run(r), Unstarted: d.indices(r.Unstarted), Exit: decodeExit(r),
			Notes: each(r.WaitingNotes, d.note), LastAttempt: model.Attempt(r.LastAttempt),
			Sequel: model.Sequel(r.Sequel), Superseded: r.Superseded,
		})
		o := &outcomes[len(outcomes)-1]
		o.Charge = d.charge(r.Charge, o, account)
		account = o.Charge.Account
	}
	return outcomes, d.err
}
