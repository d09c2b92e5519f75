package storage

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// MailID orders the mails that the master owes. The zero one is before all.
type MailID struct{ round, position uint64 }

// owesMail is true where a job has asked with bsub -N and no host will mail: a host does so only for a command that it
// has seen begin and end.
func owesMail(o *model.Outcome) bool {
	return o.Job.More().Mail.AtEnd && (o.Run.Launch.At == 0 || o.Exit.Code == model.NoExitCode)
}

// writeMails keeps a copy of each outcome that is to be mailed, since history may be pruned before that is done.
func writeMails(batch *pebble.Batch, sequence model.Sequence, outcomes []model.Outcome) (wrote bool, err error) {
	for i := range outcomes {
		if o := &outcomes[i]; owesMail(o) {
			wrote = true
			value := wire.AppendOutcomes(nil, o)
			err = errors.Join(err, batch.Set(key(mailPrefix, uint64(sequence), uint64(i)), value, nil))
		}
	}
	return wrote, err
}

// MailAdded is ready when a round with mail has become durable.
func (s *Store) MailAdded() <-chan struct{} { return s.mailAdded }

func (s *Store) announceMail() {
	select {
	case s.mailAdded <- struct{}{}:
	default:
	}
}

// NextMail returns the first mail after the given one. If there is none, it returns that id and nil.
func (s *Store) NextMail(after MailID) (MailID, *model.Outcome, error) {
	it, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: key(mailPrefix), UpperBound: key(mailPrefix, s.durable.Load()+1),
	})
	if err != nil {
		return after, nil, err
	}
	if !it.SeekGE(key(mailPrefix, after.round, after.position+1)) {
		return after, nil, it.Close()
	}
	outcomes, err := wire.DecodeOutcomes(nil, slices.Clone(it.Value()))
	if err != nil || len(outcomes) != 1 || checkKey(it.Key()) != nil {
		return after, nil, errors.Join(fmt.Errorf("the mail %q is damaged", it.Key()), err, it.Close())
	}
	id := MailID{numberAt(it.Key(), 0), numberAt(it.Key(), 1)}
	return id, &outcomes[0], it.Close()
}

// DropMail does not sync, so after a power cut the mail may be sent again.
func (s *Store) DropMail(id MailID) error {
	batch := s.db.NewBatch()
	return s.write(heading{}, batch, batch.Delete(key(mailPrefix, id.round, id.position), nil), pebble.NoSync)
}
