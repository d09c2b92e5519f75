package listing

import (
	"context"
	"testing"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func configWith(policy model.JobInfoPolicy) *model.Config {
	return &model.Config{
		JobInfo: policy,
		Admins:  []model.UserName{"first", "second"},
		Queues:  []model.Queue{{Name: "normal", Admins: []model.UserName{"queuer"}}, {Name: "other"}},
		Groups: []model.Group{
			{Name: "design", Users: []model.UserName{"ana", "mate"}},
			{Name: "rest", Users: []model.UserName{"first", "other", "queuer", "second"}, AllBut: true},
			{Name: "solo", Users: []model.UserName{"ana"}},
		},
	}
}

func TestWhoSeesWhat(t *testing.T) {
	const full, none = model.VisibleInFull, model.Invisible
	callers := []service.Caller{
		{User: "ana"}, {User: "mate"}, {User: "other"}, {}, {Viewer: "ana"}, {User: "queuer", QueueAdmin: true},
		{User: "second", Admin: true}, {User: "first", Admin: true}, {User: "root", Admin: true},
	}
	letters := map[model.Visibility]string{full: "F", model.VisibleSummary: "s", none: "-"}
	usual := ownership{user: "ana", queue: "normal"}
	for _, c := range []struct {
		policy model.JobInfoPolicy
		job    ownership
		want   string // a letter for each caller
	}{
		{model.JobInfoPolicy{}, usual, "FsssssFFF"},
		{model.JobInfoPolicy{PrimaryAdminOnly: true}, usual, "FssssssFF"},
		{model.JobInfoPolicy{QueueAdmins: true}, usual, "FssssFFFF"},
		{model.JobInfoPolicy{QueueAdmins: true}, ownership{user: "ana", queue: "other"}, "FsssssFFF"},
		{model.JobInfoPolicy{SameGroup: full, Others: full}, usual, "FFFFFFFFF"},
		{model.JobInfoPolicy{SameGroup: full}, usual, "FFssssFFF"},
		{model.JobInfoPolicy{SameGroup: full}, ownership{"ana", "solo", "normal"}, "FsssssFFF"},
		{model.JobInfoPolicy{SameGroup: full, Others: none}, usual, "FF---sFFF"},
		{model.JobInfoPolicy{Others: none}, usual, "Fs---sFFF"},
		{model.JobInfoPolicy{SameGroup: none, Others: none, PrimaryAdminOnly: true}, usual, "F----ssFF"},
		{model.JobInfoPolicy{SameGroup: none, Others: none}, ownership{user: "ana", queue: "other"}, "F-----FFF"},
	} {
		var got string
		for _, caller := range callers {
			got += letters[newViewer(configWith(c.policy), caller).visibility(c.job)]
		}
		if got != c.want {
			t.Errorf("%+v of %+v: got %s, want %s", c.policy, c.job, got, c.want)
		}
	}
}

func TestShowingAnOwnersJobAllocatesNothing(t *testing.T) {
	v := newViewer(configWith(model.JobInfoPolicy{}), service.Caller{User: "ana"})
	entry := api.Entry{Job: &api.Job{User: "ana", Command: "make"}}
	var shown api.Entry
	if n := testing.AllocsPerRun(10, func() { shown = v.showEntry(entry) }); n != 0 || shown.Job.Command != "make" {
		t.Errorf("%v allocations gave %+v", n, shown.Job)
	}
}

func TestTheStreamPassesOverJobsThatAreHidden(t *testing.T) {
	feed := new(Feed)
	for i, user := range []model.UserName{"ana", "other", "ana"} {
		feed.Add([]model.Transition{{Job: model.JobID(i + 1), Like: &model.Job{User: user}}})
	}
	currentViewer := func() *viewer {
		return newViewer(configWith(model.JobInfoPolicy{Others: model.Invisible}), service.Caller{User: "other"})
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wants := map[api.Cursor]api.Transition{"1.0": {Cursor: "3.0", User: "other"}, "3.0": {Cursor: "4.0"}}
	for after, want := range wants {
		var got []api.Transition
		err := feed.follow(ctx, after, currentViewer, func(more []api.Transition) error {
			got = append(got, more...)
			return nil
		})
		if err != nil || len(got) != 1 || got[0].Cursor != want.Cursor || got[0].User != want.User {
			t.Errorf("after %s: got %+v, %v; want only %+v", after, got, err, want)
		}
	}
}

func TestAPreemptorIsNamedOnlyToThoseWhoMayKnowOfIt(t *testing.T) {
	by := &model.Preemptor{Job: 7, User: "ana", Queue: "normal"}
	victim := &model.Job{User: "other", Queue: "other"}
	notes := model.Notes{{At: 1, Kind: model.NotePaused}, {At: 1, Kind: model.NotePreempted, By: by}}
	run := &model.Run{Paused: model.PausedByPreemption, Earlier: model.Earlier{Notes: notes}}
	named := api.Preemptor{ID: 7, User: "ana", Queue: "normal"}
	for _, c := range []struct {
		policy model.JobInfoPolicy
		caller string
		want   api.Preemptor
	}{
		{model.JobInfoPolicy{}, "other", named},
		{model.JobInfoPolicy{}, "mate", named},
		{model.JobInfoPolicy{Others: model.Invisible}, "other", api.Preemptor{}},
		{model.JobInfoPolicy{PrivateHistory: true}, "other", api.Preemptor{}},
		{model.JobInfoPolicy{PrivateHistory: true}, "ana", named},
	} {
		v := newViewer(configWith(c.policy), service.Caller{User: c.caller})
		job := describeRun(v, victim, run)
		job.Events = timeline{waiting: notes}.events(v, &job, 0)
		shown := v.show(&job)
		if shown.PreemptedBy != c.want || len(shown.Events) != 2 || shown.Events[1].PreemptedBy != c.want {
			t.Errorf("under %+v, %s sees %+v and %+v", c.policy, c.caller, shown.PreemptedBy, shown.Events)
		}
	}
}
