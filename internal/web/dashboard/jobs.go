package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
	"github.com/scoria-sched/scoria/internal/web"
)

type jobsView struct {
	jobFilter
	Rows []jobRow
	// First and Next lead to other pages of the list, if there are such.
	First, Next string
	Queues      []api.Queue
	// Refusal is shown under the form, so that it can be put right.
	Refusal string
}

// States is for the template.
func (jobsView) States() []stateFilter { return stateFilters }

// IsLine says that the rows are in the order of service, and not the newest first.
func (page jobsView) IsLine() bool { return page.search.Ahead.Code != "" }

// Total says what the rows come to.
func (page jobsView) Total() string {
	var jobs, slots int
	var held float64
	for _, row := range page.Rows {
		jobs += row.Size()
		slots += row.Slots
		held += row.Held
	}
	total := []string{plural(jobs, "job", "jobs and elements")}
	if slots > 0 {
		total = append(total, plural(slots, "slot", "slots"))
	}
	if page.HeldTitle() != "" {
		total = append(total, exact(held)+" held")
	}
	return strings.Join(total, ", ")
}

// jobsPage takes what is typed for an id too, if it could be one. It goes straight to that job if no name is like it.
func jobsPage(v *visit) (any, error) {
	page := jobsView{jobFilter: v.jobFilter()}
	page.search.Before = api.JobID(v.number("before"))
	page.search.Ahead.From = v.number("from")
	if page.search.Before != 0 || page.search.Ahead.From != 0 {
		page.First = v.With("before", "")
	}
	if v.misread != nil {
		return nil, v.misread
	}
	var found, named listing.Rows
	questions := []question{v.queues(&page.Queues), v.showRefusal(&page.Refusal, v.search(&found, page.search))}
	var ref api.JobRef
	if ref.UnmarshalText([]byte(page.search.Text)) == nil && page.First == "" {
		byID := page.search
		byID.Text = ""
		byID.Jobs = []api.JobRef{ref}
		questions = append(questions, v.search(&named, byID))
	}
	if err := v.ask(questions...); err != nil {
		return nil, err
	}
	page.Rows = rowsOf(found, v.Within)
	if found.Next != 0 {
		page.Next = v.With("before", fmt.Sprint(found.Next))
	} else if found.NextFrom != 0 {
		page.Next = v.With("from", fmt.Sprint(found.NextFrom))
	}
	if len(named.Rows) > 0 {
		withoutText := func(path string, pairs ...string) string { return v.Within(path, append(pairs, "q", "")...) }
		page.Rows = slices.DeleteFunc(page.Rows, func(row jobRow) bool { return row.Job.ID == ref.ID })
		if len(page.Rows) == 0 && page.Next == "" || len(ref.Elements) > 0 {
			v.redirect = withoutText("/jobs/" + ref.String())
		}
		page.Rows = append(rowsOf(named, withoutText), page.Rows...)
	}
	return page, nil
}

// showRefusal has a page say that a question was wrong, in place of failing as a whole.
func (v *visit) showRefusal(refusal *string, ask question) question {
	return func(ctx context.Context) error {
		err := ask(ctx)
		if err == nil || web.StatusOf(err) >= http.StatusInternalServerError {
			return err
		}
		v.status = web.StatusOf(err)
		*refusal = err.Error()
		return nil
	}
}
