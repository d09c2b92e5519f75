package scheduler_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// backlog is a cluster of 1,000 users on 200 hosts. Some of their jobs flow through
// it. Others, of 200 classes, wait for one kind of thing.
type backlog struct {
	core *scheduler.Cluster
	now  model.Time
	// flowing and holding are the runs of each sort, the oldest first.
	flowing, holding []model.Order
	steps            int
}

const (
	backlogUsers, backlogClasses = 1000, 200
	// One end in so many is of a job that holds what the backlog waits for.
	handOverEvery = 10
)

var backlogKinds = []string{"licences", "dependencies", "limits", "user limits", "host limits"}

// newBacklog has that many single jobs waiting. Even with none, the same licences or
// limits keep changing hands, among the elements of one array for each.
func newBacklog(kind string, waiting int) *backlog {
	c := &backlog{core: scheduler.New(), now: 1}
	config := fairQueue()
	config.Unit = model.MB
	scarce := model.Limit{
		Name: "scarce", Projects: model.Consumers{Written: "scarce"},
		Caps: []model.Cap{{Resource: model.Slots, Amount: units(100)}},
	}
	if kind == "user limits" {
		scarce.Users.Each = true
		scarce.Caps[0].Amount = model.One
	}
	if kind == "host limits" {
		scarce.Hosts.Each = true
		scarce.Caps[0].Amount = model.One
	}
	config.Limits = []model.Limit{scarce}
	c.core.Configure(config)
	for i := range 200 {
		must(0, c.core.Join(model.SessionID(i+1), model.Host{
			Name: model.HostName(fmt.Sprint("h", i)), Slots: 50, Memory: 1 << 40,
		}, nil))
	}
	for i := range 10 {
		must(0, c.core.Resources().CreateConsumable(model.Consumable{
			Name: model.ResourceName(fmt.Sprint("lic", i)), Total: units(10),
		}))
	}
	gate := c.submit(0, scheduler.NewJob{Job: &model.Job{}, Held: true}, 1)
	scarceJob := func(class int) scheduler.NewJob {
		n := scheduler.NewJob{
			Job: &model.Job{
				Name: "scarce", Request: &model.Request{
					Unit: model.MB, Resources: fmt.Sprintf("rusage[mem=%d]", class+1),
				},
			},
		}
		if kind == "licences" {
			n.Job.Request.Resources = fmt.Sprintf("rusage[mem=%d:lic%d=1]", class+1, class%10)
		} else {
			n.Job.Project = "scarce"
		}
		return n
	}
	for i := range waiting {
		n := scarceJob(i / backlogUsers % backlogClasses)
		if kind == "dependencies" {
			n.After = must(depend.Parse(fmt.Sprint(gate + model.JobID(i/2))))
		}
		c.submit(i%backlogUsers, n, 1)
	}
	for user := range backlogUsers {
		c.submit(user, scarceJob(user%10), 1_000_000)
	}
	c.schedule()
	for user := range backlogUsers {
		c.submit(user, scheduler.NewJob{Job: &model.Job{}}, 1_000_000)
	}
	c.schedule()
	return c
}

func (c *backlog) submit(user int, n scheduler.NewJob, size model.Index) model.JobID {
	n.Elements = model.Indices(0)
	if size > 1 {
		n.Elements = model.IndexSet{}
		n.Job.Array = &model.Array{}
		n.Elements.AddRange(1, size, 1)
	}
	defer c.core.Take()
	return must(c.core.Submit(scheduler.Submission{
		User: model.UserName(fmt.Sprint("user", user)), Jobs: []scheduler.NewJob{n},
	})).First
}

func (c *backlog) schedule() {
	c.core.Schedule(math.MaxInt)
	c.take()
}

func (c *backlog) take() {
	_, orders := c.core.Take()
	for _, o := range orders {
		if o.Job.Name == "scarce" {
			c.holding = append(c.holding, o)
		} else {
			c.flowing = append(c.flowing, o)
		}
	}
}

// end ends the oldest run of one sort.
func (c *backlog) end() {
	runs := &c.flowing
	c.steps++
	if c.steps%handOverEvery == 0 && len(c.holding) > 0 {
		runs = &c.holding
	}
	o := (*runs)[0]
	*runs = (*runs)[1:]
	c.now = c.now.Add(time.Millisecond)
	c.core.Advance(c.now)
	c.core.Report(backlogHosts[o.Session], []model.Report{{Run: o.Run, Exit: model.Exit{At: c.now}}})
}

var backlogHosts = func() (names []model.HostName) {
	for session := range 201 {
		names = append(names, model.HostName(fmt.Sprint("h", session-1)))
	}
	return names
}()

// Schedule's budget counts tries, so it shows what waiting jobs cost.
func TestWaitingJobsAreNotTriedInVain(t *testing.T) {
	for _, kind := range backlogKinds {
		c := newBacklog(kind, 20_000)
		vain := 0
		const ends = 2000
		for range ends {
			for c.end(); c.core.Schedule(1); {
				vain++
			}
			c.take()
		}
		if running := len(c.flowing) + len(c.holding); vain > ends/handOverEvery || running != 10_000 {
			t.Errorf("%s: %d ends cost %d tries that started nothing, and left %d running", kind, ends, vain, running)
		}
	}
}

func TestAJobMakesLittleGarbage(t *testing.T) {
	const most = 20
	c := newBacklog("licences", 20_000)
	if got := testing.AllocsPerRun(2000, func() { c.end(); c.schedule() }); got > most {
		t.Errorf("an end and a start allocate %v times, and at most %d are expected", got, most)
	}
}

// BenchmarkWaiting compares the cost of an end and a dispatch with a million jobs
// waiting and with none, turn and turn about in one process.
func BenchmarkWaiting(b *testing.B) {
	for _, kind := range backlogKinds {
		b.Run(kind, func(b *testing.B) {
			const steps = 20_000
			backlogs := [...]*backlog{newBacklog(kind, 0), newBacklog(kind, 1_000_000)}
			times := [2][]float64{}
			runtime.GC()
			for b.Loop() {
				for i, c := range backlogs {
					began := time.Now()
					for range steps {
						c.end()
						c.schedule()
					}
					times[i] = append(times[i], float64(time.Since(began))/steps)
				}
			}
			median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times[0]), "ns/none")
			b.ReportMetric(median(times[1]), "ns/million")
			b.ReportMetric(median(times[1])/median(times[0]), "ratio")
		})
	}
}
