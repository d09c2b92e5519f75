package dashboard

import (
	"cmp"
	"math"
	"slices"
)

var schedulerPanels = []panel{
	stackBy("State transitions a second, by queue", "job_transitions_total", "queue", nil),
	{title: "Failed tries at placing, a second", needs: "placement_failures_total", unit: inNumbers, stacked: true,
		legend: mean, lines: func(f figures) []line {
			lines := f.by("placement_failures_total", "reason", nil)
			for i := range lines {
				lines[i].name = words(lines[i].name)
			}
			return lines
		}},
	percentilesOf("Time to decide a round", "round_decide_seconds"),
	percentilesOf("Time to sync a round", "round_sync_seconds"),
	{title: "Rounds and events a second", needs: "round_sync_seconds log_records_total", unit: inNumbers, legend: mean,
		lines: func(f figures) []line {
			return []line{
				f.line("events", "log_records_total").in(blue), f.line("rounds", "round_sync_seconds").in(teal),
			}
		}},
	stackBy("Queries a second, by user", "queries_total", "user", nil),
}

type poller struct {
	User          string
	Count         int
	Rate, OfFirst float64
}

func schedulerPage(v *visit) (_ any, err error) {
	var page struct {
		Charts  []drawing
		Pollers []poller
		IsIdle  bool
	}
	var f figures
	if err := v.ask(v.series(&f, schedulerPanels)); err != nil {
		return nil, err
	}
	for user, l := range f.groups("queries_total", "user") {
		page.Pollers = append(page.Pollers, poller{
			User: user, Count: int(math.Round(f.total(l.values))), Rate: f.mean(l.values),
		})
	}
	slices.SortFunc(page.Pollers, func(a, b poller) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.User, b.User))
	})
	page.Pollers = page.Pollers[:min(len(page.Pollers), 10)]
	for i := range page.Pollers {
		page.Pollers[i].OfFirst = ratio(page.Pollers[i].Rate, page.Pollers[0].Rate)
	}
	page.IsIdle = !f.line("", "job_transitions_total").hasAny()
	page.Charts, err = v.draw(f, schedulerPanels)
	return page, err
}
