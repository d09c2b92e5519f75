package api

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxQueryBytes bounds a JobQuery as a URL. It may name very many jobs.
const MaxQueryBytes = 4 << 20

// AllUsers as JobFilter.User selects everybody's jobs.
const AllUsers = "all"

// JobFilter selects jobs. Each field that is set must match.
type JobFilter struct {
	// Jobs names jobs, finished ones of any age included.
	Jobs []JobRef `json:"jobs,omitempty"`
	// User is a user, a group or AllUsers. Without it and Users, it is the caller, or anyone if Jobs is set.
	User  string `json:"user,omitempty"`
	Queue string `json:"queue,omitempty"`
	// Host may be a range or a host group.
	Host    string `json:"host,omitempty"`
	Project Text   `json:"project,omitempty"`
	// Name may hold * for any text, and end in indices: "sim*[1-5]".
	Name Text `json:"name,omitempty"`
	// JobGroup takes in the groups below it.
	JobGroup    Text   `json:"job_group,omitempty"`
	Application string `json:"application,omitempty"`

	// Each of these adds names to its field above, of which any one may then match. No name is split at blanks.
	// Any of these lists may hold "all".
	Users        []string `json:"users,omitempty"`
	Queues       []string `json:"queues,omitempty"`
	Hosts        []string `json:"hosts,omitempty"`
	Projects     []Text   `json:"projects,omitempty"`
	JobGroups    []Text   `json:"job_groups,omitempty"`
	Applications []string `json:"applications,omitempty"`
	// ServiceClasses has no field above.
	ServiceClasses []string `json:"service_classes,omitempty"`
	// UserGroups are those that jobs were submitted under, as with bsub -G.
	UserGroups []string `json:"user_groups,omitempty"`
	// LicenseProjects selects only among the jobs that the caller sees in full.
	LicenseProjects []Text `json:"license_projects,omitempty"`
	// Reservations are those that jobs were submitted to. Here "all" selects the jobs that have one.
	Reservations []string `json:"reservations,omitempty"`
}

// JobQuery asks for a listing.
type JobQuery struct {
	JobFilter
	// States defaults to the unfinished ones, or to all if Jobs is set. Finished
	// jobs that are not named are listed for CLEAN_PERIOD.
	States []State
	// Resource keeps only the unfinished jobs that reserve it. It cannot go with Jobs.
	Resource string
	// Since, if set, takes the place of CLEAN_PERIOD. Until leaves out what finished later.
	Since, Until time.Time
	// Events asks for those of each job, and so for an entry for each element.
	Events bool
	// Charges asks for those of each job, and so for an entry for each element that has started.
	Charges bool
	// Explain asks why pending jobs wait.
	Explain bool
	// Arrays asks for an ArraySummary of each array in place of its elements.
	Arrays bool
	// RunTimes asks how long unfinished jobs are expected to run.
	RunTimes bool
	// Forecast asks for that too, and when pending jobs start and arrays end. The answer may take a few seconds.
	Forecast bool
	// Superseded asks also for the ends of elements that have been rerun since, which are then listed more than once.
	Superseded bool
}

// Entry is one line of a listing, with one field set. A listing that does not
// finish with End is incomplete.
type Entry struct {
	Job   *Job          `json:"job,omitempty"`
	Array *ArraySummary `json:"array,omitempty"`
	// Siblings come only to those who ask for them. Client.Jobs does, and passes each on as a Job.
	Siblings []Sibling `json:"siblings,omitempty"`
	// Missing is something that JobFilter.Jobs named and nothing matched.
	Missing *JobRef `json:"missing,omitempty"`
	Error   *Error  `json:"error,omitempty"`
	End     bool    `json:"end,omitempty"`
}

// Values returns the query as a URL's parameters.
func (q JobQuery) Values() url.Values {
	v := periodValues(q.Since, q.Until)
	// One parameter has them all: servers take only so many.
	refs := make([]string, len(q.Jobs))
	for i, ref := range q.Jobs {
		refs[i] = ref.String()
	}
	if len(refs) > 0 {
		v.Set("job", strings.Join(refs, " "))
	}
	addValues(v, "state", q.States)
	addValues(v, "users", q.Users)
	addValues(v, "queues", q.Queues)
	addValues(v, "hosts", q.Hosts)
	addValues(v, "projects", q.Projects)
	addValues(v, "job_groups", q.JobGroups)
	addValues(v, "applications", q.Applications)
	addValues(v, "service_classes", q.ServiceClasses)
	addValues(v, "user_groups", q.UserGroups)
	addValues(v, "license_projects", q.LicenseProjects)
	addValues(v, "reservations", q.Reservations)
	for key, value := range map[string]string{
		"user": q.User, "queue": q.Queue, "host": q.Host, "project": string(q.Project), "name": string(q.Name),
		"job_group": string(q.JobGroup), "application": q.Application, "resource": q.Resource,
	} {
		if value != "" {
			v.Set(key, value)
		}
	}
	for key, on := range map[string]bool{
		"explain": q.Explain, "arrays": q.Arrays, "events": q.Events, "run_times": q.RunTimes, "forecast": q.Forecast,
		"superseded": q.Superseded, "charges": q.Charges,
	} {
		if on {
			v.Set(key, "true")
		}
	}
	return v
}

func addValues[S ~string](v url.Values, key string, values []S) {
	for _, value := range values {
		v.Add(key, string(value))
	}
}

// ParseJobQuery undoes Values.
func ParseJobQuery(v url.Values) (JobQuery, error) {
	var q JobQuery
	for key, values := range v {
		for _, value := range values {
			if err := q.set(key, value); err != nil {
				return q, Errorf(BadRequest, "parameter %s: %v", key, err)
			}
		}
	}
	return q, nil
}

func (q *JobQuery) set(key, value string) (err error) {
	switch key {
	case "job":
		for text := range strings.SplitSeq(value, " ") {
			q.Jobs = append(q.Jobs, JobRef{})
			if err := q.Jobs[len(q.Jobs)-1].UnmarshalText([]byte(text)); err != nil {
				return err
			}
		}
	case "state":
		if !slices.Contains([]State{Pending, Held, Running, Suspended, Paused, Unknown, Done, Exited}, State(value)) {
			return Errorf(BadRequest, "%q is not a state", value)
		}
		q.States = append(q.States, State(value))
	case "user":
		q.User = value
	case "queue":
		q.Queue = value
	case "host":
		q.Host = value
	case "project":
		q.Project = Text(value)
	case "name":
		q.Name = Text(value)
	case "resource":
		q.Resource = value
	case "job_group":
		q.JobGroup = Text(value)
	case "application":
		q.Application = value
	case "users":
		q.Users = append(q.Users, value)
	case "queues":
		q.Queues = append(q.Queues, value)
	case "hosts":
		q.Hosts = append(q.Hosts, value)
	case "projects":
		q.Projects = append(q.Projects, Text(value))
	case "job_groups":
		q.JobGroups = append(q.JobGroups, Text(value))
	case "applications":
		q.Applications = append(q.Applications, value)
	case "service_classes":
		q.ServiceClasses = append(q.ServiceClasses, value)
	case "user_groups":
		q.UserGroups = append(q.UserGroups, value)
	case "license_projects":
		q.LicenseProjects = append(q.LicenseProjects, Text(value))
	case "reservations":
		q.Reservations = append(q.Reservations, value)
	case "since":
		q.Since, err = time.Parse(time.RFC3339, value)
	case "until":
		q.Until, err = time.Parse(time.RFC3339, value)
	case "events":
		q.Events, err = strconv.ParseBool(value)
	case "charges":
		q.Charges, err = strconv.ParseBool(value)
	case "explain":
		q.Explain, err = strconv.ParseBool(value)
	case "arrays":
		q.Arrays, err = strconv.ParseBool(value)
	case "run_times":
		q.RunTimes, err = strconv.ParseBool(value)
	case "superseded":
		q.Superseded, err = strconv.ParseBool(value)
	case "forecast":
		q.Forecast, err = strconv.ParseBool(value)
	default:
		return Errorf(BadRequest, "there is none of that name")
	}
	return err
}

// Milestone is a point in a job's life that can be waited for.
type Milestone string

// The milestones. A job that has finished has passed both.
const (
	Dispatched Milestone = "dispatched"
	Finished   Milestone = "finished"
)

// Condition is something to wait for, in the language of bsub -w.
type Condition struct {
	Dependency Text `json:"dependency"`
}

// ConditionResult says that a Condition is met or, if not, that it never will be.
type ConditionResult struct {
	Met bool `json:"met"`
}
