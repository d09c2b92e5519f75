package scheduler_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// BenchmarkPendingJob gives the time to submit, and the memory of, single jobs that differ only in their command.
func BenchmarkPendingJob(b *testing.B) {
	const jobs = 200_000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		before := heap()
		core := scheduler.New()
		core.Configure(fairQueue())
		for i := range jobs {
			n := scheduler.NewJob{Job: &model.Job{Command: fmt.Sprint("run ", i)}, Elements: model.Indices(0)}
			must(core.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{n}}))
			core.Take()
		}
		b.ReportMetric((heap()-before)/jobs, "bytes/job")
		runtime.KeepAlive(core)
	}
}
