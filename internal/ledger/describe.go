package ledger

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Describe gives the charge of an outcome that has a run. It leaves out the words of its end, which are private.
func Describe(o *model.Outcome) api.Charge {
	c, r := &o.Charge, &o.Run
	out := api.Charge{
		Attempt: uint32(r.ID.Attempt), Queue: string(c.Account.Queue), Project: api.Text(c.Account.Project),
		Group: string(c.Account.Group), Account: c.Account.Share, Pool: c.Pool,
		Parts: []api.Part{{Host: string(r.Host), Slots: r.Slots}}, Begin: c.Begin.Std(),
		CPU: c.CPU, MaxMemory: uint64(r.Usage.MaxMemory), AverageMemory: uint64(r.Usage.AverageMemory),
		Requeued: o.Sequel == model.Requeued,
	}
	out.Ran, out.Suspended = c.Times()
	if r.Allocation != nil {
		out.Parts = nil
		for _, part := range r.Allocation.Parts {
			out.Parts = append(out.Parts, api.Part{Host: string(part.Host), Slots: part.Slots, GPUs: part.GPUs})
		}
	}
	for _, s := range c.Stretches {
		out.Slots = max(out.Slots, s.Slots)
		for _, q := range s.Held {
			if out.Reserved == nil {
				out.Reserved = map[string]float64{}
			}
			out.Reserved[string(q.Resource)] = max(out.Reserved[string(q.Resource)], q.Amount.Units())
		}
	}
	if o.Sequel == model.Continued {
		return out
	}
	out.End = api.End{At: o.Exit.At.Std(), Reason: api.EndReason(o.Exit.Reason.String()), PostFailed: o.Exit.PostFailed}
	if o.Exit.Code != model.NoExitCode {
		out.End.ExitCode = new(o.Exit.Code)
	}
	return out
}
