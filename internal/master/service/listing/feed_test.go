package listing

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func submissions(first, count int) (round []model.Transition) {
	for i := range count {
		round = append(round, model.Transition{
			Job: model.JobID(first + i), Like: new(model.Job), To: model.PhasePending,
		})
	}
	return round
}

// backlog returns what a follower gets at once.
func backlog(feed *Feed, after api.Cursor) (got []api.Transition, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	err = feed.follow(ctx, after, func() *viewer { return new(viewer) }, func(more []api.Transition) error {
		got = append(got, more...)
		return nil
	})
	return got, err
}

func TestEachCursorGoesOnWithTheNextTransition(t *testing.T) {
	live, replayed := new(Feed), new(Feed)
	live.Add(nil)
	live.Add(submissions(100, 2))
	start, _ := backlog(live, "")
	for range 5 { // the parts of a checkpoint of those two rounds
		replayed.Add(submissions(100, 1))
	}
	for _, round := range [][]model.Transition{submissions(1, 3), nil, submissions(4, 1), submissions(5, 2)} {
		live.Add(round)
		replayed.Add(round)
	}
	replayed.Renumber(6, 4)

	all, err := backlog(live, start[0].Cursor)
	if len(all) != 6 || err != nil {
		t.Fatalf("got %+v, %v", all, err)
	}
	for i, at := range append(start, all[:5]...) {
		for _, feed := range []*Feed{live, replayed} {
			if got, err := backlog(feed, at.Cursor); err != nil || !cmp.Equal(all[i:], got) {
				t.Errorf("after %s: %+v, %v", at.Cursor, got, err)
			}
		}
	}
	if _, err := backlog(replayed, "2.1"); api.CodeOf(err) != api.CursorGone {
		t.Errorf("a cursor from before the checkpoint gave %v", err)
	}
}

func TestAFollowerIsToldWhatItCannotHave(t *testing.T) {
	feed := new(Feed)
	for range 4 {
		feed.Add(submissions(1, feedLength/2+1))
	}
	for cursor, want := range map[api.Cursor]api.Code{
		"1.0": api.CursorGone, "2.7": api.CursorGone, "4.100000": "", "5.0": "", "6.0": api.CursorGone,
		"4": api.BadRequest, "0.0": api.BadRequest, "4.-1": api.BadRequest, "4.0x": api.BadRequest,
	} {
		if _, err := backlog(feed, cursor); api.CodeOf(err) != want {
			t.Errorf("%s gave %v, and not %q", cursor, err, want)
		}
	}
}
