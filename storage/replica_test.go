package storage

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// sharedLog commits whatever it is offered, from anybody, as Raft may from two leaders in turn.
type sharedLog struct {
	entries [][]byte
	stores  []*Store
}

func (l *sharedLog) join(t *testing.T, disk vfs.FS) *Store {
	s := must(Open("store", Options{FS: disk, Log: slog.New(slog.DiscardHandler), Replica: true}))
	t.Cleanup(func() { must(0, s.Close()) })
	must(s.Replay(func([]model.Record) error { return nil }))
	for i, entry := range l.entries {
		if _, err := s.Apply(uint64(i+1), entry); !errors.Is(err, ErrSuperseded) {
			must(0, err)
		}
	}
	l.stores = append(l.stores, s)
	return s
}

func (l *sharedLog) propose(entry []byte) (err error) {
	l.entries = append(l.entries, entry)
	for _, s := range l.stores {
		_, err = s.Apply(uint64(len(l.entries)), entry)
	}
	return err
}

func TestADeposedMasterWritesNothingAndIsTold(t *testing.T) {
	var log sharedLog
	disk := vfs.NewCrashableMem()
	first, second := log.join(t, disk), log.join(t, vfs.NewMem())
	must(0, first.BeginEpoch(log.propose))
	write(first, 1)
	must(0, first.Confirm())
	must(0, second.BeginEpoch(log.propose))
	for what, err := range map[string]error{
		"a round": first.Append(model.Round{Records: numbered(9)})(), "a note": first.SetNote("n", []byte("x")),
		"a query": first.Confirm(),
	} {
		if !errors.Is(err, ErrSuperseded) {
			t.Errorf("%s gave %v", what, err)
		}
	}
	write(second, 2)
	must(0, first.BeginEpoch(log.propose))
	write(first, 3)
	must(0, first.Sync())
	expectAfterPowerLoss(t, disk, 1, 2, 3)
}

func TestNoRoundFollowsOneThatWasLost(t *testing.T) {
	var log sharedLog
	s := log.join(t, vfs.NewMem())
	must(0, s.BeginEpoch(log.propose))
	s.Append(model.Round{Records: numbered(1)})
	if err := s.Append(model.Round{Records: numbered(2)})(); !errors.Is(err, ErrSuperseded) {
		t.Errorf("got %v", err)
	}
}

func TestAReplicaGetsFromTheLogWhatAPowerCutTook(t *testing.T) {
	var log sharedLog
	disk := vfs.NewCrashableMem()
	leader, follower := log.join(t, vfs.NewMem()), log.join(t, disk)
	must(0, leader.BeginEpoch(log.propose))
	write(leader, 1, 2)
	must(0, follower.Sync())
	checkpoint := leader.BeginCheckpoint()
	must(0, checkpoint.Add(numbered(102)))
	write(leader, 3)
	must(0, checkpoint.Commit())
	disk = disk.CrashClone(vfs.CrashCloneCfg{})
	expectAfterPowerLoss(t, disk, 1, 2)
	must(0, log.join(t, disk).Sync())
	expectAfterPowerLoss(t, disk, 102, 3)
}

func TestAnUpgradedFollowerReadsEntriesOfEarlierFormats(t *testing.T) {
	const upgraded = Format + 1
	want := heading{kind: roundEntry, epoch: 2, round: 3}
	entry := want.before([]byte("batch"))
	for format := range byte(upgraded + 2) {
		entry[0] = format
		got, batch, err := parseEntry(entry, upgraded)
		if format == 0 || format > upgraded {
			if err == nil {
				t.Errorf("format %d was taken", format)
			}
		} else if err != nil || got != want || string(batch) != "batch" {
			t.Errorf("format %d gave %+v, %q, %v", format, got, batch, err)
		}
	}
}

func TestAnEntryOfALaterFormatIsNotApplied(t *testing.T) {
	s := new(sharedLog).join(t, vfs.NewMem())
	entry := heading{}.before(nil)
	must(s.Apply(1, entry))
	entry[0]++
	if _, err := s.Apply(2, entry); err == nil || !strings.Contains(err.Error(), "newer version") {
		t.Errorf("got %v", err)
	}
}
