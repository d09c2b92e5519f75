package dashboard

import (
	"context"
	"html/template"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/web/chart"
)

// spans is about how many values a line has.
const spans = 100

// panel says how to draw a chart.
type panel struct {
	title string
	// needs names the series that lines reads, with blanks between.
	needs string
	lines func(figures) []line
	unit  unit
	// It is as in a chart.Chart.
	stacked, filled bool
	legend          summary
}

// summary is what a legend says of each line.
type summary uint8

const (
	latest summary = iota
	mean
	// inAll is for a rate a minute.
	inAll
)

func (s summary) String() string { return [...]string{"latest", "mean", "in all"}[s] }

func (s summary) of(f figures, values []float64) float64 {
	switch s {
	case mean:
		return f.mean(values)
	case inAll:
		return math.Round(f.total(values) / 60)
	}
	return lastOf(values)
}

type unit struct {
	axis, legend func(float64) string
	top          float64
	larger       []float64
}

var (
	inNumbers = unit{axis: brief, legend: amount}
	inPercent = unit{axis: percent, legend: percent, top: 1}
	inSeconds = unit{axis: seconds, legend: seconds, larger: []float64{60, 3600, 86400}}
)

// drawing is a panel, drawn. SVG is empty if it has nothing to show.
type drawing struct {
	Title, LegendOf string
	SVG             template.HTML
	Legend          []legendEntry
}

type legendEntry struct {
	Name, Value string
	Colour      int
}

func seriesQuery(panels []panel, since, until time.Time, more ...string) api.SeriesQuery {
	q := api.SeriesQuery{Names: more, Since: since, Until: until, Spans: spans}
	for _, p := range panels {
		q.Names = append(q.Names, strings.Fields(p.needs)...)
	}
	return q
}

// series is the question for some panels over the page's range.
func (v *visit) series(answer *figures, panels []panel) func(context.Context) error {
	return into(answer, func(ctx context.Context) (figures, error) {
		now := time.Now()
		s, err := v.services.Master.Series(ctx, seriesQuery(panels, now.Add(-v.span), now))
		return figures(s), err
	})
}

func (f figures) draw(panels []panel) ([]drawing, error) {
	drawings := make([]drawing, len(panels))
	for i, p := range panels {
		d := &drawings[i]
		c := chart.Chart{
			Stacked: p.stacked, Filled: p.filled, Label: p.unit.axis, Top: p.unit.top, Units: p.unit.larger,
		}
		d.Title, d.LegendOf = p.title, p.legend.String()
		lines := p.lines(f)
		if len(f.Edges) < 3 || !slices.ContainsFunc(lines, func(l line) bool {
			return slices.ContainsFunc(l.values, func(v float64) bool { return v > 0 })
		}) {
			continue
		}
		for colour, l := range lines {
			c.Lines = append(c.Lines, l.values)
			d.Legend = append(d.Legend, legendEntry{
				Readable(l.name), p.unit.legend(p.legend.of(f, l.values)), colour,
			})
		}
		c.Times = f.Edges[1:]
		svg, err := c.SVG()
		if err != nil {
			return nil, err
		}
		d.SVG = template.HTML(svg) // it has numbers and times, and no other text
	}
	return drawings, nil
}

func lastOf(values []float64) float64 {
	for _, v := range slices.Backward(values) {
		if !math.IsNaN(v) {
			return v
		}
	}
	return 0
}

// stackBy is a panel of one series, parted by a label.
func stackBy(title, name, label string) panel {
	return panel{
		title: title, needs: name, unit: inNumbers, stacked: true, legend: mean, lines: func(f figures) []line {
			return f.by(name, label)
		},
	}
}

// perMinute is stackBy for a counter of what is rare.
func perMinute(title, name, label string) panel {
	return panel{
		title: title, needs: name, unit: inNumbers, stacked: true, legend: inAll, lines: func(f figures) []line {
			return scaled(60, f.by(name, label)...)
		},
	}
}

func percentilesOf(title, name string) panel {
	return panel{
		title: title, needs: name, unit: inSeconds, lines: func(f figures) []line { return f.percentiles(name) },
	}
}

// The panels that the report has too.
var (
	utilisationPanel = panel{title: "Slot utilisation", needs: "slots slots_used", unit: inPercent, filled: true,
		lines: func(f figures) []line {
			return []line{{"slots in use", over(f.sum("slots_used"), f.sum("slots"))}}
		}}
	workloadPanel = panel{title: "Workload, in jobs", needs: "jobs jobs_submitted_total jobs_finished_total",
		unit: inNumbers, lines: func(f figures) []line {
			return []line{
				{"running", f.inState("started").sum("jobs")}, {"pending", f.inState("waiting").sum("jobs")},
				{"finished so far", f.running(f.sum("jobs_finished_total"))}, {
					"submitted so far", f.running(f.sum("jobs_submitted_total")),
				},
			}
		}}
	waitPanel      = percentilesOf("Wait before starting", "job_wait_seconds")
	userSlotsPanel = stackBy("Slots by user", "user_slots", "user")
)
