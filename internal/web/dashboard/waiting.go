package dashboard

import (
	"context"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
)

// waitView is why a job waits, with what is in its way.
type waitView struct {
	Reasons []reasonRow
	// Awaited are the jobs that its dependency names, and MoreAwaited says that it names others too.
	Awaited     []jobRow
	MoreAwaited bool
	// Scarce are the resources that it lacks.
	Scarce []resourceRow
}

// reasonRow is a reason, and where to see more of it.
type reasonRow struct {
	api.Reason
	// JobCount is of the jobs ahead, and goes before the Text. HostCount is of the hosts of which it is true.
	JobCount, HostCount template.HTML
	Href, Next          string
}

// mostReasons bounds those that are shown, and mostScarce the rows of resources.
const mostReasons, mostScarce = 20, 4

var resourceReasons = []string{"resource", "resource_unknown", "host_resource", "resume_resource"}

func (page *jobView) explain(v *visit) error {
	var questions []question
	var resources []api.Resource
	var lacking []string
	for _, r := range page.Job.Reasons[:min(len(page.Job.Reasons), mostReasons)] {
		page.Reasons = append(page.Reasons, page.reasonRow(v, r))
		if slices.Contains(resourceReasons, r.Code) {
			lacking = append(lacking, r.Subject)
		}
	}
	if lacking != nil {
		questions = append(questions, into(&resources, func(ctx context.Context) ([]api.Resource, error) {
			return v.services.Cluster.Resources(ctx, service.Caller{}, nil)
		}))
	}
	if page.Job.Dependency != "" && countIn(page.Counts, waiting) > 0 {
		questions = append(questions, func(ctx context.Context) error { return page.findAwaited(ctx, v) })
	}
	err := v.ask(questions...)
	scarce := slices.DeleteFunc(resourceRows(resources), func(r resourceRow) bool {
		return !slices.Contains(lacking, r.Name)
	})
	page.Scarce = scarce[:min(len(scarce), mostScarce)]
	return err
}

func (page *jobView) reasonRow(v *visit, r api.Reason) reasonRow {
	row := reasonRow{Reason: r}
	if r.Hosts > 0 {
		row.HostCount = v.Hosts(r.Hosts, "job", page.Ref(), "reason", reasonParameter(r))
	} else if aheadBy[r.Code] != "" {
		row.JobCount = v.Jobs(r.Count, "ahead", page.Ref()+":"+r.Code)
		row.Text = strings.TrimPrefix(r.Text, strconv.Itoa(r.Count))
	}
	switch {
	case r.Code == "limit" || r.Code == "host_limit":
		row.Href, row.Next = v.Link("/queues")+"#limits", "Limits in use"
	case r.Code == "guaranteed":
		row.Href, row.Next = v.Link("/queues")+"#guarantees", "Guarantees"
	case r.Code == "job_group_limit":
		row.Href, row.Next = v.Link("/jobs", "group", r.Subject, "state", "started"), "Its started jobs"
	case r.Code == "array_limit":
		row.Href, row.Next = v.Link("/jobs/"+api.JobRef{ID: page.Job.ID}.String(), "state", "started"), "Those that run"
	case r.Code == "host_claimed":
		row.Href, row.Next = v.Link("/jobs", "reserving", "yes"), "Jobs that keep slots"
	case r.Code == "resume_slots":
		row.Href, row.Next = v.Link("/jobs", "host", r.Subject, "state", "started"), "The jobs there"
	case r.Code == "ahead_by_fairshare":
		row.Href, row.Next = v.Link("/fairshare", "queue", page.Job.Queue, "q", page.Job.User), "Its user's share"
	case r.Code == "ahead_by_queue" || strings.HasPrefix(r.Code, "queue_"):
		row.Href, row.Next = v.Link("/queues"), "Queues"
	case strings.HasPrefix(r.Code, "pool_"):
		row.Href, row.Next = v.Link("/capacity"), "Pools"
	}
	return row
}

func (page *jobView) findAwaited(ctx context.Context, v *visit) error {
	named, more, err := v.services.Listing.DependsOn(ctx, v.caller, page.Job.ID, page.Index)
	if err != nil || len(named) == 0 {
		return err
	}
	var found listing.Rows
	err = v.search(&found, naming(named...))(ctx)
	page.Awaited = rowsOf(found, v.Link)
	page.MoreAwaited = more
	for i := range page.Awaited {
		page.Awaited[i].index = indicesNamed(named, page.Awaited[i].Job.ID)
	}
	return err
}

// indicesNamed is empty if the job is named as a whole.
func indicesNamed(refs []api.JobRef, id api.JobID) string {
	var list api.IndexList
	for _, ref := range refs {
		if ref.ID == id && len(ref.Elements) == 0 {
			return ""
		} else if ref.ID == id {
			list = append(list, ref.Elements...)
		}
	}
	return list.String()
}
