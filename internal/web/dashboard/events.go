package dashboard

import (
	"context"
	"fmt"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
)

const eventsPath = "/capacity/events"

// eventKind is a value of the parameter "kind", with the series that counts it.
type eventKind struct {
	name          cluster.HostEventKind
	title, series string
	// one says what has happened to a host.
	one string
}

var eventKinds = []eventKind{
	{cluster.RunFailed, "Failed runs", "failed_runs_total", "a run failed"},
	{cluster.HostJoined, "Hosts joining", "host_joins_total", "joined"},
	{cluster.HostLeft, "Hosts leaving", "host_leaves_total", "left"},
	{cluster.LaunchFailed, "Failed launches", "failed_launches_total", "its launch failed"},
}

// kindNamed is zero for any other name.
func kindNamed(name cluster.HostEventKind) eventKind {
	if i := slices.IndexFunc(eventKinds, func(k eventKind) bool { return k.name == name }); i >= 0 {
		return eventKinds[i]
	}
	return eventKind{}
}

// panel counts them by one of the origins. They are rare, and would mislead as a rate.
func (k eventKind) panel(by string) panel {
	return panel{
		title: k.title, needs: k.series, unit: inCounts, stacked: true, legend: inAll,
		lines: func(f figures) []line {
			return f.counts(f.byOrigin(k.series, by, func(parameter string) lead {
				pairs := []string{"kind", string(k.name), by, parameter, "since", f.since()}
				return lead{ofEvents, eventsPath, pairs}
			}))
		},
	}
}

type eventsView struct {
	Chips []chip
	Rows  []eventRow
	Lost  int
	// First and Next lead to other pages of the list, if there are such.
	First, Next string
}

type eventRow struct {
	cluster.HostEvent
	// Job is empty unless it is of a run that the visitor may know of.
	What, Job, Why string
}

func originOf(e *cluster.HostEvent, kind string) string {
	switch kind {
	case "pool":
		return e.Pool
	case "zone":
		return e.Zone
	}
	return e.InstanceType
}

func eventsPage(v *visit) (any, error) {
	var page eventsView
	q := cluster.HostEventQuery{Since: v.instant("since"), Before: v.number("before")}
	kind := cluster.HostEventKind(v.Get("kind"))
	if title := kindNamed(kind).title; title != "" {
		page.Chips = append(page.Chips, chip{"kind", string(kind), title})
	} else if kind != "" {
		v.refuse("kind", "joined, left, failed_run or failed_launch")
	}
	wanted := map[string]string{}
	for _, by := range origins {
		if value := v.Get(by); value != "" {
			wanted[by] = value
			page.Chips = append(page.Chips, originChip(by, value))
		}
	}
	if !q.Since.IsZero() {
		page.Chips = append(page.Chips, chip{"since", v.Get("since"), "since " + when(q.Since)})
	}
	q.Match = func(e *cluster.HostEvent) bool {
		for by, value := range wanted {
			if !isOrigin(value, originOf(e, by)) {
				return false
			}
		}
		return kind == "" || e.Kind == kind
	}
	var found cluster.HostEventPage
	err := v.ask(into(&found, func(ctx context.Context) (cluster.HostEventPage, error) {
		return v.services.Master.HostEvents(ctx, q)
	}))
	for _, e := range found.Events {
		page.Rows = append(page.Rows, v.eventRow(e))
	}
	page.Lost = found.Lost
	if q.Before != 0 {
		page.First = v.With("before", "")
	}
	if found.Next != 0 {
		page.Next = v.With("before", fmt.Sprint(found.Next))
	}
	return page, err
}

// eventRow names only the visitor's own jobs if any may be hidden: an event has too little to tell which are.
func (v *visit) eventRow(e cluster.HostEvent) eventRow {
	row := eventRow{HostEvent: e, What: kindNamed(e.Kind).one, Why: e.Detail}
	if run := e.Run; run.Job != 0 && (run.User == v.caller.User || !v.JobsHidden()) {
		ref := api.JobRef{ID: run.Job}
		if run.Index != 0 {
			ref.Elements = ref.Elements.Append(run.Index)
		}
		row.Job = ref.String()
		row.Why = describeEnd(api.End{ExitCode: run.ExitCode, Reason: run.Reason})
	}
	return row
}
