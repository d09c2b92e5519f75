package place

import (
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Transfer returns what keeps a job's runs from being counted as those of the
// job as it would be after a change: a limit, or else a host that its queue lacks.
func (hc *HostCache) Transfer(allocs []*Allocation, after *model.Job, req *Request) (reason pend.Reason) {
	var charged []*Counter
	more := map[*Counter]model.Amount{}
	for _, alloc := range allocs {
		probe := Allocation{Job: after, Run: alloc.Run, first: alloc.first, more: alloc.more}
		var holdings []model.Holding
		if alloc.Run.Allocation != nil {
			holdings = alloc.Run.Allocation.Holdings
		}
		hc.chargeRules(&probe, hc.CohortOf(after), consumerOf(after), holdings)
		for _, c := range probe.charges {
			charged = append(charged, c.counter)
			more[c.counter] += c.amount
		}
		for _, c := range alloc.charges {
			more[c.counter] -= c.amount
		}
		for h := range alloc.Hosts {
			if !req.mayUse(h) {
				reason = pend.Reason{Code: pend.HostIsNotInQueue, Subject: string(h.Name)}
			}
		}
	}
	for _, c := range charged {
		if more[c] > max(0, c.Room()) {
			return c.reason(more[c], c.Room())
		}
	}
	return reason
}
