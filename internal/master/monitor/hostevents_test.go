package monitor

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// joining is a core to which new hosts come, and a monitor of it.
type joining struct {
	*Monitor
	core  *scheduler.Cluster
	hosts int
}

func newJoining(t *testing.T) *joining {
	j := &joining{Monitor: must(New(nil, newStore(t))), core: scheduler.New()}
	j.core.Configure(&model.Config{})
	return j
}

func (j *joining) sampleAt(second, joins int) {
	for range joins {
		j.hosts++
		must(0, j.core.Join(model.SessionID(j.hosts), model.Host{Name: model.HostName(fmt.Sprint("h", j.hosts))}, nil))
	}
	s := newSample()
	s.addStats(j.core.Query().Stats())
	must(0, j.record(model.TimeOf(origin.Add(time.Duration(second)*time.Second)), s))
}

func (j *joining) eventsSince(since time.Time) (all cluster.HostEventPage) {
	q := cluster.HostEventQuery{Since: since, Match: func(*cluster.HostEvent) bool { return true }}
	for more := true; more; more = q.Before != 0 {
		page := must(j.HostEvents(q))
		all.Events = append(all.Events, page.Events...)
		all.Lost += page.Lost
		q.Before = page.Next
	}
	return all
}

func TestAPeriodHasTheEventsThatItsSeriesCounts(t *testing.T) {
	j := newJoining(t)
	for second := 2; second <= 200; second += 2 {
		j.sampleAt(second, []int{0, 1, 0, 3, 0, 0, 0, 0, 0, 60}[second/2%10])
	}
	j.sampleAt(100, 5) // the clock has been set back
	j.sampleAt(202, 0)
	for _, back := range []time.Duration{3 * time.Second, 37 * time.Second, time.Hour} {
		now := origin.Add(202 * time.Second)
		q := api.SeriesQuery{Names: []string{joins.name}, Since: now.Add(-back), Until: now}
		s := must(j.Series(t.Context(), q))
		var counted float64
		for span, rate := range s.Lines[0].Values {
			counted += rate * s.Edges[span+1].Sub(s.Edges[span]).Seconds()
		}
		events := j.eventsSince(s.Edges[0]).Events
		if len(events) != int(math.Round(counted)) {
			t.Errorf("%v are counted in the last %v, and %d listed", counted, back, len(events))
		}
		for i, e := range events {
			if e.Host != fmt.Sprint("h", j.hosts-i) || e.Kind != cluster.HostJoined {
				t.Fatalf("event %d of the last %v is %+v", i, back, e)
			}
		}
	}
}

func TestEventsThatCameTooFastAreSaidToBeLost(t *testing.T) {
	j := newJoining(t)
	j.sampleAt(2, 3)
	events := j.core.Query().Stats().Events
	events.Total += 10
	must(0, j.recordEvents(model.TimeOf(origin.Add(4*time.Second)), events))
	if got := j.eventsSince(origin.Add(2 * time.Second)); len(got.Events) != 3 || got.Lost != 7 {
		t.Errorf("%d are listed, and %d lost", len(got.Events), got.Lost)
	}
}
