package dashboard

import (
	"cmp"
	"context"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
)

// jobView is a job, an element or an array.
type jobView struct {
	jobRow
	// Index is set for an element, and Array for a whole array.
	Index api.Index
	Array *arrayView
	// IsOwn says that the visitor is its user.
	IsOwn bool
	waitView
}

// jobRef reads the one in the page's path.
func (v *visit) jobRef() (ref api.JobRef, _ error) {
	if text := v.request.PathValue("job"); ref.UnmarshalText([]byte(text)) != nil {
		return ref, api.Errorf(api.BadRequest, "%.40q is not a job such as 42, or an element such as 42[7]", text)
	}
	return ref, nil
}

// narrowed gives an array the elements of the parameter "index".
func (v *visit) narrowed(ref api.JobRef) api.JobRef {
	if text := v.Get("index"); text != "" && len(ref.Elements) == 0 {
		var err error
		if ref.Elements, err = api.ParseIndexList(text); err != nil {
			v.refuse("index", "a list such as 1-10,15")
		}
	}
	return ref
}

func jobPage(v *visit) (any, error) {
	ref, err := v.jobRef()
	if err != nil {
		return nil, err
	} else if ref.Elements.Count() > 1 {
		v.redirect = v.Within("/jobs/"+api.JobRef{ID: ref.ID}.String(), "index", ref.Elements.String())
		return nil, nil
	}
	v.Title = "Job " + ref.String()
	missing := api.Errorf(api.NoSuchJob, "Job %v is not found", ref)
	q := naming(api.JobRef{ID: ref.ID})
	q.WithElements = len(ref.Elements) == 0
	var found listing.Rows
	if err := v.ask(v.search(&found, q)); err != nil || len(found.Rows) == 0 {
		return nil, cmp.Or[error](err, missing)
	}
	page := &jobView{jobRow: rowsOf(found, v.Link)[0]}
	page.IsOwn = v.caller.User == page.Job.User
	if page.IsArray() && len(ref.Elements) == 0 {
		page.Array, err = v.arrayView(page.jobRow)
		return page, cmp.Or(err, page.explain(v))
	}
	rows, err := v.elements(page.jobRow, api.JobQuery{Events: true, Charges: true}, ref)
	if err != nil || len(rows) == 0 {
		return nil, cmp.Or[error](err, missing)
	}
	page.jobRow = rows[0]
	if len(ref.Elements) > 0 {
		page.Index = ref.Elements[0].First
	}
	return page, page.explain(v)
}

// elements returns a row for each of some of a job's, by index.
func (v *visit) elements(of jobRow, q api.JobQuery, refs ...api.JobRef) (rows []jobRow, err error) {
	q.Jobs = refs
	q.Explain = true
	add := func(e api.Entry) {
		for i := 0; e.Job != nil && i < max(1, len(e.Job.Indices)); i++ {
			row := jobRow{link: v.Link}
			row.Job = *e.Job
			row.Job.Indices = slices.Clone(e.Job.Indices[i:min(i+1, len(e.Job.Indices))])
			row = row.only(e.Job.State)
			row.Counts = row.Found
			row.Slots = slotsOf(e.Job, v.Get("host"))
			row.MayControl = of.MayControl
			rows = append(rows, row)
		}
	}
	err = v.ask(func(ctx context.Context) error {
		return v.services.Listing.Jobs(ctx, v.caller, q, func(e api.Entry) error { add(e); return nil })
	})
	slices.SortFunc(rows, func(a, b jobRow) int { return slices.Compare(a.Job.Indices, b.Job.Indices) })
	return rows, err
}

// mostParts bounds the hosts that are named for a run.
const mostParts = 12

// FirstHosts are those that are.
func (page *jobView) FirstHosts() []api.Part { return page.Hosts()[:min(len(page.Hosts()), mostParts)] }

// HasForecast says that something of it lies ahead which can be told.
func (page *jobView) HasForecast() bool { return page.Counts[api.Pending]+page.Counts[api.Running] > 0 }

// forecastFragment has the job with its Forecast and RunTime.
func forecastFragment(v *visit) (any, error) {
	ref, err := v.jobRef()
	if err != nil {
		return nil, err
	}
	q := api.JobQuery{Forecast: true, States: unfinished, Arrays: v.Get("array") != ""}
	q.Jobs = []api.JobRef{ref}
	var job *api.Job
	keep := func(e api.Entry) error {
		switch {
		case e.Array != nil:
			job = &e.Array.Job
		case e.Job != nil && (e.Job.Array == "" || ref.Elements.Count() == 1):
			job = new(*e.Job)
		case e.Job != nil:
			return api.Errorf(api.BadRequest, "Job %v is an array", ref)
		}
		return nil
	}
	err = v.ask(func(ctx context.Context) error { return v.services.Listing.Jobs(ctx, v.caller, q, keep) })
	return job, err
}

// describeMoment words a start or an end that lies ahead.
func describeMoment(m api.Moment) string {
	switch m.Outlook {
	case api.OutlookExpected:
		text := "about " + when(m.At)
		if m.Host != "" {
			text += ", on " + m.Host
		}
		if m.MayBeSooner {
			text += ", or sooner"
		}
		return text
	case api.OutlookLater:
		return "later than " + when(m.At)
	case api.OutlookUnknown:
		return "not known: it may have to wait for jobs of which nothing tells when they end"
	case api.OutlookNever:
		return "never, unless somebody acts"
	}
	return "no forecast covers it yet"
}

var basisTexts = map[api.Basis]string{
	api.ByEstimate: "its estimate", api.ByArray: "the finished elements of its array", api.ByLimit: "its run limit",
	api.ByLikeJobs: "its user's like jobs", api.ByApplication: "its application's RUNTIME",
}
