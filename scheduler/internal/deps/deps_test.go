package deps_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/internal/base"
	"github.com/scoria-sched/scoria/scheduler/internal/deps"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// running has the live jobs. Each has one element, which runs.
type running map[model.JobID]bool

func (r running) Progress(id model.JobID, _ model.Span) deps.Progress {
	if !r[id] {
		return deps.Progress{}
	}
	return deps.Progress{Running: 1, Ends: &model.Ends{}}
}

func (running) LiveElements(model.JobID) model.IndexSet { return model.IndexSet{} }

func (running) Orphaned(model.JobID) {}

func endsWith(code int32) *model.Ends {
	ends := new(model.Ends)
	ends.Add(model.Indices(0), model.Exit{At: 1, Code: code})
	return ends
}

func bind(t *testing.T, tracker *deps.Tracker, text string, lookup depend.Lookup) (*model.Job, error) {
	t.Helper()
	after, err := depend.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	binder, err := tracker.Prepare([]deps.Dependent{{ID: 9, Elements: model.Indices(0), After: after}}, lookup)
	if err != nil {
		return nil, err
	}
	return &model.Job{Dependency: binder.Bind(0, 9)}, nil
}

func TestAJobIsReleasedByTheEndThatMeetsItsDependency(t *testing.T) {
	var released []model.Event
	live := running{1: true, 2: true}
	tracker := deps.NewTracker(&base.Context{
		Config: &model.Config{}, Record: func(e model.Event) { released = append(released, e) },
	}, live)
	job, err := bind(t, tracker, "done(1) && exit(2, >1)", depend.Lookup{})
	if err != nil {
		t.Fatal(err)
	}
	waiter := tracker.Add("ana", 9, &job.Dependency.Condition, model.Indices(0))
	for i, code := range []int32{0, 3} {
		tracker.Settle(10)
		if len(released) > 0 || tracker.Busy() {
			t.Fatalf("after %d ends: %v", i, released)
		}
		id := model.JobID(i + 1)
		delete(live, id)
		tracker.Touch(id, model.Indices(0))
		tracker.Finish("ana", id, "", endsWith(code))
	}
	tracker.Settle(10)
	tracker.Remove(waiter)
	if len(released) != 1 || !tracker.NewSnapshot().Done() {
		t.Errorf("%v were released, or some are still recalled", released)
	}
}

func TestBindingAsksForWhatItDoesNotKnow(t *testing.T) {
	var recorded []model.Event
	tracker := deps.NewTracker(&base.Context{
		Config: &model.Config{}, Record: func(e model.Event) { recorded = append(recorded, e) },
	}, running{})
	for text, want := range map[string]error{
		"done(5)":     &depend.Unready{LacksEnds: []model.JobID{5}},
		"done(build)": &depend.Unready{LacksNamesOf: "ana"},
	} {
		if _, err := bind(t, tracker, text, depend.Lookup{User: "ana"}); !reflect.DeepEqual(err, want) {
			t.Errorf("%s gives %#v", text, err)
		}
	}
	tracker.RecallNames("", []depend.Named{{Job: 4, Name: "build"}}, true)
	if _, err := bind(t, tracker, "done(buidl)", depend.Lookup{}); api.CodeOf(err) != api.NoSuchJob ||
		!strings.Contains(err.Error(), "build") {
		t.Errorf("a misspelt name gives %v", err)
	}
	_, err := bind(t, tracker, "done(5)", depend.Lookup{Ends: map[model.JobID]*model.Ends{5: endsWith(0)}})
	if err != nil || len(recorded) != 1 {
		t.Errorf("with its ends it gives %v, and records %v", err, recorded)
	}
}
