package storage

import (
	"bytes"
	"cmp"
	"errors"
	"math"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Prune deletes, each as a whole, the history of the jobs whose last outcome
// was before the given time. It asks which are still live, and keeps theirs.
func (s *Store) Prune(before model.Time, live func([]model.JobID) (map[model.JobID]bool, error)) error {
	const batchSize = 1024
	p := &pruning{Store: s, before: before, live: live, isKept: map[model.JobID]bool{}}
	var old []dated
	err := scan(s.db, key(timePrefix), key(timePrefix, minuteOf(before)+1), func(key, value []byte) error {
		entry, err := parseDated(key, value)
		if err != nil {
			return err
		}
		if entry.at < before {
			old = append(old, entry)
		}
		if len(old) < batchSize {
			return nil
		}
		defer func() { old = old[:0] }()
		return p.prune(old)
	})
	if err == nil && len(old) > 0 {
		err = p.prune(old)
	}
	if err != nil {
		return err
	}
	return errors.Join(p.damage, s.pruneLedger(before))
}

// pruning is one call of Prune.
type pruning struct {
	*Store
	before model.Time
	live   func([]model.JobID) (map[model.JobID]bool, error)
	// isKept has the imported jobs that have a later outcome, or may have.
	isKept map[model.JobID]bool
	// damage is of the first that could not be read, which must not keep the others from going.
	damage error
}

func (p *pruning) prune(old []dated) error {
	jobs := make([]model.JobID, len(old))
	for i := range old {
		jobs[i] = old[i].job
	}
	isLive, err := p.live(jobs)
	batch := p.db.NewBatch()
	pruned := map[model.UserName]uint64{}
	for _, entry := range old {
		if err == nil && !isLive[entry.job] && !p.isKept[entry.job] {
			err = p.pruneJob(batch, entry, pruned)
		}
	}
	if err == nil {
		err = p.usage.writePruned(batch, pruned)
	}
	return p.write(heading{}, batch, err, pebble.NoSync)
}

// pruneJob deletes an entry of a finished job's, and with its last the history, whose size it adds to pruned.
func (p *pruning) pruneJob(batch *pebble.Batch, entry dated, pruned map[model.UserName]uint64) error {
	from, to := key(historyPrefix, uint64(entry.job)), key(historyPrefix, uint64(entry.job)+1)
	var count, newest, size, counted uint64
	since := p.usage.countedSince(entry.user)
	var last, lastValue []byte
	err := scan(p.db, from, to, func(key, value []byte) error {
		count++
		size += uint64(len(value))
		if lastNumber(key) >= since {
			counted += uint64(len(key) + len(value))
		}
		newest = max(newest, lastNumber(key))
		last = append(last[:0], key...)
		lastValue = append(lastValue[:0], value...)
		return nil
	})
	if err != nil {
		return err
	}
	if newest <= entry.sequence && isImported(last, lastValue) {
		if !p.hasExpired(entry.job) {
			p.isKept[entry.job] = true
			return nil // the entry stays, and is met again
		}
		counted = 0 // it has counted for nobody
		since = math.MaxUint64
		err = p.pruneWithdrawals(batch, entry.job)
	}
	switch {
	case newest > entry.sequence:
		// A later round may have overwritten this very entry since it was read.
		if current, readErr := get(p.db, entry.key()); !bytes.HasPrefix(current, numbers(entry.sequence)) {
			return errors.Join(err, readErr)
		}
	case count == 1:
		pruned[entry.user] += counted
		err = errors.Join(err, batch.DeleteSized(last, uint32(size), nil))
	case count > 1:
		pruned[entry.user] += counted
		err = errors.Join(err, batch.DeleteRange(from, to, nil))
	}
	if newest <= entry.sequence {
		messages, messagesErr := p.pruneMessages(batch, entry.job)
		interim, interimErr := p.pruneInterim(batch, entry.job, since)
		pruned[entry.user] += messages + interim
		err = errors.Join(err, messagesErr, interimErr)
	}
	return errors.Join(err, batch.Delete(entry.key(), nil))
}

// hasExpired is for an imported job, whose newest round need not have its latest outcome: it may have been requeued
// after its last end, or be partly merged into another.
func (p *pruning) hasExpired(job model.JobID) bool {
	look := func(o *model.Outcome) error {
		if _, end := o.Extent(); end >= p.before {
			return errEnough
		}
		return nil
	}
	err := p.Interim(job, 0, math.MaxInt32, look)
	if err == nil {
		err = p.History(job, 0, math.MaxInt32, func(outcomes []*model.Outcome) error {
			for _, o := range outcomes {
				if err := look(o); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if !errors.Is(err, errEnough) {
		p.damage = cmp.Or(p.damage, err)
	}
	return err == nil
}

// isImported takes the last key of a finished job's history. Only an imported job can have none, and interim outcomes;
// or empty totals, when it has been merged into another.
func isImported(key, value []byte) bool {
	if key == nil || numberAt(key, 1) == totalsBlock && len(value) == 0 {
		return true
	}
	totals, finished, _ := decodeTotals(key, value) // what is damaged goes all the same
	return finished && totals.Last.Job.Imported
}
