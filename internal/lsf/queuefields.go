package lsf

import (
	"fmt"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
)

// queueFields are those of bqueues. Unless wide, the status does not say why a queue is inactive.
func queueFields(wide bool) tabular.Fields[api.Queue] {
	type queue = api.Queue
	field, absent := tabular.Text[queue], tabular.Absent[queue]
	slots := func(names, key string) tabular.Field[queue] {
		return field(names, 10, func(q queue) string { return slotLimit(q.SlotLimits, key) })
	}
	bytes := func(names string, of func(queue) uint64) tabular.Field[queue] {
		return field(names, 8, func(q queue) string { return size(of(q)) }).Sized(of)
	}
	return slices.Concat(tabular.Fields[queue]{
		field("queue_name qname", 15, func(q queue) string { return q.Name }),
		field("description desc", 50, func(q queue) string { return q.Description }),
		countField("priority prio", func(q queue) int { return int(q.Priority) }),
		field("status stat", 15, func(q queue) string { return queueStatus(q, wide) }),
		slots("max", "QJOB_LIMIT"),
		slots("jl_u jlu jl/u", "UJOB_LIMIT"),
		slots("jl_p jlp jl/p", "PJOB_LIMIT"),
		slots("jl_h jlh jl/h", "HJOB_LIMIT"),
		countField("njobs", func(q queue) int { return q.Slots.Total() }),
		countField("pend", func(q queue) int { return q.Slots.Pending }),
		countField("susp", func(q queue) int { return q.Slots.Suspended + q.Slots.Paused }),
	}, startedFields(func(q queue) api.Slots { return q.Slots }), tabular.Fields[queue]{
		countField("pjobs", func(q queue) int { return q.Waiting }),
		countField("nice", func(q queue) int { return int(q.Nice) }),
		bytes("max_corelimit corelimit", func(q queue) uint64 { return q.MaxLimits.Core }),
		field("max_cpulimit cpulimit", 30, func(q queue) string { return minutes(q.MaxLimits.CPU) }),
		field("default_cpulimit def_cpulimit", 30, func(q queue) string { return minutes(q.DefaultLimits.CPU) }),
		bytes("max_datalimit datalimit", func(q queue) uint64 { return q.MaxLimits.Data }),
		bytes("default_datalimit def_datalimit", func(q queue) uint64 { return q.DefaultLimits.Data }),
		bytes("max_filelimit filelimit", func(q queue) uint64 { return q.MaxLimits.File }),
		bytes("max_memlimit memlimit", func(q queue) uint64 { return q.MaxLimits.Memory }),
		bytes("default_memlimit def_memlimit", func(q queue) uint64 { return q.DefaultLimits.Memory }),
		field("max_processlimit processlimit", 8, func(q queue) string { return unlessZero(q.MaxLimits.Processes) }),
		field("default_processlimit def_processlimit", 8, func(q queue) string {
			return unlessZero(q.DefaultLimits.Processes)
		}),
		field("max_runlimit runlimit", 12, func(q queue) string { return minutes(q.MaxLimits.Run) }),
		field("default_runlimit def_runlimit", 12, func(q queue) string { return minutes(q.DefaultLimits.Run) }),
		bytes("max_stacklimit stacklimit", func(q queue) uint64 { return q.MaxLimits.Stack }),
		absent("max_swaplimit swaplimit", 8),
		field("max_tasklimit tasklimit", 6, func(q queue) string { return unlessZero(q.MaxSlots) }),
		field("min_tasklimit", 6, func(q queue) string { return unlessZero(q.MinSlots) }),
		field("default_tasklimit def_tasklimit", 6, func(q queue) string { return unlessZero(q.DefaultSlots) }),
		absent("max_threadlimit threadlimit", 6),
		absent("default_threadlimit def_threadlimit", 6),
		field("res_req", 20, func(q queue) string { return string(q.Requirement) }),
		field("hosts", 50, func(q queue) string { return q.Hosts }),
	})
}

func minutes(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", d.Minutes())
}
