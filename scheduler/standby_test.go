package scheduler_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestACoreThatOnlyReplaysLetsGoOfFinishedJobs(t *testing.T) {
	const pairs = 1000
	leader := scheduler.New()
	follower := scheduler.New()
	now := model.Time(time.Hour)
	leader.Advance(now)
	leader.Configure(fairQueue())
	must(0, leader.Join(1, model.Host{Name: "h", Slots: 2}, nil))
	var dependencies []weak.Pointer[model.Dependency]
	for i := range pairs {
		for _, after := range []*depend.Expression{nil, must(depend.Parse(fmt.Sprintf("done(%d)", 2*i+1)))} {
			n := scheduler.NewJob{Job: &model.Job{MinSlots: 1, MaxSlots: 1}, Elements: model.Indices(0), After: after}
			must(leader.Submit(scheduler.Submission{User: "u", Jobs: []scheduler.NewJob{n}}))
			if after != nil {
				dependencies = append(dependencies, weak.Make(n.Job.Dependency))
			}
		}
		for more := true; more; {
			leader.Schedule(100)
			round, orders := leader.Take()
			must(0, follower.Replay(round.Records))
			for _, o := range orders {
				leader.Report("h", []model.Report{{Run: o.Run, Exit: model.Exit{At: now}}})
			}
			more = len(orders) > 0
		}
	}
	runtime.GC()
	kept := 0
	for _, d := range dependencies {
		if d.Value() != nil {
			kept++
		}
	}
	if follower.LiveCount() != 0 || kept > pairs/5 {
		t.Errorf("with %d jobs and runs, it keeps the dependencies of %d", follower.LiveCount(), kept)
	}
}
