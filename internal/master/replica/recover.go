package replica

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/internal/master/backup"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/storage"
)

// Recover makes a member that has stopped a single master, with all that it had heard of. It is for when the
// majority is lost for good. They may have gone on without it, so it is treated as a backup of that moment.
func Recover(dir statedir.Dir, opts backup.Options) (done backup.Restored, err error) {
	private := dir.Path("master")
	m := &machine{dir: filepath.Join(private, "store"), options: backup.Unattended(), fail: func(error) {}}
	m.options.Replica = true
	info, err := os.Stat(m.dir)
	if err != nil {
		return done, fmt.Errorf("there is no master's store in %s; name the folder with --dir", dir)
	}
	unlock, err := statedir.Lock(private)
	if errors.Is(err, statedir.ErrLocked) {
		return done, fmt.Errorf("a master is running in %s; stop it first", dir)
	} else if err != nil {
		return done, err
	}
	defer unlock()
	err = m.open(true)
	if err == nil && m.store.Applied() == 0 && !IsMember(private) {
		err = fmt.Errorf("the master in %s is a single one already", dir)
	}
	done.TakenAt = info.ModTime()
	if err == nil && IsMember(private) {
		if err = m.rebuild(); err == nil {
			err = m.applyJournal(private, &done.TakenAt)
		}
	}
	if err = errors.Join(err, m.close()); err != nil {
		return done, err
	}
	if err := leave(private); err != nil {
		return done, err
	}
	done.NextJob, err = backup.MoveOn(m.dir, done.TakenAt, opts)
	return done, err
}

// dissolve is for a group's only member, whose journal has all that there is.
func (m *Member) dissolve() error {
	if err := m.machine.applyJournal(m.Dir, new(time.Time)); err != nil {
		return err
	} else if err := leave(m.Dir); err != nil {
		return err
	}
	m.Log.Info("no other master is left, so this is a single one again")
	m.machine.reached.Store(0)
	return m.machine.store.ForgetEntries()
}

// leave comes before the store forgets its entries. In between, a master refuses to start and says how to go on.
func leave(dir string) error {
	return errors.Join(os.RemoveAll(identityPath(dir)), os.RemoveAll(raftDir(dir)), statedir.SyncDir(dir))
}

// applyJournal takes entries that may not have been committed too: each of those may have been acknowledged.
func (m *machine) applyJournal(dir string, heard *time.Time) (err error) {
	opened, err := storage.OpenJournal(filepath.Join(raftDir(dir), "journal"), m.options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	first, last, err := opened.Bounds()
	for index := max(first, min(last, m.store.Applied()), 1); index <= last && err == nil; index++ {
		var entry raft.Log
		err = (journal{opened}).GetLog(index, &entry)
		if err == nil && entry.Type == raft.LogCommand {
			m.Apply(&entry)
			*heard = entry.AppendedAt
			err = m.broken
		}
	}
	return errors.Join(err, m.store.Sync())
}
