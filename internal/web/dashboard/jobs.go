package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/web"
)

// stateFilter is a choice of the form's.
type stateFilter struct {
	Name   string
	states []api.State
}

var stateFilters = []stateFilter{
	{"unfinished", unfinished}, {"pending", waiting}, {"started", started}, {"running", []api.State{api.Running}},
	{
		"suspended", []api.State{api.Suspended, api.Paused, api.Held},
	}, {"unknown", []api.State{api.Unknown}}, {"done", []api.State{api.Done}}, {"exited", []api.State{api.Exited}},
}

func (v *visit) jobPageOf(answer *api.JobPage, q api.PageQuery) func(context.Context) error {
	return into(answer, func(ctx context.Context) (api.JobPage, error) {
		return v.services.Listing.JobPage(ctx, v.caller, q)
	})
}

func jobsPage(v *visit) (any, error) {
	var ref api.JobRef
	if ref.UnmarshalText([]byte(v.Get("q"))) == nil {
		v.redirect = v.Link("/jobs/" + ref.String())
		return nil, nil
	}
	q, err := pageQuery(v)
	if err != nil {
		return nil, err
	}
	page := struct {
		Rows     []jobRow
		Next     string
		Queues   []api.Queue
		Filters  []stateFilter
		Filtered bool
		// Refusal is shown under the form, so that it can be put right.
		Refusal string
	}{Filters: stateFilters, Filtered: v.With("before", "") != v.Link("/jobs")}
	var found api.JobPage
	search := v.jobPageOf(&found, q)
	err = v.ask(v.queues(&page.Queues, false), func(ctx context.Context) error {
		err := search(ctx)
		if err != nil && web.StatusOf(err) < http.StatusInternalServerError {
			v.status = web.StatusOf(err)
			page.Refusal = err.Error()
			err = nil
		}
		return err
	})
	for _, summary := range found.Jobs {
		page.Rows = append(page.Rows, jobRow(summary))
	}
	if found.Next != 0 {
		page.Next = fmt.Sprint(found.Next)
	}
	return page, err
}

func pageQuery(v *visit) (q api.PageQuery, err error) {
	q.JobFilter = api.JobFilter{
		User: cmp.Or(v.Get("user"), api.AllUsers), Queue: v.Get("queue"), Host: v.Get("host"),
		Project: api.Text(v.Get("project")),
	}
	q.Resource = v.Get("resource")
	if v.Get("q") != "" {
		q.Name = api.Text("*" + v.Get("q") + "*")
	}
	if i := slices.IndexFunc(stateFilters, func(f stateFilter) bool { return f.Name == v.Get("state") }); i >= 0 {
		q.States = stateFilters[i].states
	} else if v.Get("state") != "" {
		return q, api.Errorf(api.BadRequest, "%.40q is not a state to choose by", v.Get("state"))
	}
	before, err := v.number("before")
	q.Before = api.JobID(before)
	return q, err
}

var (
	started    = []api.State{api.Running, api.Suspended, api.Paused, api.Unknown}
	waiting    = []api.State{api.Pending, api.Held}
	unfinished = slices.Concat(started, waiting)
	// allStates are in the order in which an array's bar has them.
	allStates = slices.Concat([]api.State{api.Done, api.Exited}, unfinished)
)

// jobRow is a job or an array.
type jobRow api.ArraySummary

// Name is what bjobs shows.
func (j jobRow) Name() string { return Readable(string(cmp.Or(j.Job.Name, j.Job.Command))) }

// Size counts its elements.
func (j jobRow) Size() (size int) {
	for _, count := range j.Counts {
		size += count
	}
	return size
}

type part struct {
	State api.State
	Count int
}

// Parts has the states that any of its elements are in.
func (j jobRow) Parts() (parts []part) {
	for _, state := range allStates {
		if j.Counts[state] > 0 {
			parts = append(parts, part{state, j.Counts[state]})
		}
	}
	return parts
}

// Ref names the job, or the element if it stands for one.
func (j jobRow) Ref() string {
	ref := api.JobRef{ID: j.Job.ID}
	if len(j.Job.Indices) == 1 {
		ref.Elements = ref.Elements.Append(j.Job.Indices[0])
	}
	return ref.String()
}

// Address is that of its page.
func (j jobRow) Address() string { return "/jobs/" + j.Ref() }

// Actions has those that would change any of its elements.
func (j jobRow) Actions() (actions []api.JobAction) {
	offer := func(action api.JobAction, states ...api.State) {
		if slices.ContainsFunc(states, func(state api.State) bool { return j.Counts[state] > 0 }) {
			actions = append(actions, action)
		}
	}
	offer(api.Stop, api.Pending, api.Running, api.Paused)
	offer(api.Resume, api.Held, api.Suspended)
	offer(api.Requeue, api.Running, api.Suspended, api.Paused)
	offer(api.Kill, unfinished...)
	return actions
}

// Ending says how one that has finished did so.
func (j jobRow) Ending() string {
	switch end := j.Job.End; {
	case end.Reason != "":
		return end.Reason.Describe()
	case end.ExitCode != nil && j.Job.State != api.Done:
		return fmt.Sprint("Exited with exit code ", *end.ExitCode)
	}
	return "Done successfully"
}

// Remark says in a line why it waits, or why it has failed.
func (j jobRow) Remark() string {
	if len(j.Job.Reasons) > 0 {
		return Readable(j.Job.Reasons[0].String())
	} else if j.Job.State == api.Exited {
		return j.Ending()
	}
	return ""
}

// Note is its Remark, or else its host.
func (j jobRow) Note() string {
	if j.Remark() == "" && j.Job.Run.Host != "" {
		return "on " + j.Job.Run.Host
	}
	return j.Remark()
}

// Hosts are those of its run.
func (j jobRow) Hosts() []api.Part {
	if run := j.Job.Run; len(run.Parts) == 0 {
		return []api.Part{{Host: run.Host, Slots: run.Slots}}
	}
	return j.Job.Run.Parts
}

// RanFor is until its end, or until now.
func (j jobRow) RanFor() time.Duration {
	if j.Job.Run.StartedAt.IsZero() {
		return 0
	}
	return max(0, cmp.Or(j.Job.End.At, time.Now()).Sub(j.Job.Run.StartedAt))
}
