package storage

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open returns a store, and the numbers in the records that it replays.
func open(t *testing.T, disk vfs.FS) (s *Store, replayed []model.JobID, err error) {
	t.Helper()
	if s, err = Open("store", Options{FS: disk, Log: slog.New(slog.DiscardHandler)}); err != nil {
		return nil, nil, err
	}
	t.Cleanup(func() { must(0, s.Close()) })
	_, err = s.Replay(func(records []model.Record) error {
		for _, r := range records {
			replayed = append(replayed, r.Event.(model.JobIDsUsed).Last)
		}
		return nil
	})
	return s, replayed, err
}

func newStore(t *testing.T) (*Store, *vfs.MemFS) {
	disk := vfs.NewCrashableMem()
	s, _, err := open(t, disk)
	return must(s, err), disk
}

func numbered(n model.JobID) []model.Record {
	return []model.Record{{At: 1, Event: model.JobIDsUsed{Last: n}}}
}

func write(s *Store, numbers ...model.JobID) {
	for _, n := range numbers {
		must(0, s.Append(model.Round{Records: numbered(n)})())
	}
}

func expectAfterPowerLoss(t *testing.T, disk *vfs.MemFS, want ...model.JobID) {
	t.Helper()
	if _, got, err := open(t, disk.CrashClone(vfs.CrashCloneCfg{})); err != nil || !slices.Equal(got, want) {
		t.Errorf("replayed %v (%v), want %v", got, err, want)
	}
}

func TestACheckpointReplacesTheLogOnlyOnceCommitted(t *testing.T) {
	s, disk := newStore(t)
	write(s, 1, 2)
	checkpoint := s.BeginCheckpoint()
	must(0, checkpoint.Add(numbered(101)))
	write(s, 3)
	expectAfterPowerLoss(t, disk, 1, 2, 3)

	must(0, checkpoint.Add(numbered(102)))
	must(0, checkpoint.Commit())
	write(s, 4)
	expectAfterPowerLoss(t, disk, 101, 102, 3, 4)

	checkpoint = s.BeginCheckpoint()
	must(0, checkpoint.Add(numbered(201)))
	must(0, checkpoint.Commit())
	expectAfterPowerLoss(t, disk, 201)
	kept := 0
	must(0, scan(s.db, key(checkpointPrefix), nil, func(_, _ []byte) error { kept++; return nil }))
	if kept != 1 {
		t.Errorf("%d rounds and parts are kept beside a checkpoint of one part", kept-1)
	}
}

func TestTheLogGoesOnInANewEpoch(t *testing.T) {
	first, disk := newStore(t)
	write(first, 1)
	disk = disk.CrashClone(vfs.CrashCloneCfg{})
	second, _, err := open(t, disk)
	write(must(second, err), 2)
	if second.Epoch() != first.Epoch()+1 {
		t.Errorf("epoch %d follows %d", second.Epoch(), first.Epoch())
	}
	expectAfterPowerLoss(t, disk, 1, 2)
}

func TestAStoreOfFormat1IsReadAndMarkedAsNewer(t *testing.T) {
	first, disk := newStore(t)
	write(first, 1, 2)
	must(0, first.db.Set(formatKey, numbers(1), pebble.Sync))
	disk = disk.CrashClone(vfs.CrashCloneCfg{})
	second, _, err := open(t, disk)
	write(must(second, err), 3)
	if format := must(readNumbers(second.db, formatKey, 1))[0]; format != Format {
		t.Errorf("it has format %d, which the version before would take for its own", format)
	}
	expectAfterPowerLoss(t, disk, 1, 2, 3)
}

func TestADamagedOrForeignStoreIsRefused(t *testing.T) {
	for want, damage := range map[string]func(*pebble.DB) error{
		"round 3 does not follow round 1": func(db *pebble.DB) error {
			return db.Delete(key(logPrefix, 2), pebble.Sync)
		},
		"entry 3 is unreadable": func(db *pebble.DB) error {
			return db.Set(key(logPrefix, 3), []byte{0xff}, pebble.Sync)
		},
		"it has 0 of its 1 parts": func(db *pebble.DB) error {
			return db.Delete(key(checkpointPrefix, 1, 0), pebble.Sync)
		},
		"it has format 3": func(db *pebble.DB) error {
			return db.Set(formatKey, numbers(Format+1), pebble.Sync)
		},
		"no format version": func(db *pebble.DB) error { return db.Delete(formatKey, pebble.Sync) },
	} {
		s, disk := newStore(t)
		write(s, 1)
		checkpoint := s.BeginCheckpoint()
		must(0, checkpoint.Add(numbered(1)))
		must(0, checkpoint.Commit())
		write(s, 2, 3)
		must(0, damage(s.db))
		if _, _, err := open(t, disk.CrashClone(vfs.CrashCloneCfg{})); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func history(s *Store, job model.JobID, first, last model.Index) (found model.IndexSet) {
	must(0, s.History(job, first, last, func(outcomes []*model.Outcome) error {
		for _, o := range outcomes {
			found.Merge(o.Unstarted)
			if o.Unstarted.Empty() {
				found.Add(o.Run.ID.Index)
			}
		}
		return nil
	}))
	return found
}

func finishedSince(s *Store, since time.Duration, user model.UserName) (ids []model.JobID) {
	must(0, s.FinishedSince(model.Time(since), user, func(id model.JobID, _ string, _ model.Time) {
		ids = append(ids, id)
	}))
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

func finish(s *Store, at time.Duration, outcomes ...model.Outcome) {
	must(0, s.Append(model.Round{
		Records: []model.Record{{At: model.Time(at), Event: model.JobIDsUsed{}}}, Outcomes: outcomes,
	})())
}

func TestHistoryIsFoundByElementAndByTime(t *testing.T) {
	s, _ := newStore(t)
	ana := &model.Job{ID: 1, User: "ana"}
	bo := &model.Job{ID: 2, User: "bo"}
	anabel := &model.Job{ID: 3, User: "anabel"}
	var killed model.IndexSet
	killed.AddRange(2, 100_000, 1)
	finish(s, time.Hour, model.Outcome{Job: ana, Unstarted: killed}, model.Outcome{Job: bo})
	finish(s, 2*time.Hour, model.Outcome{
		Job: ana, Run: model.Run{ID: model.RunID{Job: 1, Index: 1}},
	}, model.Outcome{Job: anabel})

	if all := history(s, 1, 0, 1<<31); all.Len() != 100_000 {
		t.Errorf("found %d of 100000 elements", all.Len())
	}
	if near := history(s, 1, 50_000, 50_000); !near.Has(50_000) || near.Len() > blockSize {
		t.Errorf("looking for one element read %d", near.Len())
	}
	for _, c := range []struct {
		since time.Duration
		user  model.UserName
		want  []model.JobID
	}{
		{0, "", []model.JobID{1, 2, 3}}, {0, "ana", []model.JobID{1}}, {0, "bo", []model.JobID{2}},
		{90 * time.Minute, "", []model.JobID{1, 3}}, {3 * time.Hour, "", nil},
	} {
		if got := finishedSince(s, c.since, c.user); !slices.Equal(got, c.want) {
			t.Errorf("since %v for %q: %v, want %v", c.since, c.user, got, c.want)
		}
	}

	// As it is between Pebble's showing a batch and its having synced it.
	s.durable.Store(1)
	if history(s, 1, 1, 1).Has(1) {
		t.Error("history shows a round that is not durable")
	}
}
