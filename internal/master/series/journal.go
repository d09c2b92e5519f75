package series

import (
	"errors"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Journal keeps what the samples of the plan Cluster have counted, each entry under the time of its sample, and for as
// long as any sample.
type Journal struct{ Store Store }

var journalTier = Accounts.firstTier + len(Accounts.tiers)

// Put stores an entry.
func (j Journal) Put(at model.Time, entry []byte) error {
	keep := Cluster.tiers[len(Cluster.tiers)-1].keep
	return errors.Join(j.Store.PutSample(journalTier, at, entry), j.Store.DropSamples(journalTier, at.Add(-keep)))
}

// Before returns the last entry before a time. At is zero if there is none.
func (j Journal) Before(t model.Time) (at model.Time, entry []byte, _ error) {
	err := j.Store.Samples(journalTier, []model.Time{t - 1}, func(_ int, found model.Time, data []byte) error {
		at, entry = found, slices.Clone(data)
		return nil
	})
	return at, entry, err
}
