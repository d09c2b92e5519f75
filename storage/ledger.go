package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// The ledger is history's outcomes, interim ones too, read by time. Its index has each entry of history under the
// minute in which its end was heard of, and in a class by how long before that it begins. So the entries that bear on
// a period lie, in each class, between its beginning and a known time after its end.

const classes = 8

// reachOf returns the minutes that the charges of a class may span.
func reachOf(class uint64) uint64 {
	if class == classes-1 {
		return math.MaxUint32
	}
	return 8 << (3 * class)
}

// entryRef names an entry of history.
type entryRef struct {
	jobBlock
	sequence  model.Sequence
	isInterim bool
}

func (r entryRef) key() []byte {
	prefix := byte(historyPrefix)
	if r.isInterim {
		prefix = interimPrefix
	}
	return key(prefix, uint64(r.job), r.block, uint64(r.sequence))
}

// ledgerIndex gathers what a batch adds to the index.
type ledgerIndex map[indexSlot][]entryRef

type indexSlot struct {
	class, minute uint64
	sequence      model.Sequence
}

func (x *ledgerIndex) add(ref entryRef, outcomes []*model.Outcome) {
	var from, to model.Time
	for _, o := range outcomes {
		first, _ := o.Extent()
		from = from.OrSooner(first)
		to = max(to, o.HeardAt())
	}
	slot := indexSlot{minute: minuteOf(to), sequence: ref.sequence}
	for slot.minute-minuteOf(from) > reachOf(slot.class) {
		slot.class++
	}
	if *x == nil {
		*x = ledgerIndex{}
	}
	(*x)[slot] = append((*x)[slot], ref)
}

// write gives each slot a value that has, for each entry, how much its job differs from the one before, and its block
// plus two, doubled, plus one if it is interim. The first job is in the key.
func (x ledgerIndex) write(set func(key, value []byte)) {
	var value []byte
	for slot, refs := range x {
		value = value[:0]
		last := refs[0].job
		for _, ref := range refs {
			code := (ref.block - wideBlock) * 2
			if ref.isInterim {
				code++
			}
			value = binary.AppendUvarint(binary.AppendVarint(value, int64(ref.job-last)), code)
			last = ref.job
		}
		set(key(ledgerPrefix, slot.class, slot.minute, uint64(slot.sequence), uint64(refs[0].job)), value)
	}
}

func appendRefs(refs []entryRef, key, value []byte) ([]entryRef, error) {
	ref := entryRef{jobBlock: jobBlock{job: model.JobID(numberAt(key, 3))}, sequence: model.Sequence(numberAt(key, 2))}
	for rest := bytes.NewReader(value); rest.Len() > 0; {
		step, stepErr := binary.ReadVarint(rest)
		code, codeErr := binary.ReadUvarint(rest)
		if stepErr != nil || codeErr != nil {
			return nil, errors.New("the index of the ledger is damaged")
		}
		ref.job += model.JobID(step)
		ref.block = code/2 + wideBlock
		ref.isInterim = code%2 == 1
		refs = append(refs, ref)
	}
	return refs, nil
}

// classReader goes through one class of the index, a page at a time.
type classReader struct {
	// from is nil once it has read the last page.
	from, to []byte
	page     []entryRef
	// minutes has that of each of the page.
	minutes []uint64
}

var errEnough = errors.New("no more is needed")

func (r *classReader) fill(db *pebble.DB) error {
	const pageSize = 1024
	if len(r.page) > 0 || r.from == nil {
		return nil
	}
	from := r.from
	r.from = nil
	err := scan(db, from, r.to, func(key, value []byte) (err error) {
		if len(r.page) >= pageSize {
			r.from = bytes.Clone(key)
			return errEnough
		}
		r.page, err = appendRefs(r.page, key, value)
		for len(r.minutes) < len(r.page) {
			r.minutes = append(r.minutes, numberAt(key, 1))
		}
		return err
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// Ledger passes visit every outcome whose Extent or HeardAt meets a period, and some others, a few at a time and about
// in the order of their ends. It does not tell which are superseded. Visit may take long, and must not keep the list.
func (s *Store) Ledger(since, until model.Time, visit func([]model.Outcome) error) error {
	durable := model.Sequence(s.durable.Load())
	var readers classReaders
	for class := range uint64(classes) {
		readers[class].from = key(ledgerPrefix, class, minuteOf(since))
		readers[class].to = key(ledgerPrefix, class, max(minuteOf(since), minuteOf(until))+reachOf(class)+1)
	}
	var refs []entryRef
	var outcomes []model.Outcome
	for {
		var err error
		if refs, err = readers.topUp(s.db, refs, durable); err != nil || len(refs) == 0 {
			return err
		}
		var read int
		if outcomes, read, err = s.readEntries(outcomes[:0], refs, durable); err != nil {
			return err
		} else if err := visit(outcomes); err != nil {
			return err
		}
		refs = slices.Delete(refs, 0, read)
	}
}

type classReaders [classes]classReader

// topUp adds the next few of the index to a list, by their minutes.
func (readers *classReaders) topUp(db *pebble.DB, refs []entryRef, durable model.Sequence) ([]entryRef, error) {
	const mostRefs = 256
	for len(refs) < mostRefs {
		var next *classReader
		for i := range readers {
			r := &readers[i]
			if err := r.fill(db); err != nil {
				return nil, err
			} else if len(r.page) > 0 && (next == nil || r.minutes[0] < next.minutes[0]) {
				next = r
			}
		}
		if next == nil {
			break
		} else if next.page[0].sequence <= durable {
			refs = append(refs, next.page[0])
		}
		next.page, next.minutes = next.page[1:], next.minutes[1:]
	}
	return refs, nil
}

// readEntries appends the outcomes of the first few, of which a pruned one has none. Entries that end together mostly
// lie together, so one iterator steps from each to the next, where a Get would search every level anew.
func (s *Store) readEntries(
	outcomes []model.Outcome, refs []entryRef, durable model.Sequence,
) (_ []model.Outcome, read int, err error) {
	const enoughOutcomes, enoughBytes = 512, 1 << 20
	it, err := s.db.NewIter(nil)
	if err != nil {
		return nil, 0, err
	}
	withdrawn := withdrawals{db: s.db, durable: uint64(durable)}
	defer func() { err = errors.Join(err, withdrawn.close(), it.Close()) }()
	for size := 0; read < len(refs) && len(outcomes) < enoughOutcomes && size < enoughBytes; read++ {
		key := refs[read].key()
		if it.SeekPrefixGE(key) {
			size += len(it.Value())
			outcomes, err = withdrawn.appendEntry(outcomes, key, it.Value())
		}
		if err = cmp.Or(err, it.Error()); err != nil {
			return nil, 0, err
		}
	}
	return outcomes, read, nil
}

func decodeEntry(outcomes []model.Outcome, job model.JobID, value []byte) ([]model.Outcome, error) {
	outcomes, err := wire.DecodeOutcomes(outcomes, value)
	if err != nil {
		return nil, fmt.Errorf("the history of job %d is damaged: %w", job, err)
	}
	return outcomes, nil
}

// Interim passes visit those outcomes of a job's elements from first to last, each element's in the order in which they
// were stored.
func (s *Store) Interim(job model.JobID, first, last model.Index, visit func(*model.Outcome) error) error {
	durable := s.durable.Load()
	from := key(interimPrefix, uint64(job), uint64(first)/blockSize)
	to := key(interimPrefix, uint64(job), uint64(last)/blockSize+1)
	withdrawn := withdrawals{db: s.db, durable: durable}
	err := scan(s.db, from, to, func(key, value []byte) error {
		if lastNumber(key) > durable {
			return nil
		}
		outcomes, err := withdrawn.appendEntry(nil, key, value)
		for i := 0; i < len(outcomes) && err == nil; i++ {
			if index := outcomes[i].Run.ID.Index; index >= first && index <= last {
				err = visit(&outcomes[i])
			}
		}
		return err
	})
	return errors.Join(err, withdrawn.close())
}

// pruneInterim deletes those of a job, and returns the size of the ones that are from a round on.
func (s *Store) pruneInterim(batch *pebble.Batch, job model.JobID, since uint64) (counted uint64, _ error) {
	from, to := key(interimPrefix, uint64(job)), key(interimPrefix, uint64(job)+1)
	err := scan(s.db, from, to, func(key, value []byte) error {
		if lastNumber(key) >= since {
			counted += uint64(len(key) + len(value))
		}
		return batch.DeleteSized(key, uint32(len(value)), nil)
	})
	return counted, err
}

// pruneLedger drops the index of the minutes that are wholly before a time.
func (s *Store) pruneLedger(before model.Time) (err error) {
	batch := s.db.NewBatch()
	for class := range uint64(classes) {
		from, to := key(ledgerPrefix, class), key(ledgerPrefix, class, minuteOf(before))
		if found := scan(s.db, from, to, func(_, _ []byte) error { return errEnough }); errors.Is(found, errEnough) {
			err = errors.Join(err, batch.DeleteRange(from, to, nil))
		} else {
			err = errors.Join(err, found)
		}
	}
	if batch.Empty() {
		return errors.Join(err, batch.Close())
	}
	return s.write(heading{}, batch, err, pebble.NoSync)
}
