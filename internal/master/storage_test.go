package master_test

import (
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

// smallDisk says that it has so many bytes, less those of the store's files. It takes writes all the same.
type smallDisk struct {
	vfs.FS
	bytes uint64
}

func (d smallDisk) GetDiskUsage(dir string) (vfs.DiskUsage, error) {
	used := d.bytes / 8 // the reserve
	names, _ := d.List(dir)
	for _, name := range names {
		if info, err := d.Stat(d.PathJoin(dir, name)); err == nil {
			used += uint64(info.Size())
		}
	}
	return vfs.DiskUsage{TotalBytes: d.bytes, UsedBytes: used, AvailBytes: d.bytes - min(d.bytes, used)}, nil
}

func TestOneUsersScriptsLeaveRoomForOthersAndTheirsComesBack(t *testing.T) {
	client, stop := startMaster(t, statedir.Dir(t.TempDir()), smallDisk{vfs.NewMem(), 160 << 20})
	defer stop()
	ctx := patient(t)
	random := rand.NewChaCha8([32]byte{})
	text := func(size int) api.Text {
		data := make([]byte, size/2)
		_, _ = random.Read(data)
		return api.Text(hex.EncodeToString(data))
	}
	submit := func(by *api.Client) error {
		_, err := by.Submit(ctx, api.Submission{Dir: "/", Jobs: []api.JobRequest{{Script: "#" + text(3_900_000)}}})
		return err
	}
	fill := func() (accepted int) {
		t.Helper()
		for ; ; accepted++ {
			err := submit(client)
			if err != nil && api.CodeOf(err) != api.LimitExceeded {
				t.Fatalf("after %d scripts: %v", accepted, err)
			} else if err != nil {
				return accepted
			}
		}
	}
	first := fill()

	// Nor can jobs be made to grow.
	results, err := client.Change(ctx, api.JobChange{
		All: true, Fields: []api.Field{"dependency"},
		To: api.JobRequest{Dependency: api.Text("done(1)" + strings.Repeat(" ", 900<<10) + "&& done(1)")},
	})
	if err != nil || results[len(results)-1].Error == nil || results[len(results)-1].Error.Code != api.LimitExceeded {
		t.Errorf("a change past the limit gave %+v, %v", results, err)
	}

	cluster, err := client.Cluster(ctx)
	if err != nil {
		t.Fatal(err)
	}
	token, err := client.UserToken(ctx, api.UserTokenRequest{User: "bystander"})
	if err != nil {
		t.Fatal(err)
	}
	other, _ := api.Remote(cluster.Dashboard, token.Token, nil)
	defer other.Close()
	if err := submit(other); err != nil || first < 8 {
		t.Fatalf("after one user's %d scripts, another's got %v", first, err)
	}

	if _, err := client.Control(ctx, api.JobControl{Action: api.Kill, All: true}); err != nil {
		t.Fatal(err)
	}
	for again := fill(); again < first*2/3; again += fill() {
		time.Sleep(200 * time.Millisecond) // it ends with ctx
	}
}
