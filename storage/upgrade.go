package storage

import (
	"bytes"
	"errors"
	"math"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// The outcomes of format 1 have no charges, and are not in the ledger's index. The first master of a later format gives
// them theirs while it serves, a page at a time, and the next goes on where that one stopped.

// chargedKey has the first job whose history may still lack charges, or allCharged. It is missing until BeginCharging.
var chargedKey = []byte("!charged")

const allCharged = math.MaxUint64

// NeedsBeginCharging reports whether that has yet to be called on this store.
func (s *Store) NeedsBeginCharging() (bool, error) {
	next, err := readNumbers(s.db, chargedKey, 1)
	return next == nil, err
}

// BeginCharging stores the interim outcomes that live elements have had. It must come before the next Append.
func (s *Store) BeginCharging(interim []model.Outcome) error {
	w := historyWriter{batch: s.db.NewBatch()}
	w.putInterim(0, interim)
	w.set(chargedKey, numbers(0))
	return s.write(heading{}, w.batch, w.finish(), pebble.Sync)
}

// UnchargedEntry is one of history's, from format 1.
type UnchargedEntry struct {
	// Outcomes are to be given their charges, and Interim is to get those of their earlier runs.
	Outcomes, Interim []model.Outcome

	ref entryRef
}

// ChargeMore has charge fill in a page of entries, and stores them. It reports whether they were the last.
// Prune must not run beside it.
func (s *Store) ChargeMore(charge func([]UnchargedEntry) error) (done bool, _ error) {
	first, err := readNumbers(s.db, chargedKey, 1)
	if err != nil || first == nil || first[0] == allCharged {
		return first != nil, err
	}
	page, next, err := s.readUncharged(first[0])
	if err == nil && len(page) > 0 {
		err = charge(page)
	}
	if err != nil {
		return false, err
	}

	w := historyWriter{batch: s.db.NewBatch()}
	for _, entry := range page {
		outcomes := make([]*model.Outcome, len(entry.Outcomes))
		for i := range outcomes {
			outcomes[i] = &entry.Outcomes[i]
		}
		w.put(entry.ref, outcomes)
		w.putInterim(entry.ref.sequence, entry.Interim)
	}
	w.set(chargedKey, numbers(next))
	return next == allCharged, s.write(heading{}, w.batch, w.finish(), pebble.NoSync)
}

// readUncharged returns a page from a job on, and the job at which to go on.
func (s *Store) readUncharged(first uint64) (page []UnchargedEntry, next uint64, _ error) {
	const pageSize = 4096
	next = allCharged
	size := 0
	err := scan(s.db, key(historyPrefix, first), key(historyPrefix+1), func(key, value []byte) error {
		job, block := numberAt(key, 0), numberAt(key, 1)
		// The entries that are done are passed over when a job is taken up again.
		if size >= pageSize && (len(page) > 0 || job > first) {
			next = job
			return errEnough
		} else if block >= variantBlock {
			return nil
		}
		outcomes, err := decodeEntry(nil, model.JobID(job), bytes.Clone(value))
		if err != nil {
			return err
		} else if outcomes[0].Charge.Account != (model.Account{}) {
			size++
			return nil
		}
		size += len(outcomes)
		ref := entryRef{jobBlock: jobBlock{model.JobID(job), block}, sequence: model.Sequence(lastNumber(key))}
		page = append(page, UnchargedEntry{Outcomes: outcomes, ref: ref})
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return page, next, err
}
