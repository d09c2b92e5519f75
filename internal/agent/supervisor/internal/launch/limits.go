package launch

import (
	"cmp"
	"fmt"
	"syscall"

	"github.com/scoria-sched/scoria/scheduler/model"
)

const block = 512

// processLimits are those that the kernel keeps for each process, with ulimit's flag and unit.
var processLimits = [...]struct {
	flag     string
	resource int
	unit     model.Bytes
	of       func(model.Limits) model.Bytes
}{
	{"-c", syscall.RLIMIT_CORE, block, func(l model.Limits) model.Bytes { return l.Core }},
	{"-f", syscall.RLIMIT_FSIZE, block, func(l model.Limits) model.Bytes { return l.File }},
	{"-s", syscall.RLIMIT_STACK, model.KB, func(l model.Limits) model.Bytes { return l.Stack }},
	{"-d", syscall.RLIMIT_DATA, model.KB, func(l model.Limits) model.Bytes { return l.Data }},
}

// setLimits returns steps of the prologue. The job's limits are soft, and only the maximum of its queue or its
// application is hard. Neither is more than the host allows anybody.
func (r *Run) setLimits() (steps []string) {
	site := r.Settings.Execution
	for _, limit := range processLimits {
		soft := limit.of(r.Job.Limits)
		var own syscall.Rlimit
		if soft == 0 || syscall.Getrlimit(limit.resource, &own) != nil {
			continue
		}
		set := func(kind string, value model.Bytes) string {
			return fmt.Sprintf("command ulimit %s %s %d || exit", kind, limit.flag,
				min(value, model.Bytes(own.Max))/limit.unit)
		}
		steps = append(steps, set("-S", soft))
		queue := limit.of(site.QueueLimits[r.Job.Queue])
		app := limit.of(site.ApplicationLimits[r.Job.More().Application])
		if hard := min(cmp.Or(queue, app), cmp.Or(app, queue)); hard != 0 {
			steps = append(steps, set("-H", max(hard, soft))) // it may have been lowered since the job was accepted
		}
	}
	return steps
}
