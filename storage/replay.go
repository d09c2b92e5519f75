package storage

import (
	"bytes"
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Replay passes apply the records of the checkpoint and of every later round,
// in order. It fails if any is missing or damaged. It returns how many records
// came after the checkpoint.
func (s *Store) Replay(apply func([]model.Record) error) (sinceCheckpoint int, err error) {
	if s.last, err = s.replayCheckpoint(apply); err != nil {
		return 0, fmt.Errorf("reading the store's checkpoint: %w", err)
	}
	err = s.decodeRange(key(logPrefix, uint64(s.last.sequence)+1), key(logPrefix+1),
		func(number uint64, b wire.Batch) error {
			if (position{b.Previous, b.PreviousEpoch}) != s.last || model.Sequence(number) != s.last.sequence+1 {
				return fmt.Errorf("round %d does not follow round %d: the store is damaged", number, s.last.sequence)
			}
			s.last = position{model.Sequence(number), b.Epoch}
			sinceCheckpoint += len(b.Records)
			return apply(b.Records)
		})
	if err != nil {
		return 0, fmt.Errorf("reading the store's log: %w", err)
	}
	s.replayed = true
	s.durable.Store(uint64(s.last.sequence))
	return sinceCheckpoint, nil
}

func (s *Store) replayCheckpoint(apply func([]model.Record) error) (position, error) {
	manifest, err := readNumbers(s.db, checkpointKey, 3)
	if manifest == nil || err != nil {
		return position{}, err
	}
	sequence, epoch, parts := manifest[0], manifest[1], manifest[2]
	var found uint64
	err = s.decodeRange(key(checkpointPrefix, sequence), key(checkpointPrefix, sequence, parts),
		func(_ uint64, b wire.Batch) error {
			found++
			return apply(b.Records)
		})
	if err == nil && found != parts {
		err = fmt.Errorf("it has %d of its %d parts: the store is damaged", found, parts)
	}
	return position{model.Sequence(sequence), model.Epoch(epoch)}, err
}

// decodeRange decodes the batches in [from, to) on all CPUs, and passes them to
// use in order, each with the number that ends its key.
func (s *Store) decodeRange(from, to []byte, use func(number uint64, b wire.Batch) error) error {
	type decoded struct {
		number uint64
		batch  wire.Batch
		err    error
	}
	// The capacity bounds both the decoders at work and what waits to be used.
	ordered := make(chan chan decoded, 4*runtime.GOMAXPROCS(0))
	group, ctx := errgroup.WithContext(context.Background())
	group.Go(func() error {
		defer close(ordered)
		return scan(s.db, from, to, func(key, value []byte) error {
			result := make(chan decoded, 1)
			select {
			case ordered <- result:
			case <-ctx.Done():
				return ctx.Err()
			}
			number := lastNumber(key)
			data := bytes.Clone(value)
			go func() {
				batch, err := wire.DecodeBatch(data)
				result <- decoded{number, batch, err}
			}()
			return nil
		})
	})
	group.Go(func() error {
		for result := range ordered {
			d := <-result
			if d.err != nil {
				return fmt.Errorf("entry %d is unreadable: %w", d.number, d.err)
			}
			if err := use(d.number, d.batch); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}
