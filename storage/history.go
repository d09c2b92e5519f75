package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

type jobBlock struct {
	job   model.JobID
	block uint64
}

func blockOf(o *model.Outcome) jobBlock {
	return jobBlock{o.Job.ID, uint64(lowestIndex(o)) / blockSize}
}

// byBlock yields outcomes in groups, each of one block and in the order in which they came about.
func byBlock(outcomes []model.Outcome) iter.Seq2[jobBlock, []*model.Outcome] {
	type place struct {
		jobBlock
		order   int
		outcome *model.Outcome
	}
	places := make([]place, 0, len(outcomes))
	for i := range outcomes {
		o := &outcomes[i]
		if o.Unstarted.Empty() {
			places = append(places, place{blockOf(o), i, o})
			continue
		}
		pieces := firstPieces(o, mostPieces+1)
		if len(pieces) > mostPieces {
			places = append(places, place{jobBlock{o.Job.ID, wideBlock}, i, o})
			continue
		}
		for _, piece := range pieces {
			places = append(places, place{blockOf(piece), i, piece})
		}
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.block, b.block), cmp.Compare(a.order, b.order))
	})
	return func(yield func(jobBlock, []*model.Outcome) bool) {
		var group []*model.Outcome
		for i, p := range places {
			group = append(group, p.outcome)
			if i+1 < len(places) && places[i+1].jobBlock == p.jobBlock {
				continue
			} else if !yield(p.jobBlock, group) {
				return
			}
			group = group[:0]
		}
	}
}

// historyWriter adds outcomes to a batch. It makes one key for all that ended of a block in one round: keys, not bytes,
// are what Pebble's writes cost.
type historyWriter struct {
	batch   *pebble.Batch
	index   ledgerIndex
	scratch []byte
	err     error
}

func (w *historyWriter) set(key, value []byte) {
	w.err = errors.Join(w.err, w.batch.Set(key, value, nil))
}

// put stores the outcomes of one entry, and has the ledger find them.
func (w *historyWriter) put(at entryRef, outcomes []*model.Outcome) {
	w.scratch = wire.AppendOutcomes(w.scratch[:0], outcomes...)
	w.set(at.key(), w.scratch)
	w.index.add(at, outcomes)
}

func (w *historyWriter) putInterim(sequence model.Sequence, outcomes []model.Outcome) {
	for at, group := range byBlock(outcomes) {
		w.put(entryRef{at, sequence, true}, group)
	}
}

func (w *historyWriter) putTotals(sequence model.Sequence, totals model.Totals) {
	w.set(key(historyPrefix, uint64(totals.Last.Job.ID), totalsBlock, uint64(sequence)), encodeTotals(totals))
}

// date enters a job in the index by time.
func (w *historyWriter) date(j *model.Job, sequence model.Sequence, at model.Time) {
	w.scratch = append(appendNumbers(w.scratch[:0], uint64(sequence), uint64(at)), j.Name...)
	w.set(appendNumbers(userMinutePrefix(minuteOf(at), j.User), uint64(j.ID)), w.scratch)
}

// finish returns the first of all errors.
func (w *historyWriter) finish() error {
	w.index.write(w.set)
	return w.err
}

func (s *Store) writeHistory(batch *pebble.Batch, sequence model.Sequence, round model.Round) error {
	w := historyWriter{batch: batch, scratch: s.scratch, err: writeReruns(batch, sequence, round.Reruns)}
	for _, totals := range round.Totals {
		w.putTotals(sequence, totals)
	}
	for at, outcomes := range byBlock(round.Outcomes) {
		w.put(entryRef{at, sequence, false}, outcomes)
		if slices.ContainsFunc(outcomes, isOfAVariant) {
			w.set(key(historyPrefix, uint64(at.job), variantBlock, uint64(sequence)), nil)
		}
		w.date(outcomes[0].Job, sequence, round.Records[len(round.Records)-1].At)
	}
	w.putInterim(sequence, round.Interim)
	for _, past := range round.Imports {
		w.putImport(sequence, past)
	}
	s.scratch = w.scratch
	return w.finish()
}

// isOfAVariant is false of elements that were only moved or rerun.
func isOfAVariant(o *model.Outcome) bool {
	return o.Job.Array != nil && o.Job.Variant != 0 && o.Job.ModifiedAt != 0
}

// putImport dates jobs by their own ends. Only the last of each has the round's sequence, so that Prune waits for that.
func (w *historyWriter) putImport(sequence model.Sequence, past model.Import) {
	w.putMerged(sequence, past.Merged)
	var finished, interim []model.Outcome
	for _, o := range slices.Concat(past.Outcomes, past.Restated) {
		_, end := o.Extent()
		if o.Sequel == model.Finished {
			finished = append(finished, o)
			w.date(o.Job, 0, lastOfMinute(o.Exit.At))
		} else {
			interim = append(interim, o)
			w.date(&model.Job{ID: o.Job.ID, User: o.Job.User}, 0, lastOfMinute(end))
		}
	}
	for at, outcomes := range byBlock(finished) {
		w.put(entryRef{at, sequence, false}, outcomes)
	}
	slices.SortStableFunc(interim, func(a, b model.Outcome) int {
		return cmp.Compare(a.Run.ID.Attempt, b.Run.ID.Attempt)
	})
	w.putInterim(sequence, interim)
	for i := range past.Jobs {
		j := &past.Jobs[i]
		w.putWithdrawals(sequence, j)
		if j.Last.Job == nil {
			continue
		}
		w.date(j.Last.Job, sequence, lastOfMinute(j.Last.Exit.At))
		if j.HasSeveral {
			w.putTotals(sequence, j.Totals)
		}
		if !j.Superseded.Empty() {
			w.err = errors.Join(w.err, supersede(w.batch, sequence, j.ID, j.Superseded))
		}
	}
}

// History passes visit the outcomes of a job's elements from first to last, and
// perhaps of their neighbours, a few at a time and by rising index. An element that was rerun has several.
func (s *Store) History(job model.JobID, first, last model.Index, visit func([]*model.Outcome) error) error {
	durable := s.durable.Load()
	it, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: key(historyPrefix, uint64(job)), UpperBound: key(historyPrefix, uint64(job), totalsBlock),
	})
	if err != nil {
		return err
	}
	r := historyReader{it: it, job: job, durable: durable, withdrawn: withdrawals{db: s.db, durable: durable}}
	return errors.Join(r.read(first, last, visit), r.withdrawn.close(), it.Close())
}

// historyReader reads one job's.
type historyReader struct {
	it        *pebble.Iterator
	job       model.JobID
	durable   uint64
	withdrawn withdrawals
	reruns    reruns
	// isSummed says that all its reruns have been read.
	isSummed bool
}

func (r *historyReader) read(first, last model.Index, visit func([]*model.Outcome) error) error {
	firstBlock, lastBlock := uint64(first)/blockSize, uint64(last)/blockSize
	m := newMerger(firstBlock, visit)
	if err := r.readBlocks(rerunBlock, wideBlock, m.addWide); err != nil {
		return err
	}
	if err := r.readBlocks(firstBlock, lastBlock, m.add); err != nil {
		return err
	}
	return m.passBefore(lastBlock + 1)
}

func (r *historyReader) readBlocks(first, last uint64, use func(block uint64, outcomes []model.Outcome) error) error {
	from, to := key(historyPrefix, uint64(r.job), first), key(historyPrefix, uint64(r.job), last+1)
	return scanWith(r.it, from, to, func(key, value []byte) error {
		block, sequence := numberAt(key, 1), lastNumber(key)
		if sequence > r.durable {
			return nil // Pebble shows a batch before it has synced it
		} else if block == rerunBlock {
			return r.reruns.add(sequence, bytes.Clone(value))
		}
		if !r.isSummed {
			r.reruns.sumUp()
			r.isSummed = true
		}
		outcomes, err := r.withdrawn.appendEntry(nil, key, value)
		if err != nil {
			return err
		}
		return use(block, r.reruns.mark(sequence, outcomes))
	})
}

func lowestIndex(o *model.Outcome) model.Index { return max(o.Run.ID.Index, o.Unstarted.Min()) }

// FinishedSince visits the jobs that had an outcome since the given time, once for each minute in which they did,
// and minute by minute. An empty user means every user.
func (s *Store) FinishedSince(
	since model.Time, user model.UserName, visit func(id model.JobID, name string, at model.Time),
) error {
	it, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: key(timePrefix, minuteOf(since)), UpperBound: key(timePrefix + 1),
	})
	if err != nil {
		return err
	}
	for it.First(); it.Valid() && err == nil; {
		var entry dated
		entry, err = parseDated(it.Key(), it.Value())
		switch {
		case user == "" || entry.user == user:
			if entry.at >= since && err == nil {
				visit(entry.job, entry.name, entry.at)
			}
			it.Next()
		case entry.user < user:
			it.SeekGE(userMinutePrefix(entry.minute, user))
		default:
			it.SeekGE(key(timePrefix, entry.minute+1))
		}
	}
	return errors.Join(err, it.Close())
}

const countsSize = 2 * 8

func encodeTotals(t model.Totals) []byte {
	last := model.Outcome{Job: t.Last.Job, Unstarted: model.Indices(lowestIndex(&t.Last)), Exit: t.Last.Exit}
	return wire.AppendOutcomes(numbers(uint64(t.Done), uint64(t.Exited)), &last)
}

// decodeTotals reads a job's last key. It reports false for a job that has yet to finish.
func decodeTotals(key, value []byte) (t model.Totals, finished bool, err error) {
	summed := numberAt(key, 1) == totalsBlock
	if summed && len(value) >= countsSize {
		t.Done = int(binary.BigEndian.Uint64(value))
		t.Exited = int(binary.BigEndian.Uint64(value[8:]))
		value = value[countsSize:]
	} else if numberAt(key, 1) > 0 {
		return t, false, nil
	}
	outcomes, err := wire.DecodeOutcomes(nil, value)
	if err != nil || len(outcomes) == 0 {
		return t, false, fmt.Errorf("the history of job %d is damaged: %w", numberAt(key, 0), err)
	}
	t.Last = outcomes[0]
	switch {
	case summed:
	case t.Last.Job.Array != nil:
		return t, false, nil
	case t.Last.Exit.Succeeded():
		t.Done = 1
	default:
		t.Exited = 1
	}
	return t, true, nil
}

// Finished passes visit the finished jobs with ids below before and from least on, the newest
// first, until it returns false. Each costs the same, however many elements it had.
func (s *Store) Finished(least, before model.JobID, visit func(model.Totals) bool) error {
	durable := s.durable.Load()
	it, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: key(historyPrefix, uint64(least)), UpperBound: key(historyPrefix, uint64(max(least, before))),
	})
	if err != nil {
		return err
	}
	for more := it.Last(); more; more = it.SeekLT(key(historyPrefix, numberAt(it.Key(), 0))) {
		if err = checkKey(it.Key()); err != nil {
			break
		} else if lastNumber(it.Key()) > durable {
			continue
		}
		totals, finished, damage := decodeTotals(it.Key(), it.Value())
		err = damage
		if err != nil || finished && !visit(totals) {
			break
		}
	}
	return errors.Join(err, it.Close())
}
