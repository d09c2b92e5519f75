package storage

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// noise cannot be compressed.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

func bring(s *Store, user model.UserName, script []byte) model.Digest {
	blob := model.NewBlob(script)
	submitted := model.JobSubmitted{Job: &model.Job{User: user, Script: blob.Digest}}
	must(0, s.Append(model.Round{Records: []model.Record{{Event: submitted}}, Blobs: []model.Blob{blob}})())
	return blob.Digest
}

func drop(s *Store, digests ...model.Digest) {
	must(0, s.Append(model.Round{Records: numbered(1), Unneeded: digests})())
}

func reopen(t *testing.T, disk *vfs.MemFS) (*Store, *vfs.MemFS) {
	disk = disk.CrashClone(vfs.CrashCloneCfg{})
	s := must(Open("store", Options{FS: disk}))
	t.Cleanup(func() { must(0, s.Close()) })
	must(s.Replay(func([]model.Record) error { return nil }))
	return s, disk
}

func noneLive([]model.JobID) (map[model.JobID]bool, error) { return map[model.JobID]bool{}, nil }

func TestEachUsersBytesAreCountedUntilTheyGo(t *testing.T) {
	s, disk := newStore(t)
	expect := func(user model.UserName, kb model.Bytes) {
		t.Helper()
		if got := s.Stored(user); got < kb<<10 || got > kb<<10+kb<<10/100 {
			t.Errorf("%s has %d bytes, and not about %d KB", user, got, kb)
		}
	}
	script := bring(s, "ana", noise(1, 100<<10))
	bring(s, "bo", noise(2, 50<<10))
	for id := range model.JobID(2) {
		job := &model.Job{ID: id + 1, User: "ana", Command: strings.Repeat("x", 1<<20)}
		finish(s, time.Duration(id+1)*time.Hour, model.Outcome{Job: job})
	}
	expect("ana", 100+2048)
	s, disk = reopen(t, disk)
	expect("ana", 100+2048)
	must(0, s.Prune(model.Time(90*time.Minute), noneLive))
	drop(s, script)
	expect("ana", 1024)
	s, _ = reopen(t, disk)
	expect("ana", 1024)
	must(0, s.Prune(model.Time(3*time.Hour), noneLive))
	expect("ana", 0)
	expect("bo", 50)
}

func TestTheRoomOfWhatIsDeletedComesBackWithNoFurtherWrite(t *testing.T) {
	const count, size = 8, 1 << 20
	scripts := func(s *Store) {
		var digests []model.Digest
		for i := range count {
			digests = append(digests, bring(s, "ana", noise(byte(i), size)))
		}
		must(0, s.db.Flush())
		drop(s, digests...)
		idle(s, KeptForReruns+time.Minute)
	}
	commands := func(s *Store) {
		for i := range count {
			job := &model.Job{ID: model.JobID(i + 1), User: "ana", Command: string(noise(byte(i), size))}
			finish(s, time.Hour, model.Outcome{Job: job})
		}
		must(0, s.db.Flush())
		must(0, s.Prune(model.Time(2*time.Hour), noneLive))
	}
	log := func(s *Store) {
		for i := range count {
			job := &model.Job{Command: string(noise(byte(i), size))}
			must(0, s.Append(model.Round{Records: []model.Record{{Event: model.JobModified{Job: job}}}})())
		}
		must(0, s.db.Flush())
		must(0, s.BeginCheckpoint().Commit())
	}
	for name, fillAndDelete := range map[string]func(*Store){
		"scripts": scripts, "scripts before a restart": scripts, "history": commands, "the log": log,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, disk := newStore(t)
			kept := bring(s, "bo", []byte("script"))
			fillAndDelete(s)
			if strings.HasSuffix(name, "restart") {
				s, _ = reopen(t, disk)
			}
			for deadline := time.Now().Add(time.Minute); s.db.Metrics().Total().TablesSize > size; {
				if time.Now().After(deadline) {
					t.Fatalf("the tables still have %d bytes", s.db.Metrics().Total().TablesSize)
				}
				time.Sleep(20 * time.Millisecond)
			}
			if got := must(s.Blob(kept)); string(got) != "script" {
				t.Errorf("another's script is %q", got)
			}
		})
	}
}

func TestALogOfLargeRecordsAsksForACheckpoint(t *testing.T) {
	s, _ := newStore(t)
	s.growth.least = 1 << 20
	record := []model.Record{{Event: model.JobModified{Job: &model.Job{Command: strings.Repeat("x", 400<<10)}}}}
	for _, want := range []int{3, 4} { // past the least, and then past three times the checkpoint
		rounds := 0
		for ; !s.Outgrown() && rounds < 100; rounds++ {
			must(0, s.Append(model.Round{Records: record})())
		}
		if rounds < 3 || rounds > want {
			t.Errorf("it asked after %d rounds", rounds)
		}
		checkpoint := s.BeginCheckpoint()
		must(0, checkpoint.Add(record))
		must(0, checkpoint.Commit())
	}
}
