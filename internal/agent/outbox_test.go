package agent

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestHowLongAnEndWaitsForCompany(t *testing.T) {
	for name, c := range map[string]struct {
		runs, ends int
		ran, want  time.Duration
	}{
		"on an idle host":     {1, 1, time.Hour, 0},
		"after a brief run":   {101, 1, time.Millisecond, 5 * time.Millisecond},
		"after a longer one":  {101, 1, 2560 * time.Millisecond, 10 * time.Millisecond},
		"after a long one":    {101, 1, time.Hour, 40 * time.Millisecond},
		"with enough others":  {101, enoughEnds, time.Hour, 5 * time.Millisecond},
		"on the largest host": {100_000, 1, time.Hour, holdFactor * maxEndHold},
	} {
		synctest.Test(t, func(t *testing.T) {
			sent := make(chan model.Update, 1)
			box := outbox{runs: c.runs, send: func(u model.Update) { sent <- u }}
			var news model.Update
			for range c.ends {
				news.Reports = append(news.Reports, model.Report{
					Launch: model.Launch{At: 1}, Exit: model.Exit{At: model.Time(1).Add(c.ran)},
				})
			}
			began := time.Now()
			box.add(news)
			if update := <-sent; time.Since(began) != c.want || len(update.Reports) != c.ends {
				t.Errorf("%s: %d ends left after %v, want %d after %v", name, len(update.Reports), time.Since(began),
					c.ends, c.want)
			}
		})
	}
}
