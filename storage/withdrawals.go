package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// A record that is imported can change what its element's others mean. History is never rewritten, so the round stores
// those anew, with a note by which readers pass over the old ones. A reader that began earlier sees only the old.

// withdrawalSize is that of an index and a time.
const withdrawalSize = 2 * 8

func (w *historyWriter) putWithdrawals(sequence model.Sequence, j *model.ImportedJob) {
	byBlock := map[uint64][]byte{}
	for _, index := range slices.Sorted(maps.Keys(j.Withdrawn)) {
		block := uint64(index) / blockSize
		byBlock[block] = appendNumbers(byBlock[block], uint64(index), uint64(j.Withdrawn[index]))
	}
	for block, value := range byBlock {
		w.set(key(withdrawalPrefix, uint64(j.ID), block, uint64(sequence)), value)
	}
}

// putMerged leaves their job in the index by time, where Prune finds it, but without its name.
func (w *historyWriter) putMerged(sequence model.Sequence, outcomes []model.Outcome) {
	if len(outcomes) == 0 {
		return
	}
	job := &model.Job{ID: outcomes[0].Job.ID, User: outcomes[0].Job.User}
	var elements model.IndexSet
	for i := range outcomes {
		o := &outcomes[i]
		elements.Add(lowestIndex(o))
		elements.Merge(o.Unstarted)
		_, end := o.Extent()
		w.date(job, sequence, lastOfMinute(end))
	}
	value, err := elements.MarshalBinary()
	w.err = errors.Join(w.err, err)
	w.set(key(withdrawalPrefix, uint64(job.ID), mergedBlock, uint64(sequence)), value)
	w.set(key(historyPrefix, uint64(job.ID), totalsBlock, uint64(sequence)), nil)
}

// withdrawal takes back an element's outcomes that were stored before a round, and end from a time on.
type withdrawal struct {
	sequence uint64
	from     model.Time
}

// withdrawals reads them for one reader of history, which must close it.
type withdrawals struct {
	db      *pebble.DB
	durable uint64
	// it is nil until an imported outcome has been met. ByElement has those of one block of a job, or of all if that
	// is the wide one.
	it        *pebble.Iterator
	loaded    jobBlock
	byElement map[model.Index][]withdrawal
	// merged has those of the job's elements that have gone into another.
	merged model.IndexSet
}

// appendEntry decodes one, and appends those of its outcomes that still hold.
func (w *withdrawals) appendEntry(outcomes []model.Outcome, key, value []byte) ([]model.Outcome, error) {
	at := jobBlock{model.JobID(numberAt(key, 0)), numberAt(key, 1)}
	before := len(outcomes)
	outcomes, err := decodeEntry(outcomes, at.job, value)
	if err != nil || !outcomes[before].Job.Imported {
		return outcomes, err
	} else if err := w.load(at); err != nil || len(w.byElement) == 0 && w.merged.Empty() {
		return outcomes, err
	}
	left := outcomes[:before]
	for _, o := range outcomes[before:] {
		if w.leavesAny(&o, lastNumber(key)) {
			left = append(left, o)
		}
	}
	return left, nil
}

// leavesAny takes the withdrawn elements from an outcome of that round.
func (w *withdrawals) leavesAny(o *model.Outcome, sequence uint64) bool {
	_, end := o.Extent()
	isWithdrawn := func(index model.Index) bool {
		return slices.ContainsFunc(w.byElement[index], func(later withdrawal) bool {
			return later.sequence > sequence && later.from <= end
		})
	}
	if o.Unstarted.Empty() {
		return !w.merged.Has(o.Run.ID.Index) && !isWithdrawn(o.Run.ID.Index)
	}
	o.Unstarted.Subtract(w.merged)
	for index := range w.byElement {
		if o.Unstarted.Has(index) && isWithdrawn(index) {
			o.Unstarted.Remove(index)
		}
	}
	return !o.Unstarted.Empty()
}

func (w *withdrawals) load(at jobBlock) (err error) {
	if w.it == nil {
		if w.it, err = w.db.NewIter(nil); err != nil {
			return err
		}
	} else if at == w.loaded {
		return nil
	}
	if at.job != w.loaded.job {
		if err := w.loadMerged(at.job); err != nil {
			return err
		}
	}
	w.loaded = at
	w.byElement = nil
	from, to := key(withdrawalPrefix, uint64(at.job), at.block), key(withdrawalPrefix, uint64(at.job), at.block+1)
	if at.block == wideBlock {
		from = key(withdrawalPrefix, uint64(at.job))
	}
	return scanWith(w.it, from, to, w.add)
}

func (w *withdrawals) loadMerged(job model.JobID) error {
	w.merged = model.IndexSet{}
	if job < model.Lap {
		return nil
	}
	from, to := key(withdrawalPrefix, uint64(job), mergedBlock), key(withdrawalPrefix, uint64(job)+1)
	return scanWith(w.it, from, to, func(key, value []byte) error {
		if lastNumber(key) > w.durable {
			return nil
		}
		var elements model.IndexSet
		err := elements.UnmarshalBinary(bytes.Clone(value))
		w.merged.Merge(elements)
		return err
	})
}

func (w *withdrawals) add(key, value []byte) error {
	if lastNumber(key) > w.durable {
		return nil
	} else if len(value)%withdrawalSize != 0 {
		return fmt.Errorf("the history of job %d is damaged: a withdrawal is cut short", w.loaded.job)
	}
	if w.byElement == nil {
		w.byElement = map[model.Index][]withdrawal{}
	}
	for item := range slices.Chunk(value, withdrawalSize) {
		index := model.Index(binary.BigEndian.Uint64(item))
		w.byElement[index] = append(w.byElement[index], withdrawal{lastNumber(key), model.Time(lastNumber(item))})
	}
	return nil
}

func (w *withdrawals) close() error {
	if w.it == nil {
		return nil
	}
	return w.it.Close()
}

func (s *Store) pruneWithdrawals(batch *pebble.Batch, job model.JobID) error {
	from, to := key(withdrawalPrefix, uint64(job)), key(withdrawalPrefix, uint64(job)+1)
	return scan(s.db, from, to, func(key, value []byte) error {
		return batch.DeleteSized(key, uint32(len(value)), nil)
	})
}
