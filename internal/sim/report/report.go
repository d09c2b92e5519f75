// Package report writes what came of a replay, or of two: as text, as JSON and as a page.
package report

import (
	_ "embed"
	"encoding/json"
	"io"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/internal/web/dashboard"
)

// Report is a workload's Result, and perhaps how that differs from another.
type Report struct {
	Workload string `json:"workload"`
	*sim.Result
	LeftOut  []sim.Cause `json:"left_out"`
	Adjusted []sim.Cause `json:"adjusted"`
	Assumed  []string    `json:"assumed,omitempty"`
	// RealWaits is nil unless the workload knows them.
	RealWaits *sim.RealWaits `json:"real_waits,omitempty"`

	Against *sim.Result  `json:"against,omitempty"`
	Changes []sim.Change `json:"changes,omitzero"`
}

// New may be given nil for against.
func New(w *sim.Workload, tried, against *sim.Result) *Report {
	r := &Report{
		Workload: w.Source, Result: tried, LeftOut: w.LeftOut.List(), Adjusted: w.Adjusted.List(), Against: against,
		Assumed: w.Assumed,
	}
	if w.HasRealWaits {
		r.RealWaits = sim.CompareWithReal(tried)
	}
	for _, result := range r.Results() {
		r.Adjusted = append(r.Adjusted, result.Adjusted...)
	}
	if against != nil {
		r.Changes = append([]sim.Change{}, sim.Compare(tried, against)...)
	}
	return r
}

// WriteJSON writes all of it.
func (r *Report) WriteJSON(w io.Writer) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(r)
}

// Results returns the one or two.
func (r *Report) Results() []*sim.Result {
	if r.Against == nil {
		return []*sim.Result{r.Result}
	}
	return []*sim.Result{r.Result, r.Against}
}

// Remark is about the jobs that the figures lack, or have only in part.
type Remark struct {
	Title string
	Jobs  int
	// Causes are the commonest, and Others counts the jobs of the rest.
	Causes []sim.Cause
	Others int
}

// Remarks returns those that are true of any job.
func (r *Report) Remarks() []Remark {
	remarks := []Remark{
		newRemark("Left out of the workload", r.LeftOut), newRemark("Not replayed just as they were", r.Adjusted),
	}
	for _, result := range r.Results() {
		remarks = append(remarks, newRemark("Not run with "+result.Conf, result.WhyNotRun),
			newRemark("Cut short with "+result.Conf, result.WhyCutShort))
	}
	return slices.DeleteFunc(remarks, func(r Remark) bool { return r.Jobs == 0 })
}

func newRemark(title string, causes []sim.Cause) Remark {
	const mostCauses = 10
	r := Remark{Title: title, Causes: causes[:min(len(causes), mostCauses)]}
	for i, cause := range causes {
		r.Jobs += cause.Jobs
		if i >= mostCauses {
			r.Others += cause.Jobs
		}
	}
	return r
}

//go:embed page.html
var pageTemplate string

// page is what the template shows.
type page struct {
	*Report
	Bars []bar
}

// bar draws a change of wait, as a part of the largest.
type bar struct {
	sim.Change
	Shorter, Longer float64
	// Size is the change without its sign.
	Size float64
}

// WriteHTML writes a page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	const spans = 100
	until := r.Until
	if r.Against != nil && r.Against.Until.After(until) {
		until = r.Against.Until
	}
	sheet := dashboard.Sheet{Title: "Replay of " + r.Workload, Body: pageTemplate, Data: page{r, bars(r.Changes)}}
	waiting := dashboard.Plot{Title: "Jobs waiting"}
	used := dashboard.Plot{Title: "Slots in use"}
	timelines := map[*sim.Result]sim.Timeline{}
	for _, result := range r.Results() {
		t := result.Timeline(until, spans)
		waiting.Add(result.Conf, t.Waiting)
		used.Add(result.Conf, t.Used)
		timelines[result] = t
		sheet.Edges = t.Edges
	}
	// These come last, so that a configuration has one colour in both charts.
	for _, result := range r.Results() {
		if len(result.Pools) > 0 {
			used.Add("all slots with "+result.Conf, timelines[result].Slots)
		}
	}
	sheet.Plots = []dashboard.Plot{waiting, used}
	return sheet.Write(w)
}

func bars(changes []sim.Change) (all []bar) {
	largest := math.SmallestNonzeroFloat64
	for _, c := range changes {
		largest = max(largest, math.Abs(c.WaitChange))
	}
	for _, c := range changes {
		all = append(all, bar{
			Change: c, Shorter: max(0, -c.WaitChange) / largest, Longer: max(0, c.WaitChange) / largest,
			Size: math.Abs(c.WaitChange),
		})
	}
	return all
}
