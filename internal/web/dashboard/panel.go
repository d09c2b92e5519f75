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
	// latest is of the last span that has a value, and level of the last sample, so that a count is a whole number.
	latest summary = iota
	level
	mean
	// inAll is for lines of what each span has counted.
	inAll
)

func (s summary) String() string { return [...]string{"latest", "latest", "mean", "in all"}[s] }

func (s summary) of(f figures, l line) (value float64) {
	switch s {
	case level:
		return l.level
	case mean:
		return f.mean(l.values)
	case inAll:
		for _, count := range l.values {
			value += count
		}
		return value
	}
	return lastOf(l.values)
}

type unit struct {
	axis, legend func(float64) string
	top          float64
	larger       []float64
	isWhole      bool
}

var (
	inNumbers = unit{axis: brief, legend: amount}
	inCounts  = unit{axis: brief, legend: amount, isWhole: true}
	inPercent = unit{axis: percent, legend: percent, top: 1}
	inSeconds = unit{axis: seconds, legend: seconds, larger: []float64{60, 3600, 86400}}
	inBytes   = unit{axis: size, legend: size, larger: []float64{1 << 10, 1 << 20, 1 << 30, 1 << 40, 1 << 50}}
)

// drawing is a panel, drawn. SVG is empty if it has nothing to show.
type drawing struct {
	Title, LegendOf string
	// Step is set if each value counts what has happened in that time.
	Step   string
	SVG    template.HTML
	Legend []legendEntry
}

// legendEntry has a Count in place of its Value, or else an Href for its name, if it leads anywhere.
type legendEntry struct {
	Name, Value, Href string
	Count             template.HTML
	Colour            int

	amount float64
	lead   lead
}

func seriesQuery(panels []panel, since, until time.Time, more ...string) api.SeriesQuery {
	q := api.SeriesQuery{Names: more, Since: since, Until: until, Spans: spans}
	for _, p := range panels {
		q.Names = append(q.Names, strings.Fields(p.needs)...)
	}
	return q
}

// seriesQuery is for some panels over the page's range.
func (v *visit) seriesQuery(panels []panel) api.SeriesQuery {
	now := time.Now()
	return seriesQuery(panels, now.Add(-v.span), now)
}

func (v *visit) series(answer *figures, panels []panel) question {
	return v.seriesOf(answer, v.seriesQuery(panels))
}

func (v *visit) seriesOf(answer *figures, q api.SeriesQuery) question {
	return into(answer, func(ctx context.Context) (figures, error) {
		s, err := v.services.Master.Series(ctx, q)
		return figures(s), err
	})
}

// draw is that of figures, with legends that lead to their lists.
func (v *visit) draw(f figures, panels []panel) ([]drawing, error) {
	drawings, err := f.draw(panels)
	for _, d := range drawings {
		hasCounts := slices.ContainsFunc(d.Legend, func(e legendEntry) bool { return e.lead.of != "" })
		for i := range d.Legend {
			switch e := &d.Legend[i]; {
			case e.lead.of != "":
				e.Count = countLink(e.lead.of, e.amount, v.Link(e.lead.path, e.lead.pairs...))
			case e.lead.path != "":
				e.Href = v.Link(e.lead.path, e.lead.pairs...)
			case hasCounts:
				e.Value = "" // no list has just "all others", and the page's table counts each of them
			}
		}
	}
	return drawings, err
}

// draw gives a name the same colour in all the panels.
func (f figures) draw(panels []panel) (_ []drawing, err error) {
	lines := make([][]line, len(panels))
	for i, p := range panels {
		lines[i] = p.lines(f)
	}
	paint(lines)
	drawings := make([]drawing, len(panels))
	for i, p := range panels {
		if drawings[i], err = f.drawOne(p, lines[i]); err != nil {
			return nil, err
		}
	}
	return drawings, nil
}

func (f figures) drawOne(p panel, lines []line) (drawing, error) {
	d := drawing{Title: p.title, LegendOf: p.legend.String()}
	if len(f.Edges) < 3 || !slices.ContainsFunc(lines, line.hasAny) {
		return d, nil
	}
	if p.legend == inAll {
		d.Step = seconds(f.lengthOf(0))
	}
	c := chart.Chart{
		Times: f.Edges[1:], Stacked: p.stacked, Filled: p.filled, Label: p.unit.axis, Top: p.unit.top,
		Units: p.unit.larger, Whole: p.unit.isWhole,
	}
	for _, l := range lines {
		c.Lines = append(c.Lines, l.values)
		c.Palette = append(c.Palette, l.colour.variable())
		value := p.legend.of(f, l)
		d.Legend = append(d.Legend, legendEntry{
			Name: clip(shortName, l.name), Value: p.unit.legend(value), Colour: l.colour.variable(), amount: value,
			lead: l.lead,
		})
	}
	svg, err := c.SVG()
	d.SVG = template.HTML(svg) // it has numbers and times, and no other text
	return d, err
}

func (l line) hasAny() bool {
	return l.level > 0 || slices.ContainsFunc(l.values, func(v float64) bool { return v > 0 })
}

func lastOf(values []float64) float64 {
	for _, v := range slices.Backward(values) {
		if !math.IsNaN(v) {
			return v
		}
	}
	return 0
}

// stackBy is a panel of one series, parted by a label. LeadOf may be nil.
func stackBy(title, name, label string, leadOf func(string) lead) panel {
	return panel{
		title: title, needs: name, unit: inNumbers, stacked: true, legend: mean,
		lines: func(f figures) []line { return f.by(name, label, leadOf) },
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
		lines: func(f figures) []line { return []line{f.part("slots in use", "slots_used", "slots").in(blue)} }}
	workloadPanel = panel{title: "Workload, in jobs", unit: inCounts, legend: level, lines: workload,
		needs: "jobs started_jobs jobs_submitted_total jobs_finished_total"}
	waitPanel = panel{title: "Wait before starting", needs: "job_wait_seconds", unit: inSeconds, lines: figures.waits}

	userSlotsPanel = stackBy("Slots by user", "user_slots", "user", func(user string) lead {
		return toJobs("", "user", user, "state", "started")
	})
)

// workload takes for running what has started and is not known to do otherwise: release 0.1.0 did not tell those apart.
func workload(f figures) []line {
	inState := func(name string) lead { return toJobs(ofJobs, "state", name) }
	notRunning := f.inState("suspended", "unknown").line("", "started_jobs")
	running := f.inState("started").line("running", "jobs").minus(notRunning)
	lines := []line{
		running.in(blue).leading(inState("running")),
		f.inState("waiting").line("pending", "jobs").in(orange).leading(inState("pending")),
	}
	if stopped := f.inState("suspended").line("suspended", "started_jobs"); stopped.hasAny() {
		lines = append(lines, stopped.in(purple).leading(inState("suspended")))
	}
	ended := f.running(f.line("finished so far", "jobs_finished_total"))
	submitted := f.running(f.line("submitted so far", "jobs_submitted_total"))
	return append(lines, ended.in(teal).leading(toJobs(ofJobs, "ended", f.since())),
		submitted.in(grey).leading(toJobs(ofJobs, "submitted", f.since())))
}
