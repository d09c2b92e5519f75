package launch

import (
	"cmp"
	"fmt"
	"time"

	"github.com/scoria-sched/scoria/internal/ledger/fit"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// ran leaves out the time that it was suspended.
func (r *Run) ran(result model.Report) time.Duration {
	return max(0, result.Exit.At.Sub(result.Launch.At)-r.Suspended)
}

// reservedMemory is that on this host, the only one whose usage is known here, as of the run's start.
func (r *Run) reservedMemory() (megabytes float64) {
	for _, h := range r.Holdings {
		if h.Resource == model.Memory && h.Host == r.parts()[0].Host {
			megabytes += h.Amount.Units()
		}
	}
	return megabytes
}

// requestedMemory returns the values of LSF's two rows: what was reserved, and what was left of that.
func (r *Run) requestedMemory(peak model.Bytes) (total, delta string) {
	reserved := r.reservedMemory()
	if reserved == 0 {
		return "-", "-"
	}
	return fmt.Sprintf("%.2f MB", reserved), fmt.Sprintf("%.2f MB", reserved-float64(max(1, peak/model.MB)))
}

// wasteRows come after LSF's. They must be few: a client looks for the report among the last 30 lines of the file.
func (r *Run) wasteRows(result model.Report) [][2]string {
	run := fit.Run{
		Hosts: 1, Slots: int(r.Slots), Reserved: uint64(r.reservedMemory() * float64(model.MB)),
		Ran: r.ran(result), CPU: result.Usage.CPU, Peak: uint64(result.Usage.MaxMemory),
	}
	if !run.IsMeasured() {
		return nil
	} else if len(r.parts()) > 1 || cmp.Or(r.Job.Request, &model.Request{}).Exclusive {
		// Only the master knows what it had of whole hosts, and what it used on others.
		return [][2]string{{"Reserved and used", fmt.Sprintf("see bjobs -l %d", r.ID.Job)}}
	}
	if result.Exit.Succeeded() && result.Exit.Reason == model.EndedByItself {
		run.End = fit.Succeeded
	}
	rows := [][2]string{{"Slots", run.DescribeSlots()}}
	var need fit.Need
	need.Add(run)
	switch advice := need.Advice(); {
	case advice == "":
		return rows
	case r.Job.Array == nil:
		return append(rows, [2]string{"Would have sufficed", advice})
	default:
		return append(rows, [2]string{"Would have sufficed for this element", advice},
			[2]string{"For the whole array", fmt.Sprintf("see bjobs -l %d", r.ID.Job)})
	}
}
