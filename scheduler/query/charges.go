package query

import "github.com/scoria-sched/scoria/scheduler/model"

// BusyHosts names those that have runs.
func (r *Reader) BusyHosts() (names []model.HostName) {
	for h := range r.core.Hosts.All {
		if h.HasRuns() {
			names = append(names, h.Name)
		}
	}
	return names
}

// Accrued appends what the runs on the first few hosts have been charged so far, and is not yet in history. It stops at
// the host with which it has about budget, and returns the rest.
func (r *Reader) Accrued(
	outcomes []model.Outcome, hosts []model.HostName, budget int,
) (_ []model.Outcome, rest []model.HostName) {
	for ; len(hosts) > 0 && len(outcomes) < budget; hosts = hosts[1:] {
		h := r.core.Hosts.Get(hosts[0])
		if h == nil {
			continue
		}
		for _, held := range h.Allocations() {
			if run := r.core.Jobs.Run(held.Run.ID); run.FirstHost == h {
				outcomes = r.core.Jobs.Accrued(outcomes, run)
			}
		}
	}
	return outcomes, hosts
}

// AccruedTo is Accrued for one run, which may have ended.
func (r *Reader) AccruedTo(id model.RunID) []model.Outcome {
	if run := r.core.Jobs.Run(id); run != nil {
		return r.core.Jobs.Accrued(nil, run)
	}
	return nil
}
