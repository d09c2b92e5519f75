package sim_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// monday is the midnight from which the jobs' times count.
var monday = model.TimeOf(time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC))

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// job has its times in seconds, and one slot and one element unless it says otherwise.
type job struct {
	user, queue, after, needs string
	at, run, cpu, limit       int
	slots, elements, code     int
}

func workload(slots int32, jobs ...job) *sim.Workload {
	w := &sim.Workload{Zone: time.UTC}
	w.UseOneHost(slots)
	for i, j := range jobs {
		slots := int32(max(1, j.slots))
		made := sim.Job{Label: fmt.Sprint("job ", i+1), Job: model.Job{
			ID: model.JobID(i + 1), User: model.UserName(j.user), Queue: model.QueueName(j.queue),
			SubmittedAt: monday.Add(seconds(j.at)),
			MinSlots:    slots, MaxSlots: slots, Limits: model.Limits{Run: seconds(j.limit)},
		}}
		task := sim.Task{Run: seconds(j.run), CPU: seconds(j.cpu), Exit: model.Exit{Code: int32(j.code)}}
		for task.Index = model.Index(min(1, j.elements)); int(task.Index) <= j.elements; task.Index++ {
			made.Tasks = append(made.Tasks, task)
		}
		if j.elements > 0 {
			made.Array = &model.Array{Spec: fmt.Sprintf("[1-%d]", j.elements)}
		}
		if j.after != "" {
			made.After = must(depend.Parse(j.after))
		}
		if j.needs != "" {
			made.Request = &model.Request{Resources: j.needs, Unit: model.MB}
		}
		w.Jobs = append(w.Jobs, made)
	}
	return w
}

// everybody is a conf.Directory in which each name is a user's.
type everybody struct{ conf.Directory }

func (everybody) IsUser(string) (bool, error)                 { return true, nil }
func (everybody) GroupMembers(string) ([]string, bool, error) { return nil, false, nil }

func queue(name string, keys ...string) string {
	return "Begin Queue\nQUEUE_NAME = " + name + "\n" + strings.Join(keys, "\n") + "\nEnd Queue\n"
}

// setup is given lsb.queues, and then the name and the text of each other file.
func setup(t *testing.T, queues string, others ...string) sim.Setup {
	dir := t.TempDir()
	for files := append([]string{"lsb.queues", queues}, others...); len(files) > 0; files = files[2:] {
		must(0, os.WriteFile(filepath.Join(dir, files[0]), []byte(files[1]), 0o600))
	}
	return sim.Setup{Name: "conf", Source: must(conf.Open(dir)), Directory: everybody{}, BootTime: time.Minute}
}

func replay(w *sim.Workload, s sim.Setup) *sim.Result {
	return must(sim.Replay(context.Background(), w, s))
}

// story has the mean wait of each user whose jobs ran, the length of the period, and what kept jobs from their work.
func story(r *sim.Result) string {
	waits := map[string]float64{}
	for _, user := range r.Users {
		if user.Jobs > 0 {
			waits[user.Name] = user.MeanWait
		}
	}
	text := fmt.Sprintf("%s in %v", strings.TrimPrefix(fmt.Sprint(waits), "map"), r.Until.Sub(r.Since))
	for _, cause := range append(r.WhyNotRun, r.WhyCutShort...) {
		text += fmt.Sprintf("; %d of %s: %s", cause.Jobs, strings.Join(cause.Examples, ", "), cause.Text)
	}
	return text
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
