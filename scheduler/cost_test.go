package scheduler_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func fairQueue() *model.Config {
	return &model.Config{MaxArraySize: 1_000_000, DefaultQueues: []model.QueueName{"q"}, Queues: []model.Queue{{
		Name: "q", Factors: model.Factors{RunJob: 3, History: 1e12},
		Shares: []model.Share{{Kind: model.ShareDefault, Name: "default", Shares: 1}},
	}}}
}

func submitOne(core *scheduler.Cluster, user string, slots int32, size model.Index) {
	n := scheduler.NewJob{Job: &model.Job{MinSlots: slots, MaxSlots: slots, Array: &model.Array{}}}
	n.Elements.AddRange(1, size, 1)
	must(core.Submit(scheduler.Submission{User: model.UserName(user), Jobs: []scheduler.NewJob{n}}))
}

// Schedule's budget counts tries, so it shows what waiting jobs cost.
func TestOneFailedTryBlocksAClass(t *testing.T) {
	core := scheduler.New()
	core.Configure(fairQueue())
	if err := core.Join(1, model.Host{Name: "h", Slots: 2}, nil); err != nil {
		t.Fatal(err)
	}
	for i := range 5000 {
		submitOne(core, fmt.Sprint("user", i%500), 3, 1)
	}
	if core.Schedule(1) || core.Query().Stats().Misses.NoCapacity != 1 {
		t.Fatal("one try did not settle 5000 jobs of 500 users that need the same")
	}

	submitOne(core, "narrow", 1, 1000)
	core.Schedule(2)
	for range 100 {
		_, orders := core.Take()
		core.Report("h", []model.Report{{Run: orders[0].Run, Exit: model.Exit{At: 1}}})
		if more := core.Schedule(1); more || core.Untaken() != 3 {
			t.Fatal("refilling a slot took more than one try: the blocked class was tried again")
		}
	}
}

func BenchmarkEndAndDispatch(b *testing.B) {
	core := scheduler.New()
	core.Configure(fairQueue())
	if err := core.Join(1, model.Host{Name: "h", Slots: 100_000}, nil); err != nil {
		b.Fatal(err)
	}
	for i := range 1000 {
		submitOne(core, fmt.Sprint("user", i), 1, 1_000_000)
	}
	core.Schedule(100_000)
	_, running := core.Take()
	for i := 0; b.Loop(); i = (i + 1) % len(running) {
		core.Report("h", []model.Report{{Run: running[i].Run, Exit: model.Exit{At: 1}}})
		core.Schedule(1)
		_, orders := core.Take()
		running[i] = orders[0]
	}
}

func TestALimitThatIsOwedIsNotForgotten(t *testing.T) {
	s := &story{world: newWorld(t), out: new(strings.Builder)}
	s.core.Configure(&model.Config{
		MaxArraySize: 1, Queues: []model.Queue{
			{Name: "high", Priority: 2, Preempts: []model.QueueName{"low"}}, {Name: "low", Priority: 1},
		},
		Resources: []model.Resource{
			{Name: "soft", Consumable: true, Release: true, Pools: []model.ResourcePool{{Hosts: "all", Value: "9"}}},
		},
		Limits: []model.Limit{
			{Users: model.Consumers{Each: true}, Caps: []model.Cap{{Resource: "soft", Amount: model.One}}},
		},
	})
	run := func(a ...string) {
		s.submit(a)
		s.schedule()
	}
	must(0, errors.Join(s.join(model.Host{Name: "h1", Slots: 1}), s.join(model.Host{Name: "h2", Slots: 1})))
	run("ana", "queue=low", "m=h1", "R=rusage[soft=1]")
	run("bo", "queue=high", "m=h1")
	for i := range 5000 { // enough for idle limits to be swept
		run("cy", "queue=low", "m=h2", "R=rusage[soft=1]")
		s.finish(args{fmt.Sprint(3 + i)})
	}
	run("ana", "queue=low", "m=h2", "R=rusage[soft=1]")
	s.finish(args{"2"})
	s.schedule()
	if s.core.Query().Users()["ana"].Running != 1 {
		t.Errorf("ana has %+v", s.core.Query().Users()["ana"])
	}
}

func TestLoadReportsDoNotMakeSlotReservationsAgain(t *testing.T) {
	config := fairQueue()
	config.Queues[0].Reserve.On = true
	w := newWorld(t)
	w.core.Configure(config)
	must(0, w.join(model.Host{Name: "h", Slots: 2}))
	submitOne(w.core, "narrow", 1, 1)
	w.schedule()
	submitOne(w.core, "wide", 2, 1)
	w.schedule()
	w.core.Observe("h", &model.Load{}, nil)
	if w.core.Schedule(0) {
		t.Error("a load report has made work")
	}
	w.jump(w.core.Deadline().Sub(w.now))
	if !w.core.Schedule(0) {
		t.Error("it is never acted on")
	}
}
