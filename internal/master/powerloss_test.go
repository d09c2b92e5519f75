package master_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/storage"
)

// Killing a process loses nothing that it wrote, synced or not. This cuts the power.
func TestPowerLossLosesNothingAcknowledged(t *testing.T) {
	if fault := cutPowerRepeatedly(t, func(disk vfs.FS) vfs.FS { return disk }); fault != nil {
		t.Error(fault)
	}
}

// The test above means something only if it can tell.
func TestPowerLossIsNoticedWhenSyncingIsOff(t *testing.T) {
	fault := cutPowerRepeatedly(t, func(disk vfs.FS) vfs.FS { return unsyncedLog{disk} })
	t.Log(fault)
	if fault == nil {
		t.Error("nothing was lost, though the log was never synced")
	}
}

// cutPowerRepeatedly cuts the power under busy clients, in the midst of
// checkpoints, and returns the first promise that a restarted master has broken.
func cutPowerRepeatedly(t *testing.T, wrap func(vfs.FS) vfs.FS) error {
	const rounds = 20
	random := rand.New(rand.NewPCG(1, 2))
	dir := statedir.Dir(t.TempDir())
	disk := vfs.NewCrashableMem()
	promised := map[api.JobID]promise{}
	for round := range rounds {
		client, stop := startMaster(t, dir, wrap(disk))
		if fault := verify(t, client, promised); fault != nil {
			stop()
			return fmt.Errorf("after %d cuts: %w", round, fault)
		}
		ctx, cancel := context.WithCancel(t.Context())
		promises := make(chan promise)
		var clients sync.WaitGroup
		for c := range 4 {
			clients.Go(func() { submitAndKill(ctx, client, fmt.Sprint("job-", round, "-", c), promises) })
		}
		var fault error
		for range 10 + random.IntN(40) {
			p := <-promises
			if earlier, known := promised[p.id]; known && earlier.name != p.name {
				fault = fmt.Errorf("id %d was given to both %s and %s", p.id, earlier.name, p.name)
			}
			promised[p.id] = p
		}
		// Every other time, some of what was not synced survives too.
		disk = disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: round % 2 * 50, RNG: random})
		cancel()
		clients.Wait()
		stop()
		if fault != nil {
			return fault
		}
	}
	client, stop := startMaster(t, dir, wrap(disk))
	defer stop()
	return verify(t, client, promised)
}

// promise is something that the master acknowledged.
type promise struct {
	id     api.JobID
	name   string
	killed bool
}

// submitAndKill kills every other job, which takes it into history.
func submitAndKill(ctx context.Context, client *api.Client, prefix string, promises chan<- promise) {
	tell := func(p promise) {
		select {
		case promises <- p:
		case <-ctx.Done():
		}
	}
	for i := 0; ; i++ {
		name := fmt.Sprint(prefix, "-", i)
		receipt, err := client.Submit(ctx, api.Submission{
			Dir: "/", Jobs: []api.JobRequest{{Name: api.Text(name), Script: api.Text("echo " + name)}},
		})
		if err != nil {
			return
		}
		p := promise{id: receipt.Jobs[0].ID, name: name}
		tell(p)
		if i%2 == 0 {
			continue
		}
		if _, err := client.Control(ctx, api.JobControl{
			Action: api.Kill, JobFilter: api.JobFilter{Jobs: []api.JobRef{{ID: p.id}}},
		}); err != nil {
			return
		}
		p.killed = true
		tell(p)
	}
}

func verify(t *testing.T, client *api.Client, promised map[api.JobID]promise) error {
	var query api.JobQuery
	for id := range promised {
		query.Jobs = append(query.Jobs, api.JobRef{ID: id})
	}
	if len(query.Jobs) == 0 {
		return nil
	}
	return client.Jobs(t.Context(), query, func(e api.Entry) error {
		if e.Job == nil {
			return fmt.Errorf("job %v is lost", e.Missing)
		}
		if p := promised[e.Job.ID]; string(e.Job.Name) != p.name || p.killed && e.Job.State != api.Exited {
			return fmt.Errorf("%+v came back as %s, %s", p, e.Job.Name, e.Job.State)
		}
		return nil
	})
}

func startMaster(t *testing.T, dir statedir.Dir, disk vfs.FS) (client *api.Client, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		ended <- master.Run(ctx, master.Options{
			Dir: dir, Name: "head", Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
			Storage: storage.Options{FS: disk}, CheckpointAfter: 20,
		})
	}()
	client = api.Local(string(dir))
	for _, err := client.Cluster(ctx); err != nil; _, err = client.Cluster(ctx) {
		select {
		case err := <-ended:
			t.Fatalf("the master did not start: %v", err)
		case <-time.After(time.Millisecond):
		}
	}
	return client, func() {
		client.Close()
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("the master ended with: %v", err)
		}
	}
}

// unsyncedLog is a disk that only pretends to sync Pebble's write-ahead log.
type unsyncedLog struct{ vfs.FS }

func (d unsyncedLog) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.Create(name, category)
	if category == "pebble-wal" {
		file = unsyncedFile{file}
	}
	return file, err
}

func (d unsyncedLog) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.ReuseForWrite(old, name, category)
	return unsyncedFile{file}, err
}

type unsyncedFile struct{ vfs.File }

func (unsyncedFile) Sync() error                { return nil }
func (unsyncedFile) SyncData() error            { return nil }
func (unsyncedFile) SyncTo(int64) (bool, error) { return false, nil }
