package agent

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// gated is a gate on a host of two slots, on which jobs 1 and 2 run, and 3 and 4 are staged.
type gated struct {
	*gate
	t      *testing.T
	events chan string
}

func newGated(t *testing.T) *gated {
	g := &gated{t: t, events: make(chan string, 16)}
	g.gate = newGate(func(d model.Dispatch) error {
		for _, order := range d.Orders {
			verb := map[model.OrderKind]string{model.OrderStart: "start", model.OrderKill: "kill"}[order.Kind]
			g.events <- fmt.Sprint(verb, " ", order.Run.Job)
		}
		return nil
	}, func(reports []model.Report) {
		for _, report := range reports {
			g.events <- fmt.Sprint("back ", report.Run.Job)
		}
	})
	t.Cleanup(g.close)
	g.order(startOf(1, 0), startOf(2, 0), startOf(3, 2), startOf(4, 2))
	g.expect("start 1, start 2")
	return g
}

func startOf(job model.JobID, within int32) model.Order {
	return model.Order{
		Kind: model.OrderStart, Run: model.RunID{Job: job}, Job: &model.Job{}, Slots: 1, SlotLimit: within,
	}
}

func (g *gated) order(orders ...model.Order) {
	if err := g.obey(model.Dispatch{Orders: orders}); err != nil {
		g.t.Fatal(err)
	}
}

func (g *gated) end(job model.JobID) {
	if _, err := g.observe([]model.Report{{Run: model.RunID{Job: job}, Exit: model.Exit{At: 1}}}); err != nil {
		g.t.Fatal(err)
	}
}

func (g *gated) expect(want string) {
	g.t.Helper()
	synctest.Wait()
	var got []string
	for len(g.events) > 0 {
		got = append(got, <-g.events)
	}
	if got := strings.Join(got, ", "); got != want {
		g.t.Errorf("got %q, want %q", got, want)
	}
}

func TestStagedRunsStartInOrderAsSlotsComeFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(t)
		g.end(2)
		g.expect("start 3")
		g.end(2)
		g.expect("")
		g.order(startOf(5, 0))
		g.end(1)
		g.expect("start 5")
		g.end(3)
		g.expect("start 4")
	})
}

func TestAnOrderForAStagedRunHandsItBackUnlessItHasStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(t)
		g.end(1)
		g.order(model.Order{Kind: model.OrderKill, Run: model.RunID{Job: 3}})
		g.order(model.Order{Kind: model.OrderKill, Run: model.RunID{Job: 4}})
		g.end(2)
		g.expect("start 3, kill 3, back 4")
	})
}

func TestARecallHandsBackAllThatWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(t)
		g.order(model.Order{Kind: model.OrderRecall})
		g.end(1)
		g.expect("back 3, back 4")
	})
}

func TestEachStagedRunHasItsOwnPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(t)
		time.Sleep(time.Second)
		g.order(startOf(5, 2))
		g.end(1)
		time.Sleep(model.StagedPatience - time.Second)
		g.expect("start 3, back 4")
		time.Sleep(time.Second)
		g.expect("back 5")
	})
}

func TestAClosedGateStartsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(t)
		g.close()
		g.end(1)
		time.Sleep(model.StagedPatience)
		g.expect("")
	})
}

func TestHowManySuccessorsAHostAsksFor(t *testing.T) {
	const slots = 100
	for name, c := range map[string]struct {
		runTime     time.Duration
		together    int
		least, most int32
	}{
		"an ordinary pace":         {10 * time.Minute, 1, 0, 0},
		"long runs in one bunch":   {time.Hour, slots, 0, 0},
		"runs of four seconds":     {4 * time.Second, 1, 17, 19},
		"the same in bunches of 5": {4 * time.Second, 5, 15, 19},
		"the same in one bunch":    {4 * time.Second, slots, 0, 0},
		"brief runs in one bunch":  {lead / 2, slots, 2 * slots * 9 / 10, 2 * slots},
	} {
		var p pace
		var begun occupancy
		var ended, started model.JobID
		now := time.Now()
		for range 200 {
			ran := c.runTime * time.Duration(c.together)
			now = now.Add(ran / slots)
			p.observe(now, c.together, ran, slots)
			for range c.together {
				if started-ended == slots {
					ended++
					begun.remove(model.RunID{Job: ended})
				}
				started++
				begun.count(model.RunID{Job: started}, 1, now)
			}
		}
		if got := p.successors(now, &begun); got < c.least || got > c.most {
			t.Errorf("%s: %d, want %d to %d", name, got, c.least, c.most)
		}
		quiet := 2 * model.StagedPatience
		if c.together == slots {
			quiet *= 2 // so many ends take longer to fade
		}
		if got := p.successors(now.Add(quiet), &begun); got != 0 {
			t.Errorf("%s: %d when runs have ceased to end", name, got)
		}
	}
}
