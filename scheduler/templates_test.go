package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestJobsThatShareATemplateKeepTheirOwnFields(t *testing.T) {
	w := newWorld(t)
	w.core.Configure(fairQueue())
	want := map[model.JobID]string{}
	describe := func(j *model.Job) string { return fmt.Sprint(j.PerJobFields(), j.Project) }
	for i := range 40 {
		w.jump(time.Second)
		j := model.Job{
			// One common template, and some rare ones.
			MinSlots: 1, MaxSlots: 1, Project: fmt.Sprint("p", i%2*(i%11)),
			Name: fmt.Sprint("n", i), Command: fmt.Sprint("c", i), Stdout: model.OutputFile{Path: fmt.Sprint("o", i%3)},
			Stderr: model.OutputFile{Path: fmt.Sprint("e", i%4)}, SubmitDir: strings.Repeat("/d", i%5*50),
			WorkDir: fmt.Sprint("w", i%6), EnvPatch: model.EnvPatch(strings.Repeat("p", i%7)),
		}
		must(w.core.Submit(scheduler.Submission{
			User: "ana", Jobs: []scheduler.NewJob{{Job: new(j), Elements: model.Indices(0)}},
		}))
		j.ID = model.JobID(i + 1)
		j.SubmittedAt = w.now
		want[j.ID] = describe(&j)
	}
	// Job 1 is the template of every other one.
	for _, id := range []model.JobID{1, 5} {
		must(0, w.core.Modify(model.Actor{User: "ana"}, scheduler.Modification{Target: model.Target{Job: id},
			Edit: func(j *model.Job) error {
				j.Project, j.Command = "changed", "other"
				want[id] = describe(j)
				return nil
			}}))
	}
	check := func(where string, got map[model.JobID]string) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", where, diff)
		}
	}
	w.commit()
	w.restart()
	listed := map[model.JobID]string{}
	ordered := map[model.JobID]string{}
	recorded := map[model.JobID]string{}
	for _, view := range w.jobs() {
		listed[view.Job.ID] = describe(view.Job)
	}
	check("listed", listed)
	must(0, w.join(model.Host{Name: "h", Slots: 40}))
	for _, order := range w.schedule() {
		ordered[order.Run.Job] = describe(order.Job)
	}
	check("sent to the host", ordered)
	for _, run := range w.runs() {
		w.end(run, 0, 0)
	}
	w.commit()
	for _, outcome := range w.outcomes {
		recorded[outcome.Job.ID] = describe(outcome.Job)
	}
	check("in history", recorded)
}

func TestJobsThatShareATemplateKeepTheirOwnDependencies(t *testing.T) {
	w := newNamingWorld(t, 0)
	want := []string{"", "done(1)", "", "ended(2) && done(3)", "exit(1)"}
	must(w.submitAll(packOf(len(want), func(i int) scheduler.NewJob { return namedJob("", want[i]) })))
	textOf := func(j *model.Job) string {
		if j.Dependency == nil {
			return ""
		}
		return j.Dependency.Text
	}
	w.commit()
	w.log = [][]byte{wire.AppendBatch(nil, wire.Batch{Records: scheduler.Snapshot(w.core)})}
	w.restart()
	var listed, recorded []string
	for _, view := range w.jobs() {
		listed = append(listed, textOf(view.Job))
		must(0, w.core.Control(ana, model.Target{Job: view.Job.ID}, model.Kill))
	}
	w.commit()
	for _, o := range w.outcomes {
		recorded = append(recorded, textOf(o.Job))
	}
	if !slices.Equal(listed, want) || !slices.Equal(recorded, want) {
		t.Errorf("they are listed with %q, and recorded with %q", listed, recorded)
	}
}
