package master_test

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

// A master that has restarted knows no names of finished jobs, until it is asked for one.
func TestAJobThatWaitedForANameOfManyIsRerunAfterARestart(t *testing.T) {
	dir, disk := statedir.Dir(t.TempDir()), vfs.NewMem()
	client, stop := startMaster(t, dir, disk)
	for range 20 {
		submitHeld(t, client, api.JobRequest{Command: "true", Name: "a"})
	}
	id := submitHeld(t, client, api.JobRequest{Command: "true", Dependency: "done(a)"})
	waiter := api.JobFilter{Jobs: []api.JobRef{{ID: id}}}
	_, err := client.Control(patient(t), api.JobControl{JobFilter: waiter, Action: api.Kill})
	stop()
	if err != nil {
		t.Fatal(err)
	}
	client, stop = startMaster(t, dir, disk)
	defer stop()
	results, err := client.Rerun(patient(t), api.JobRerun{JobFilter: waiter, States: []api.State{api.Exited}})
	if err != nil || len(results) != 1 || results[0].Error != nil {
		t.Errorf("it got %+v and %v", results, err)
	}
}
