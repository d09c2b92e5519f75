package web

import (
	"encoding/json"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
)

func describeCluster(s Services) endpoint {
	return answer(func(r *http.Request, caller service.Caller) (api.Cluster, error) {
		cluster, err := s.Cluster.Cluster(r.Context())
		cluster.JobsHidden = s.Listing.HidesJobs(caller)
		return cluster, err
	})
}

func readQueues(s Services) endpoint {
	return answer(func(r *http.Request, caller service.Caller) ([]api.Queue, error) {
		values := r.URL.Query()
		return s.Cluster.SelectQueues(r.Context(), caller, api.QueueQuery{
			Names: values["name"], Users: values["users"], Hosts: values["hosts"], Accounts: flagIn(values, "accounts"),
		})
	})
}

func readHosts(s Services) endpoint {
	return answer(func(r *http.Request, _ service.Caller) ([]api.Host, error) {
		values := r.URL.Query()
		return s.Cluster.SelectHosts(r.Context(), api.HostQuery{
			Names: values["name"], Requirement: api.Text(values.Get("requirement")), Ranked: flagIn(values, "ranked"),
		})
	})
}

func pageJobs(s Services) endpoint {
	return answer(func(r *http.Request, caller service.Caller) (api.JobPage, error) {
		values := r.URL.Query()
		before, limit := numberIn(values, "before"), numberIn(values, "limit")
		values.Del("before")
		values.Del("limit")
		q, err := api.ParseJobQuery(values)
		if err != nil {
			return api.JobPage{}, err
		} else if limit > api.MaxPage {
			return api.JobPage{}, api.Errorf(api.LimitExceeded, "A page may have up to %d jobs", api.MaxPage)
		}
		return s.Listing.JobPage(r.Context(), caller, api.PageQuery{
			JobFilter: q.JobFilter, States: q.States, Resource: q.Resource, Before: api.JobID(before),
			Limit: int(limit),
		})
	})
}

// awaitJob passes the job by pointer: copies of it would double the stack of each request that waits.
func awaitJob(s Services) endpoint {
	e := answer(func(r *http.Request, caller service.Caller) (*api.Job, error) {
		id, err := strconv.ParseUint(r.PathValue("id"), 10, 63)
		until := api.Milestone(r.URL.Query().Get("until"))
		if err != nil || until != api.Dispatched && until != api.Finished {
			return nil, api.Errorf(api.BadRequest, "Give a job's id, and until=%s or until=%s", api.Dispatched,
				api.Finished)
		}
		return s.Jobs.Await(r.Context(), caller, api.JobID(id), until)
	})
	e.out = reflect.TypeFor[api.Job]()
	return e.as(throttle.Waiting)
}

// followEvents ends a stream that has fallen too far behind. Asking again then tells why.
func followEvents(s Services) endpoint {
	return endpoint{out: reflect.TypeFor[api.Transition](), mediaType: jsonLines, kind: throttle.Stream,
		serve: func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
			lines := json.NewEncoder(w)
			begun := false
			w.Header().Set("Content-Type", jsonLines)
			after := api.Cursor(r.URL.Query().Get("after"))
			err := s.Listing.Follow(r.Context(), caller, after, func(transitions []api.Transition) error {
				if err := r.Context().Err(); err != nil {
					return err
				}
				begun = true
				for _, t := range transitions {
					if err := lines.Encode(t); err != nil {
						return err
					}
				}
				return http.NewResponseController(w).Flush()
			})
			if begun {
				return nil
			}
			return err
		}}
}

func readMessage(s Services) endpoint {
	return answer(func(r *http.Request, caller service.Caller) ([]api.Message, error) {
		var job api.JobRef
		if err := job.UnmarshalText([]byte(r.URL.Query().Get("job"))); err != nil {
			return nil, api.Errorf(api.BadRequest, "parameter job: %v", err)
		}
		slot, _ := strconv.Atoi(r.URL.Query().Get("slot")) // it has been checked, or is missing
		return s.Listing.Message(caller, job, slot)
	})
}

func readLimits(s Services) endpoint {
	return answer(func(r *http.Request, caller service.Caller) ([]api.ResourceLimit, error) {
		values := r.URL.Query()
		f := api.LimitFilter{
			Names: values["name"], Users: values["users"], Queues: values["queues"], Hosts: values["hosts"],
		}
		for _, project := range values["projects"] {
			f.Projects = append(f.Projects, api.Text(project))
		}
		return s.Cluster.ResourceLimits(r.Context(), caller, f)
	})
}

func readSeries(s Services) endpoint {
	return answer(func(r *http.Request, _ service.Caller) (api.Series, error) {
		values := r.URL.Query()
		since, until, err := periodIn(values, time.Hour)
		if err != nil {
			return api.Series{}, err
		} else if numberIn(values, "spans") > api.MaxSpans {
			return api.Series{}, api.Errorf(api.LimitExceeded, "A line may have up to %d spans", api.MaxSpans)
		}
		return s.Master.Series(r.Context(), api.SeriesQuery{
			Names: values["name"], Since: since, Until: until, Spans: int(numberIn(values, "spans")),
			Tree: values.Get("tree"), Resource: values.Get("resource"), Accounts: values["account"],
		})
	})
}

// readUsage begins its answer before the work, which may outlast a client's timeout.
func readUsage(s Services) endpoint {
	return endpoint{out: reflect.TypeFor[api.Usage](),
		serve: func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
			q, err := usageQueryIn(r.URL.Query())
			if err != nil {
				return err
			}
			w.Header().Set("Content-Type", "application/json")
			_ = http.NewResponseController(w).Flush() // it fails only if the caller has gone
			usage, err := s.Listing.Usage(r.Context(), caller, q)
			if err != nil || json.NewEncoder(w).Encode(usage) != nil {
				panic(http.ErrAbortHandler) // the only way left to say so
			}
			return nil
		}}
}

func usageQueryIn(values url.Values) (q api.UsageQuery, err error) {
	if q.Since, q.Until, err = periodIn(values, 7*24*time.Hour); err != nil {
		return q, err
	}
	q.Only = map[api.Dimension][]api.Text{}
	for _, d := range api.Dimensions() {
		for _, name := range values[string(d)] {
			q.Only[d] = append(q.Only[d], api.Text(name))
		}
	}
	for _, d := range values["by"] {
		q.By = append(q.By, api.Dimension(d))
	}
	return q, q.Check()
}

// usageFilter has a parameter for each dimension.
func usageFilter() (all []parameter) {
	for _, d := range api.Dimensions() {
		all = append(all, parameter{string(d), texts, "Only what has one of these as its " + string(d)})
	}
	return all
}

func backUp(s Services) endpoint {
	const gzip = "application/gzip"
	return endpoint{mediaType: gzip, serve: func(w http.ResponseWriter, r *http.Request, _ service.Caller) error {
		w.Header().Set("Content-Type", gzip)
		if s.Master.Backup(r.Context(), w) != nil {
			panic(http.ErrAbortHandler)
		}
		return nil
	}}
}
