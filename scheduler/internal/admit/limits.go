package admit

import (
	"cmp"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// bounds are a queue's limits on each job, or an application's.
type bounds struct{ usual, most *model.Limits }

// fillLimits gives a job what it did not ask for, from the first that has a default or
// a maximum, and no more than any allows. It names the first key that the job is over.
func fillLimits(l *model.Limits, all ...bounds) (inherited model.LimitSet, exceeded string) {
	f := limitFiller{all: all, job: l, bit: 1}
	fill(&f, "RUNLIMIT", func(l *model.Limits) *time.Duration { return &l.Run })
	fill(&f, "CPULIMIT", func(l *model.Limits) *time.Duration { return &l.CPU })
	fill(&f, "MEMLIMIT", func(l *model.Limits) *model.Bytes { return &l.Memory })
	fill(&f, "PROCESSLIMIT", func(l *model.Limits) *int32 { return &l.Processes })
	fill(&f, "CORELIMIT", func(l *model.Limits) *model.Bytes { return &l.Core })
	fill(&f, "STACKLIMIT", func(l *model.Limits) *model.Bytes { return &l.Stack })
	fill(&f, "DATALIMIT", func(l *model.Limits) *model.Bytes { return &l.Data })
	fill(&f, "FILELIMIT", func(l *model.Limits) *model.Bytes { return &l.File })
	return f.inherited, f.exceeded
}

type limitFiller struct {
	all            []bounds
	job            *model.Limits
	bit, inherited model.LimitSet
	exceeded       string
}

func fill[N ~int32 | ~int64 | ~uint64](f *limitFiller, key string, field func(*model.Limits) *N) {
	limit := field(f.job)
	asked := *limit != 0
	for _, b := range f.all {
		most := *field(b.most)
		*limit = cmp.Or(*limit, *field(b.usual), most)
		switch {
		case most == 0 || *limit <= most:
		case asked:
			f.exceeded = cmp.Or(f.exceeded, key)
		default:
			*limit = most
		}
	}
	if !asked && *limit != 0 {
		f.inherited |= f.bit
	}
	f.bit <<= 1
}

// amendable are the limits on run time and CPU time, which can change while a job runs.
const amendable = model.RunLimit | model.CPULimit
