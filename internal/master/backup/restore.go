package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

// The lost master went on after the backup, and what it gave out then must not
// be given again. These are more than it could have used in a second.
const (
	idsPerSecond      = 1_000_000
	epochsPerSecond   = 1000
	attemptsPerSecond = 1
	spareAttempts     = 1000
)

// Options adjust Restore.
type Options struct {
	// LastJob, if set, is the highest id that the lost master is known to have given out.
	LastJob model.JobID
	// Inactive leaves every queue inactive, so that nothing starts unseen.
	Inactive bool
}

// Restored describes what Restore made.
type Restored struct {
	TakenAt time.Time
	NextJob model.JobID
}

// Restore makes a master's folder, which must hold no store. The store appears
// last, and whole or not at all. A configuration that is there already is kept.
func Restore(from io.Reader, dir statedir.Dir, opts Options) (done Restored, err error) {
	b, err := newReader(from)
	if err != nil {
		return done, err
	}
	unlock, err := statedir.Lock(dir.Path("master"))
	if errors.Is(err, statedir.ErrLocked) {
		return done, fmt.Errorf("a master is running in %s; stop it first, or name another folder with --dir", dir)
	} else if err != nil {
		return done, err
	}
	defer unlock()
	store, draft := dir.Path("master", "store"), dir.Path("master", "restoring")
	if _, err := os.Lstat(store); !errors.Is(err, fs.ErrNotExist) {
		return done, fmt.Errorf("%s exists; move it away first, or name another folder with --dir", store)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(draft)) }()

	done.TakenAt = b.TakenAt
	drafted := filepath.Join(draft, "store")
	// A member's journal that is left over would be taken for this store's.
	if err := errors.Join(os.RemoveAll(draft), storage.Import(drafted, Unattended(), b.nextPart),
		os.RemoveAll(dir.Path("master", "raft"))); err != nil {
		return done, err
	}
	if done.NextJob, err = MoveOn(drafted, b.TakenAt, opts); err != nil {
		return done, err
	}
	if err := writeFiles(dir, b.files); err != nil {
		return done, err
	}
	if err := errors.Join(os.Rename(drafted+".mark", store+".mark"), os.Rename(drafted, store)); err != nil {
		return done, err
	}
	return done, statedir.SyncDir(dir.Path("master"))
}

// Unattended is for a command's store. Nobody is there to make room, so a full disk is an error.
func Unattended() storage.Options {
	abandoned := make(chan struct{})
	close(abandoned)
	return storage.Options{Abandon: abandoned}
}

// MoveOn makes a store a single master's. It checks that it replays, and adds the round that skips
// what may have been used since.
func MoveOn(dir string, takenAt time.Time, opts Options) (next model.JobID, err error) {
	now := time.Now()
	if now.Before(takenAt) {
		return 0, fmt.Errorf("it was taken at %s, which is yet to come; set this host's clock",
			takenAt.Format(time.RFC3339))
	}
	store, err := storage.Open(dir, Unattended())
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	core := scheduler.New()
	if _, err := store.Replay(core.Replay); err != nil {
		return 0, err
	}
	age := now.Sub(takenAt)
	used := core.UsedIDs()
	seconds := int64(age/time.Second) + 1
	used.Attempt += model.Attempt(spareAttempts + seconds*attemptsPerSecond)
	switch {
	case opts.LastJob == 0:
		used.Last += model.JobID(age / (time.Second / idsPerSecond))
	case opts.LastJob < used.Last:
		return 0, fmt.Errorf("it has ids up to %d, so %d was not the last", used.Last, opts.LastJob)
	default:
		used.Last = opts.LastJob
	}
	round := model.Round{Records: []model.Record{{At: model.TimeOf(now), Event: used}}}
	for _, q := range core.Query().Queues(false) {
		if opts.Inactive {
			round.Records = append(round.Records, model.Record{
				At: model.TimeOf(now), Event: model.QueueSwitched{Queue: q.Name, Closed: q.Closed, Inactive: true},
			})
		}
	}
	if err := errors.Join(store.Append(round)(), store.SkipEpochs(model.Epoch(seconds*epochsPerSecond))); err != nil {
		return 0, err
	}
	return used.Last + 1, store.ForgetEntries()
}

func writeFiles(dir statedir.Dir, files map[string][]byte) (err error) {
	_, noConf := os.Lstat(dir.Conf())
	for name, content := range files {
		switch path := dir.Path(name); {
		case !strings.HasPrefix(name, "conf/"):
			err = errors.Join(err, statedir.WriteFile(path, content, 0o600))
		case noConf != nil:
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), statedir.WriteFile(path, content, 0o644))
		}
	}
	return err
}
