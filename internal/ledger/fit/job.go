package fit

import (
	"time"

	"github.com/scoria-sched/scoria/api"
)

// LatestRun joins the Charges of the run that a job has, or ended with. It has no Peak if there is none.
func LatestRun(job *api.Job, ran time.Duration) Run {
	run := Run{Hosts: len(job.Run.Parts), Exclusive: job.Exclusive, CPU: job.Run.CPU, Ran: ran}
	if run.Hosts == 0 && job.Run.Host != "" {
		run.Hosts = 1
	}
	for i := range job.Charges {
		if c := &job.Charges[i]; c.Attempt == job.Run.Attempt {
			run.Slots = max(run.Slots, int(c.Slots))
			run.Reserved = max(run.Reserved, uint64(c.Reserved["mem"]*mb))
			run.Peak = c.MaxMemory
		}
	}
	switch job.End.Reason {
	case api.MemoryLimitReached, api.RunLimitReached, api.CPULimitReached, api.ProcessLimitReached:
		run.End = AtLimit
	case "":
		if job.State == api.Done {
			run.End = Succeeded
		}
	}
	return run
}
