package storm

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
)

// forecastEvery is the gap between two forecasts that are asked for, in real time.
const forecastEvery = time.Second

// Forecasts sums up the answers about waiting jobs.
type Forecasts struct {
	// Of those Asked for, some gave a time, some one that the start is Later than, and the rest none.
	Asked   int `json:"asked"`
	Timed   int `json:"with_a_time"`
	Later   int `json:"later_than"`
	Untimed int `json:"without_a_time"`
	// Age is how long before its arrival an answer had been worked out.
	Age     Latency `json:"age"`
	Latency Latency `json:"latency"`
}

// forecastProbe asks when the last job of a batch starts, for any batch in which that still waits.
type forecastProbe struct {
	*submitter
	// waiting has those of the first seen accepted batches that have not been found to have started.
	waiting []acceptedBatch
	seen    int

	outlooks     map[api.Outlook]int
	age, latency *histogram
}

func newForecastProbe(s *submitter) *forecastProbe {
	return &forecastProbe{submitter: s, outlooks: map[api.Outlook]int{}, age: newHistogram(), latency: newHistogram()}
}

// run goes on until ctx ends. While no job waits it looks more often, so as to miss no time in which one does.
func (p *forecastProbe) run(ctx context.Context) error {
	for due := p.origin; sleepUntil(ctx, due); {
		began := time.Now()
		found, err := p.askAboutAny(ctx)
		if err != nil && ctx.Err() == nil && (!p.Chaos || api.CodeOf(err) != api.Unavailable) {
			return err
		}
		due = began.Add(probeEvery)
		if found {
			due = began.Add(forecastEvery)
		}
	}
	return nil
}

func (p *forecastProbe) askAboutAny(ctx context.Context) (found bool, err error) {
	p.mu.Lock()
	p.waiting = append(p.waiting, p.accepted[p.seen:]...)
	p.seen = len(p.accepted)
	p.mu.Unlock()
	for len(p.waiting) > 0 {
		i := rand.N(len(p.waiting))
		if found, err = p.ask(ctx, p.waiting[i]); found || err != nil {
			return found, err
		}
		p.waiting = slices.Delete(p.waiting, i, i+1)
	}
	return false, nil
}

// ask costs no forecast if the job has started.
func (p *forecastProbe) ask(ctx context.Context, b acceptedBatch) (waits bool, _ error) {
	last := api.JobRef{ID: b.ids[len(b.ids)-1]}
	if !p.Single {
		last.Elements = api.IndexList{{First: api.Index(b.size), Last: api.Index(b.size), Step: 1}}
	}
	query := api.JobQuery{
		JobFilter: api.JobFilter{Jobs: []api.JobRef{last}}, States: []api.State{api.Pending}, Forecast: true,
	}
	var told *api.Forecast
	began := time.Now()
	err := p.client.For(userName(b.user)).Jobs(ctx, query, func(e api.Entry) error {
		if e.Job != nil {
			told = &e.Job.Forecast
		}
		return nil
	})
	if err != nil || told == nil {
		return false, err
	}
	p.latency.record(time.Since(began))
	p.outlooks[told.Start.Outlook]++
	if !told.At.IsZero() {
		p.age.record(time.Since(told.At))
	}
	return true, nil
}

func (p *forecastProbe) summary() *Forecasts {
	f := &Forecasts{
		Timed: p.outlooks[api.OutlookExpected], Later: p.outlooks[api.OutlookLater],
		Age: p.age.summary(), Latency: p.latency.summary(),
	}
	f.Asked = int(f.Latency.Count)
	f.Untimed = f.Asked - f.Timed - f.Later
	return f
}
