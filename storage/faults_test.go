package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Every file of a store that was shut down uncleanly is damaged in turn, in
// several ways. What opens must have all that was acknowledged, and what is
// refused must be left for somebody to mend.
func TestNoDamageOpensAStoreShort(t *testing.T) {
	s, disk := newStore(t)
	var want []model.JobID
	for n := range model.JobID(40) {
		want = append(want, n+1)
		if n == 20 {
			must(0, s.db.Flush())
		}
		write(s, n+1)
	}
	must(0, must(disk.OpenDir("")).Sync())
	flip := func(at func(size int) int) func([]byte) []byte {
		return func(b []byte) []byte {
			b[at(len(b))] ^= 1
			return b
		}
	}
	refused := 0
	for _, name := range must(disk.List("store")) {
		for how, damage := range map[string]func([]byte) []byte{
			"removed":      nil,
			"emptied":      func([]byte) []byte { return nil },
			"halved":       func(b []byte) []byte { return b[:len(b)/2] },
			"first bit":    flip(func(int) int { return 0 }),
			"middle bit":   flip(func(size int) int { return size / 2 }),
			"near the end": flip(func(size int) int { return max(0, size-20) }),
		} {
			copied := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 2))})
			path := "store/" + name
			content := must(io.ReadAll(must(copied.Open(path))))
			must(0, copied.Remove(path))
			if damage != nil {
				file := must(copied.Create(path, vfs.WriteCategoryUnspecified))
				if len(content) > 0 {
					must(file.Write(damage(content)))
				}
			}
			before := must(copied.List("store"))
			if _, got, err := open(t, copied); err != nil {
				refused++
				for _, kept := range before {
					if _, err := copied.Stat("store/" + kept); err != nil {
						t.Errorf("with %s %s, refusing the store deleted %s", name, how, kept)
					}
				}
			} else if !slices.Equal(got, want) {
				t.Errorf("with %s %s, the store opened with %d of %d rounds", name, how, len(got), len(want))
			}
		}
	}
	if refused < 10 {
		t.Errorf("only %d kinds of damage were refused", refused)
	}
}

func TestAFailedSyncIsNeverAcknowledged(t *testing.T) {
	const variable = "SCORIA_TEST_FAILED_SYNC"
	if os.Getenv(variable) == "" {
		cmd := exec.Command(os.Args[0], "-test.run", t.Name())
		cmd.Env = append(os.Environ(), variable+"=1")
		out, err := cmd.CombinedOutput()
		if err == nil || !bytes.Contains(out, []byte("acknowledged 1")) ||
			bytes.Contains(out, []byte("acknowledged 2")) || !bytes.Contains(out, []byte("the store failed")) {
			t.Errorf("it ended with %v:\n%s", err, out)
		}
		return
	}
	var failing atomic.Bool
	s := must(Open("store", Options{FS: errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if failing.Load() && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) {
			return syscall.EIO
		}
		return nil
	}))}))
	must(s.Replay(nil))
	for n := range model.JobID(2) {
		write(s, n+1)
		fmt.Println("acknowledged", n+1)
		failing.Store(true)
	}
}

func TestWritesWaitForRoomAndLoseNothing(t *testing.T) {
	disk := vfs.NewCrashableMem()
	setFree := func(bytes uint64) { disk.TestingSetDiskUsage(vfs.DiskUsage{TotalBytes: 1 << 40, AvailBytes: bytes}) }
	setFree(1 << 30)
	var full atomic.Bool
	refusals := make(chan struct{})
	s, _, err := open(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if full.Load() && op.Kind == errorfs.OpFileWrite {
			refusals <- struct{}{}
			return syscall.ENOSPC
		}
		return nil
	})))
	must(0, errors.Join(err, s.Room()))
	setFree(maxReserve - 1)
	if !errors.Is(s.Room(), ErrFull) {
		t.Error("a disk with less than the reserve to spare has room")
	}

	full.Store(true)
	committed := make(chan error)
	go func() { committed <- s.Append(model.Round{Records: numbered(1)})() }()
	<-refusals // before the reserve is spent,
	<-refusals // after,
	<-refusals // and after a wait
	if _, err := disk.Stat("store.reserve"); err == nil || !s.Stalled() {
		t.Error("the reserve is still there, or the store is not stalled")
	}
	full.Store(false)
	for done := false; !done; {
		select {
		case <-refusals:
		case err := <-committed:
			done = must(true, err)
		}
	}
	expectAfterPowerLoss(t, disk, 1)

	setFree(maxReserve)
	if s.Room() == nil {
		t.Error("there is room, with none for a new reserve")
	}
	setFree(2 * maxReserve)
	must(0, s.Room())
	must(disk.Stat("store.reserve"))
}

func TestHistoryIsPrunedByWholeJobs(t *testing.T) {
	s, _ := newStore(t)
	outcome := func(id model.JobID, index model.Index) model.Outcome {
		return model.Outcome{
			Job: &model.Job{ID: id, User: "ana"}, Run: model.Run{ID: model.RunID{Job: id, Index: index}},
		}
	}
	// Job 2 has an element that ends later, and job 3 one that has not ended.
	finish(s, time.Hour, outcome(1, 0), outcome(2, 1), outcome(3, 1), outcome(4, 1), outcome(4, 5000))
	finish(s, 3*time.Hour, outcome(2, 2))
	for _, step := range []struct {
		before time.Duration
		live   model.JobID
		want   string
	}{{time.Hour, 3, "1 2 1 2"}, {2 * time.Hour, 3, "0 2 1 0"}, {4 * time.Hour, 0, "0 0 0 0"}} {
		must(0, s.Prune(model.Time(step.before), func([]model.JobID) (map[model.JobID]bool, error) {
			return map[model.JobID]bool{step.live: true}, nil
		}))
		var counts []string
		for id := range model.JobID(4) {
			counts = append(counts, fmt.Sprint(history(s, id+1, 0, 1<<30).Len()))
		}
		if got := strings.Join(counts, " "); got != step.want {
			t.Errorf("before %v: elements are %s, want %s", step.before, got, step.want)
		}
	}
	if left := finishedSince(s, 0, ""); len(left) > 0 {
		t.Errorf("the index still has %v", left)
	}
}

func FuzzImport(f *testing.F) {
	disk := vfs.NewMem()
	opts := Options{FS: disk, Log: slog.New(slog.DiscardHandler)}
	s := must(Open("store", opts))
	must(s.Replay(nil))
	finish(s, time.Hour, model.Outcome{Job: &model.Job{ID: 1, User: "ana"}})
	must(0, s.Export(func(part []byte) error {
		f.Add(bytes.Clone(part))
		return nil
	}))
	must(0, s.Close())
	// Whatever a store holds, reading it ends in an error at worst.
	f.Fuzz(func(_ *testing.T, part []byte) {
		opts.FS = vfs.NewMem()
		parts := [][]byte{part}
		err := Import("store", opts, func() ([]byte, error) {
			if len(parts) == 0 {
				return nil, io.EOF
			}
			defer func() { parts = nil }()
			return parts[0], nil
		})
		s, openErr := Open("store", opts)
		if errors.Join(err, openErr) == nil {
			_, _ = s.Replay(func([]model.Record) error { return nil })
			_ = s.FinishedSince(0, "ana", func(model.JobID, string, model.Time) {})
			_ = s.History(1, 0, 1<<30, func([]*model.Outcome) error { return nil })
			_ = s.Prune(1<<62, func([]model.JobID) (map[model.JobID]bool, error) { return nil, nil })
		}
		if openErr == nil {
			must(0, s.Close())
		}
	})
}
