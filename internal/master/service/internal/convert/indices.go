package convert

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// IndexCost adds up what the lists of one request would come to as sets, without making those.
type IndexCost struct {
	Indices int
	scatter int
}

// Add counts a list. It leaves out the first stretch of each range, for which the list's own text pays.
func (c *IndexCost) Add(list api.IndexList) {
	stretches := 0
	for _, r := range list {
		stretches += min(api.IndexList{r}.Count()-1, int(r.Last-r.First)/model.StretchSize)
	}
	c.Indices += list.Count()
	c.scatter += max(0, stretches-model.FreeStretches)
}

// CheckScatter refuses lists that would take far more memory than their indices need.
func (c *IndexCost) CheckScatter() *api.Error {
	if c.scatter > model.MaxScatter {
		return api.Errorf(api.LimitExceeded, "The indices are scattered over more than %d stretches of %d, "+
			"which is the limit; number the elements closer together", model.MaxScatter, model.StretchSize)
	}
	return nil
}

// IndexSet returns the indices of a list as a set.
func IndexSet(list api.IndexList) (set model.IndexSet) {
	for _, r := range list {
		set.AddRange(model.Index(r.First), model.Index(r.Last), model.Index(r.Step))
	}
	return set
}

// IndexList is the reverse of IndexSet.
func IndexList(set model.IndexSet) (list api.IndexList) {
	for index := range set.All() {
		list = list.Append(api.Index(index))
	}
	return list
}
