package dashboard

import (
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger/fit"
)

// stretch is an event, and the time until the next.
type stretch struct {
	api.Event
	Lasted time.Duration
	// From and Part place it in the job's life, whose length is 1.
	From, Part float64
}

// Words says what happened.
func (s stretch) Words() string {
	switch s.Kind {
	case api.EventDoomed:
		return "told to end: " + api.EndReason(s.Detail).Describe()
	case api.EventDispatched:
		return "dispatched to " + s.Detail
	}
	return strings.TrimSuffix(string(s.Kind)+": "+api.EndReason(s.Detail).Describe(), ": ")
}

// Timeline has a stretch for each of its events.
func (page *jobView) Timeline() []stretch {
	events := page.Job.Events
	stretches := make([]stretch, len(events))
	var life time.Duration
	for i, event := range events {
		s := &stretches[i]
		s.Event = event
		if i+1 < len(events) {
			s.Lasted = max(0, events[i+1].At.Sub(event.At))
		} else if !event.State.Finished() {
			s.Lasted = max(0, time.Since(event.At))
		}
		life += s.Lasted
	}
	var from float64
	for i := range stretches {
		s := &stretches[i]
		s.From, s.Part = min(from, 0.99), ratio(s.Lasted.Seconds(), life.Seconds()) // the last mark is to show
		from += s.Part
	}
	return stretches
}

// runRow is a record of the ledger's.
type runRow struct {
	api.Charge
	Ending string
}

// Runs has one for each run, or for each part of one that was charged apart.
func (page *jobView) Runs() (rows []runRow) {
	charges := page.Job.Charges
	for i, c := range charges {
		row := runRow{Charge: c, Ending: "It goes on"}
		switch isLast := i+1 == len(charges); {
		case !c.End.At.IsZero() && isLast && page.Job.State.Finished() && !c.Requeued:
			row.Ending = page.Ending()
		case !c.End.At.IsZero():
			row.Ending = describeEnd(c.End)
		case !isLast:
			row.Ending = "It went on, as in the next row"
		}
		rows = append(rows, row)
	}
	return rows
}

// use sets something that a run has used against what it was given. Part is zero if it was given none.
type use struct {
	What, Text string
	Part       float64
}

// Uses are those of its latest run.
func (page *jobView) Uses() (uses []use) {
	run := fit.LatestRun(&page.Job, page.RanFor())
	if run.Slots == 0 {
		return nil
	}
	limits := page.Job.Limits
	if run.Peak > 0 {
		uses = append(uses, use{"Memory", run.DescribeMemory(), ratio(float64(run.Peak), float64(run.Reserved))})
	}
	if run.IsMeasured() {
		busy := ratio(run.CPU.Seconds(), run.Ran.Seconds()*float64(run.Slots))
		uses = append(uses, use{"Slots", run.DescribeSlots(), busy})
	}
	limited := func(what string, used, limit float64, format func(float64) string) {
		if limit > 0 {
			uses = append(uses, use{what, format(used) + " of " + format(limit), used / limit})
		}
	}
	limited("Memory limit", float64(run.Peak), float64(limits.Memory), size)
	limited("Run limit", run.Ran.Seconds(), limits.Run.Seconds(), seconds)
	limited("CPU limit", run.CPU.Seconds(), limits.CPU.Seconds(), seconds)
	return uses
}

// Advice is a request that would have sufficed, if the job's own was far off. An element says too little for any.
func (page *jobView) Advice() string {
	if page.Index != 0 {
		return ""
	}
	var need fit.Need
	need.Add(fit.LatestRun(&page.Job, page.RanFor()))
	return need.Advice()
}
