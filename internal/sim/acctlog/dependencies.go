package acctlog

import (
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// dependencies is given jobs in the order of their submission, and knows what the next could have named.
type dependencies struct {
	cleanPeriod time.Duration
	// byID has the latest under each of the log's ids. Jobs leave byName once they are found to be too old.
	byID   map[model.JobID]model.JobID
	byName map[model.UserName]map[string][]*job
	// looks counts those at byName.
	looks int
}

// Many jobs that wait for one name would take the square of their number. Once mostLooks have been taken in all, only
// a name without a star is followed, and only if fewNamesakes have it.
const mostLooks, fewNamesakes = 10_000_000, 100

func newDependencies(cleanPeriod time.Duration) *dependencies {
	return &dependencies{
		cleanPeriod: cleanPeriod, byID: map[model.JobID]model.JobID{}, byName: map[model.UserName]map[string][]*job{},
	}
}

func (d *dependencies) add(j *job) {
	d.byID[j.loggedID] = j.ID
	if j.Name == "" {
		return
	}
	if d.byName[j.User] == nil {
		d.byName[j.User] = map[string][]*job{}
	}
	d.byName[j.User][j.Name] = append(d.byName[j.User][j.Name], j)
}

// bind has a job wait for the very jobs that it did. It reports false if the log lacks any of them.
func (d *dependencies) bind(j *job) bool {
	if j.dependency == "" {
		return true
	}
	logged, err := depend.Parse(j.dependency)
	if err != nil {
		return false
	}
	isWhole := true
	after := logged.Renumbered(func(id model.JobID) model.JobID {
		isWhole = isWhole && d.byID[id] != 0
		return d.byID[id]
	})
	named := map[depend.Ref][]model.JobID{}
	for _, ref := range logged.Refs() {
		if ref.ID == 0 {
			named[ref] = d.jobsNamed(ref, j)
			isWhole = isWhole && len(named[ref]) > 0
		}
	}
	if isWhole {
		j.After = after
		j.Named = named
	}
	return isWhole
}

// jobsNamed returns none if they are too costly to find.
func (d *dependencies) jobsNamed(ref depend.Ref, by *job) (ids []model.JobID) {
	own := d.byName[by.User]
	name, isExact := ref.Prefix()
	if d.looks > mostLooks && (!isExact || len(own[name]) > fewNamesakes) {
		return nil
	}
	recent := func(name string) []*job {
		d.looks += len(own[name])
		left := slices.DeleteFunc(own[name], func(j *job) bool { return j.ended.Add(d.cleanPeriod) < by.SubmittedAt })
		if len(left) == 0 {
			delete(own, name)
		} else {
			own[name] = left
		}
		return left
	}
	var found []*job
	if isExact {
		found = recent(name)
	} else {
		for name := range own {
			if jobs := recent(name); ref.Matches(name) {
				found = append(found, jobs...)
			}
		}
	}
	for _, j := range found {
		ids = append(ids, j.ID)
	}
	slices.Sort(ids)
	return ids
}
