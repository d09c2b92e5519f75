package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
)

var (
	suspended  = []api.State{api.Suspended, api.Paused}
	started    = []api.State{api.Running, api.Suspended, api.Paused, api.Unknown}
	waiting    = []api.State{api.Pending, api.Held}
	finished   = []api.State{api.Done, api.Exited}
	unfinished = slices.Concat(started, waiting)
	// allStates are in the order in which an array's bar has them.
	allStates = slices.Concat(finished, unfinished)
)

// stateFilter is a value of the parameter "state".
type stateFilter struct {
	Name, Title string
	states      []api.State
}

const readyFilter = "ready"

var stateFilters = []stateFilter{
	{"unfinished", "unfinished", unfinished},
	{"pending", "pending or held", waiting},
	{readyFilter, "pending, for room alone", []api.State{api.Pending}},
	{"PEND", "pending (PEND)", []api.State{api.Pending}},
	{"PSUSP", "held (PSUSP)", []api.State{api.Held}},
	{"started", "started", started},
	{"running", "running (RUN)", []api.State{api.Running}},
	{"suspended", "suspended", suspended},
	{"USUSP", "suspended by a user (USUSP)", []api.State{api.Suspended}},
	{"SSUSP", "suspended by the cluster (SSUSP)", []api.State{api.Paused}},
	{"unknown", "unknown (UNKWN)", []api.State{api.Unknown}},
	{"finished", "finished", finished},
	{"done", "done (DONE)", []api.State{api.Done}},
	{"exited", "exited (EXIT)", []api.State{api.Exited}},
}

// filterOf names the one that has just that state.
func filterOf(state api.State) string {
	return stateFilters[slices.IndexFunc(stateFilters, func(f stateFilter) bool {
		return f.Name != readyFilter && slices.Equal(f.states, []api.State{state})
	})].Name
}

// jobParameter is one by which jobs are selected.
type jobParameter struct {
	key string
	// hasField says that the list's form has one for it.
	hasField bool
	// read puts its value into a search, and says it in words unless that would tell a reader nothing.
	read func(v *visit, value string, q *listing.Search) string
}

var jobParameters = []jobParameter{
	{"q", true, func(_ *visit, text string, q *listing.Search) string {
		q.Text = text
		return "named like " + text
	}},
	{"user", true, func(_ *visit, user string, q *listing.Search) string {
		q.User = user
		return "of " + user
	}},
	{"queue", true, func(_ *visit, queue string, q *listing.Search) string {
		q.Queue = queue
		return "in queue " + queue
	}},
	{"state", true, readState},
	{"host", true, func(_ *visit, host string, q *listing.Search) string {
		q.Host = host
		return "on " + host
	}},
	{"project", true, func(v *visit, project string, q *listing.Search) string {
		q.Project = v.untrimmed("project")
		return "of project " + project
	}},
	{"resource", true, func(_ *visit, name string, q *listing.Search) string {
		q.Resource = name
		return "asking for " + name
	}},
	{"holds", false, func(_ *visit, name string, q *listing.Search) string {
		q.Holding.Resource = name
		return "holding " + name
	}},
	{"location", false, func(v *visit, position string, q *listing.Search) string {
		q.Location = v.number("location")
		return "at its location " + position
	}},
	{"known", false, func(_ *visit, _ string, q *listing.Search) string {
		q.AsLastKnown = true
		return ""
	}},
	{"reason", false, func(_ *visit, reason string, q *listing.Search) string {
		q.Reason = parseReason(reason)
		return "waiting because: " + cluster.ReasonText(q.Reason.Code, q.Reason.Subject)
	}},
	{"ahead", false, readAhead},
	{"account", false, func(_ *visit, account string, q *listing.Search) string {
		q.Tree, q.Account, _ = strings.Cut(account, "/")
		return strings.TrimPrefix(fmt.Sprintf("%s in the share tree of %s", q.Account, q.Tree), " ")
	}},
	{"group", false, func(v *visit, path string, q *listing.Search) string {
		q.JobGroup = v.untrimmed("group")
		return "in job group " + path
	}},
	{"class", false, func(_ *visit, class string, q *listing.Search) string {
		q.ServiceClasses = []string{class}
		return "of service class " + class
	}},
	{"guarantee", false, func(_ *visit, owner string, q *listing.Search) string {
		q.Holding.Guarantee, q.Holding.Owner, _ = strings.Cut(owner, "/")
		return fmt.Sprintf("using pool %s as %s", q.Holding.Guarantee, q.Holding.Owner)
	}},
	{"limit", false, readLimit},
	{"reserving", false, func(_ *visit, _ string, q *listing.Search) string {
		q.Holding.IdleSlots = true
		return "keeping slots idle"
	}},
	{"cause", false, func(_ *visit, cause string, q *listing.Search) string {
		q.Cause = cause
		return "failed with " + cause
	}},
	{"ended", false, func(v *visit, _ string, q *listing.Search) string {
		q.EndedSince = v.instant("ended")
		return "ended since " + when(q.EndedSince)
	}},
	{"submitted", false, func(v *visit, _ string, q *listing.Search) string {
		q.SubmittedSince = v.instant("submitted")
		return "submitted since " + when(q.SubmittedSince)
	}},
}

func readState(v *visit, name string, q *listing.Search) string {
	i := slices.IndexFunc(stateFilters, func(f stateFilter) bool { return f.Name == name })
	if i < 0 {
		v.refuse("state", "a state to choose by")
		return ""
	}
	q.States = stateFilters[i].states
	q.Ready = name == readyFilter
	return stateFilters[i].Title
}

func reasonParameter(r api.Reason) string {
	if r.Subject == "" {
		return r.Code
	}
	return r.Code + ":" + r.Subject
}

func parseReason(parameter string) (r api.Reason) {
	r.Code, r.Subject, _ = strings.Cut(parameter, ":")
	return r
}

// aheadBy has the codes of the reasons that count the jobs ahead of one.
var aheadBy = map[string]string{
	"ahead_by_queue": "their queue's priority", "ahead_by_fairshare": "fairshare", "ahead_in_line": "age or priority",
}

func readAhead(v *visit, parameter string, q *listing.Search) string {
	job, code, _ := strings.Cut(parameter, ":")
	ref, index, isOne := parseElement(job)
	if !isOne || aheadBy[code] == "" {
		v.refuse("ahead", "a job and a reason, such as 42:ahead_in_line")
		return ""
	}
	q.Ahead = listing.Ahead{Job: ref.ID, Index: index, Code: code}
	return fmt.Sprintf("ahead of job %v by %s", ref, aheadBy[code])
}

// parseElement reads a job, whose index is zero, or one element.
func parseElement(text string) (ref api.JobRef, index api.Index, isOne bool) {
	if ref.UnmarshalText([]byte(text)) != nil || ref.Elements.Count() > 1 {
		return ref, 0, false
	} else if len(ref.Elements) > 0 {
		index = ref.Elements[0].First
	}
	return ref, index, true
}

// limitParameter has the project last, since only that may hold a slash.
func limitParameter(position int, a api.Allowance) string {
	return strings.Join([]string{strconv.Itoa(position), a.Resource, a.User, a.Queue, a.Host, string(a.Project)}, "/")
}

func readLimit(v *visit, parameter string, q *listing.Search) string {
	parts := strings.SplitN(parameter, "/", 6)
	position, err := strconv.Atoi(parts[0])
	if err != nil || position < 1 || len(parts) < 6 {
		v.refuse("limit", "a limit and its consumer")
		return ""
	}
	a := api.Allowance{Resource: parts[1], User: parts[2], Queue: parts[3], Host: parts[4], Project: api.Text(parts[5])}
	q.Holding.Limit = position
	q.Holding.Allowance = a
	return fmt.Sprintf("counted against a limit on %s for %s", a.Resource, consumerOf(api.ResourceLimit{}, a))
}

// jobFilter is what a page's address says of which jobs to show.
type jobFilter struct {
	search listing.Search
	// Chips has each of its parameters, and Extra those that have no field.
	Chips, Extra []chip
}

func (v *visit) jobFilter() (f jobFilter) {
	f.search.User = api.AllUsers
	for _, p := range jobParameters {
		value := v.Get(p.key)
		if value == "" {
			continue
		}
		c := chip{p.key, value, p.read(v, value, &f.search)}
		f.Chips = append(f.Chips, c)
		if !p.hasField {
			f.Extra = append(f.Extra, c)
		}
	}
	return f
}

// HeldTitle is that of the column of what the jobs hold, if the filter goes by any.
func (f jobFilter) HeldTitle() string {
	switch h := f.search.Holding; {
	case h == listing.Holding{}:
		return ""
	case h.IdleSlots:
		return "Slots kept idle"
	default:
		return "Holds " + cmp.Or(h.Resource, h.Allowance.Resource, "of "+h.Guarantee)
	}
}

// Within returns the address of a page with this one's filter, and with some parameters more.
func (v *visit) Within(path string, pairs ...string) string {
	query := url.Values{"range": v.query["range"], "index": v.query["index"]}
	for _, p := range jobParameters {
		query[p.key] = v.query[p.key]
	}
	return address(path, query, pairs)
}

func (v *visit) search(answer *listing.Rows, q listing.Search) question {
	return into(answer, func(ctx context.Context) (listing.Rows, error) {
		return v.services.Listing.Search(ctx, v.caller, q)
	})
}

// naming is the search for some jobs, and for nothing else.
func naming(refs ...api.JobRef) (q listing.Search) {
	q.Jobs = refs
	return q
}
