package conf_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// What is rejected has a problem to show, and what is accepted the core can store and run.
func FuzzFiles(f *testing.F) {
	for _, name := range []string{"testdata/accepted", "testdata/rejected"} {
		text, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		for story := range strings.SplitSeq(string(text), "\nparse") {
			files, _, _ := strings.Cut(story, "\n----\n")
			f.Add(files)
		}
	}
	f.Fuzz(func(t *testing.T, archive string) {
		var files []txtar.File
		for _, file := range txtar.Parse([]byte(archive)).Files {
			known := slices.Contains([]string{
				"lsb.queues", "lsb.users", "lsb.hosts", "lsb.params", "lsf.conf", "lsf.cluster.c",
			}, file.Name)
			// An include could name any file of this machine's.
			includes := strings.Contains(strings.ToLower(strings.ReplaceAll(string(file.Data), "\x00", "")), "#include")
			if known && !includes && !slices.ContainsFunc(files, func(other txtar.File) bool {
				return other.Name == file.Name
			}) {
				files = append(files, file)
			}
		}
		result := parse(t, files, mondayMorning)
		if result.Config == nil {
			if len(result.Problems) == 0 {
				t.Error("rejected without a word")
			}
			return
		}
		core := scheduler.New()
		core.Configure(result.Config)
		if err := core.Join(1, model.Host{Name: "n1", Slots: 4}, nil); err != nil {
			t.Fatal(err)
		}
		for _, q := range result.Config.Queues {
			job := scheduler.NewJob{
				Job: &model.Job{MinSlots: 1, MaxSlots: 1}, Elements: model.Indices(0),
				Queues: []model.QueueName{q.Name},
			}
			// Ana may have no share.
			_, _ = core.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{job}})
		}
		core.Schedule(100)
		round, _ := core.Take()
		stored, err := wire.DecodeBatch(wire.AppendBatch(nil, wire.Batch{Records: round.Records}))
		if err == nil {
			err = scheduler.New().Replay(stored.Records)
		}
		if err != nil {
			t.Error(err)
		}
	})
}
