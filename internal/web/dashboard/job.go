package dashboard

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
)

// elementsShown is how many of an array's elements a page has.
const elementsShown = 50

type jobView struct {
	jobRow
	// Whole is set for an array, and Index for one of its elements.
	Whole bool
	Index api.Index
	// Elements are those of an array from one place on.
	Elements []jobRow
	neighbours
	Timeline []stretch
}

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

func timeline(events []api.Event, now time.Time) []stretch {
	stretches := make([]stretch, len(events))
	var life time.Duration
	for i, event := range events {
		s := &stretches[i]
		s.Event = event
		if i+1 < len(events) {
			s.Lasted = max(0, events[i+1].At.Sub(event.At))
		} else if !event.State.Finished() {
			s.Lasted = max(0, now.Sub(event.At))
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

func jobPage(v *visit) (any, error) {
	var ref api.JobRef
	if text := v.request.PathValue("job"); ref.UnmarshalText([]byte(text)) != nil || ref.Elements.Count() > 1 {
		return nil, api.Errorf(api.BadRequest, "%.40q is not a job such as 42, or an element such as 42[7]", text)
	}
	v.Title = "Job " + ref.String()
	missing := api.Errorf(api.NoSuchJob, "Job %v is not found", ref)
	var found api.JobPage
	if err := v.ask(v.jobPageOf(&found, api.PageQuery{
		JobFilter: api.JobFilter{User: api.AllUsers}, Before: ref.ID + 1, Limit: 1,
	})); err != nil {
		return nil, err
	} else if len(found.Jobs) == 0 || found.Jobs[0].Job.ID != ref.ID {
		return nil, missing
	}
	page := &jobView{jobRow: jobRow(found.Jobs[0])}
	page.Whole = page.Job.Array != "" && len(ref.Elements) == 0
	if page.Whole {
		return page, page.addElements(v)
	}
	rows, err := v.elements(ref, true)
	if err != nil || len(rows) == 0 {
		return nil, cmp.Or[error](err, missing)
	}
	page.jobRow = rows[0]
	if len(ref.Elements) > 0 {
		page.Index = ref.Elements[0].First
	}
	page.Timeline = timeline(page.Job.Events, time.Now())
	return page, nil
}

// elements returns a row for each, by index.
func (v *visit) elements(ref api.JobRef, withEvents bool) (rows []jobRow, err error) {
	query := api.JobQuery{JobFilter: api.JobFilter{Jobs: []api.JobRef{ref}}, Explain: true, Events: withEvents}
	err = v.ask(func(ctx context.Context) error {
		return v.services.Listing.Jobs(ctx, v.caller, query, func(e api.Entry) error {
			for i := 0; e.Job != nil && i < max(1, len(e.Job.Indices)); i++ {
				row := jobRow{Job: *e.Job, Counts: map[api.State]int{e.Job.State: 1}}
				row.Job.Indices = slices.Clone(e.Job.Indices[i:min(i+1, len(e.Job.Indices))])
				rows = append(rows, row)
			}
			return nil
		})
	})
	slices.SortFunc(rows, func(a, b jobRow) int { return slices.Compare(a.Job.Indices, b.Job.Indices) })
	return rows, err
}

func (page *jobView) addElements(v *visit) error {
	from, err := v.number("from")
	if err != nil {
		return err
	}
	written, _, _ := strings.Cut(strings.TrimPrefix(page.Job.Array, "["), "]")
	all, err := api.ParseIndexList(written)
	if err != nil {
		return err
	}
	ref := api.JobRef{ID: page.Job.ID}
	skip := from
	for _, r := range all {
		size := uint64((r.Last-r.First)/r.Step) + 1
		for ; skip < size && ref.Elements.Count() < elementsShown; skip++ {
			ref.Elements = ref.Elements.Append(r.First + api.Index(skip)*r.Step)
		}
		skip -= min(skip, size)
	}
	page.neighbours = neighboursOf(from, elementsShown, all.Count())
	if len(ref.Elements) > 0 {
		page.Elements, err = v.elements(ref, false)
	}
	return err
}
