package web

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
)

// parameter is one of a route's query.
type parameter struct {
	name string
	form form
	help string
}

type form uint8

const (
	text form = iota
	// texts may be repeated.
	texts
	number
	flag
	instant
)

// The times that the cluster's clock can hold.
var earliest, latest = time.Unix(1, 0), time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

func (p parameter) check(values []string) error {
	var err error
	var want string
	switch value := values[0]; {
	case len(values) > 1 && p.form != texts:
		return api.Errorf(api.BadRequest, "parameter %s: it may be given once", p.name)
	case p.name == "job" && countJobs(values) > maxListItems:
		return api.Errorf(api.LimitExceeded, "The jobs are over the limit of %d in one query", maxListItems)
	case p.form == number:
		_, err = strconv.ParseUint(value, 10, 63)
		want = "a whole number"
	case p.form == flag:
		_, err = strconv.ParseBool(value)
		want = "true or false"
	case p.form == instant:
		_, err = time.Parse(time.RFC3339, value)
		want = "a time such as 2030-01-31T09:00:00Z"
	}
	if err != nil {
		return api.Errorf(api.BadRequest, "parameter %s: %.40q is not %s", p.name, values[0], want)
	}
	return nil
}

func countJobs(values []string) (count int) {
	for _, value := range values {
		count += 1 + strings.Count(value, " ")
	}
	return count
}

// The functions below read parameters that have been checked, and give zero for one that is missing.

func numberIn(query url.Values, name string) uint64 {
	n, _ := strconv.ParseUint(query.Get(name), 10, 63)
	return n
}

func flagIn(query url.Values, name string) bool {
	on, _ := strconv.ParseBool(query.Get(name))
	return on
}

// periodIn defaults to one of that length that ends now.
func periodIn(query url.Values, usual time.Duration) (since, until time.Time, err error) {
	read := func(name string, otherwise time.Time) time.Time {
		switch t, err := time.Parse(time.RFC3339, query.Get(name)); {
		case err != nil:
			return otherwise
		case t.Before(earliest):
			return earliest
		case t.After(latest):
			return latest
		default:
			return t
		}
	}
	until = read("until", time.Now())
	since = read("since", until.Add(-usual))
	if !since.Before(until) || since.After(time.Now()) {
		err = api.Errorf(api.BadRequest, "The period must begin before it ends, and before now")
	}
	return since, until, err
}

var (
	byName = []parameter{{"name", texts, "Only these"}}
	period = []parameter{{"since", instant, "When the period begins"}, {"until", instant, "When it ends, if not now"}}

	jobFilter = []parameter{
		{
			"user", text, `A user, a group or "all". It defaults to the caller, if there is one.`,
		}, {"queue", text, "A queue"},
		{"host", text, "A host, a range or a host group"}, {"project", text, "A project"},
		{"name", text, "A job's name, in which * is any text"},
		{"job_group", text, "A job group, with those below it"}, {"application", text, "An application profile"},
		{"state", texts, "PEND, PSUSP, RUN, USUSP, SSUSP, UNKWN, DONE or EXIT"}, {
			"resource", text, "Only unfinished jobs that reserve this",
		},
		{"users", texts, "More users and groups"}, {"queues", texts, "More queues"},
		{"hosts", texts, "More hosts, ranges and host groups"}, {"projects", texts, "More projects"},
		{"job_groups", texts, "More job groups"}, {"applications", texts, "More application profiles"},
		{"service_classes", texts, "Service classes"},
		{"user_groups", texts, "User groups that jobs were submitted under"},
		{"license_projects", texts, "Licence projects, among the jobs that the caller sees in full"},
		{"reservations", texts, `Advance reservations that jobs were submitted to, or "all" for any`},
	}
	limitFilter = []parameter{
		{"users", texts, "Only what binds one of these users or groups"}, {"queues", texts, "Likewise for queues"},
		{"hosts", texts, "Likewise for hosts, ranges and host groups"}, {"projects", texts, "Likewise for projects"},
	}
)
