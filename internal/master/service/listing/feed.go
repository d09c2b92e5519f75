package listing

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// feedLength bounds the transitions that are kept, but for the last round's.
	feedLength = 200_000
	// A follower that hears nothing for feedBeat is told how far the stream has got.
	feedBeat = 15 * time.Second
	// A follower holds feedRounds at a time, and has feedBatch of their transitions described.
	feedRounds, feedBatch = 16, 256
)

// Feed keeps the latest transitions for those who follow them. A cursor is a round of the log, and how
// many of that round's are behind it. Replay makes the same transitions again, so cursors outlive a restart.
type Feed struct {
	mu     sync.Mutex
	rounds []feedRound
	length int
	// It has all that came after the round forgotten, up to and with last.
	forgotten, last model.Sequence
	grown           chan struct{} // closed when it has, if anybody waits
}

type feedRound struct {
	sequence    model.Sequence
	transitions []model.Transition
}

type cursor struct {
	sequence model.Sequence
	passed   int
}

func (c cursor) text() api.Cursor { return api.Cursor(fmt.Sprintf("%d.%d", c.sequence, c.passed)) }

// Add takes in the next round of the log.
func (f *Feed) Add(transitions []model.Transition) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last++
	if len(transitions) == 0 {
		return
	}
	for f.length > feedLength {
		f.forgotten = f.rounds[0].sequence
		f.length -= len(f.rounds[0].transitions)
		f.rounds[0] = feedRound{}
		f.rounds = f.rounds[1:]
	}
	f.rounds = append(f.rounds, feedRound{f.last, transitions})
	f.length += len(transitions)
	if f.grown != nil {
		close(f.grown)
		f.grown = nil
	}
}

// Renumber is for the end of a replay, in which the last so many that were added were rounds, and
// the rest parts of a checkpoint.
func (f *Feed) Renumber(last model.Sequence, rounds int) {
	shift := last - f.last
	for i := range f.rounds {
		f.rounds[i].sequence += shift
	}
	f.forgotten, f.last = max(f.forgotten, f.last-model.Sequence(rounds))+shift, last
}

// after returns the first rounds that a cursor has not passed, and where they lead.
// If those are all, grown tells of more.
func (f *Feed) after(c cursor) (rounds []feedRound, end cursor, grown <-chan struct{}, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	end = cursor{sequence: f.last + 1}
	if c.sequence == 0 {
		c = end
	} else if c.sequence <= f.forgotten || c.sequence > end.sequence {
		return nil, end, nil, api.Errorf(api.CursorGone,
			"The master does not have what came after %s; follow from now on, and then list the jobs", c.text())
	}
	if f.grown == nil {
		f.grown = make(chan struct{})
	}
	first := sort.Search(len(f.rounds), func(i int) bool { return f.rounds[i].sequence >= c.sequence })
	rounds = f.rounds[first:]
	if len(rounds) > feedRounds {
		return slices.Clone(rounds[:feedRounds]), cursor{sequence: rounds[feedRounds].sequence}, nil, nil
	}
	return slices.Clone(rounds), end, f.grown, nil
}

// Follow emits something at once, unless it fails, and then each transition until ctx ends.
func (s *Service) Follow(ctx context.Context, caller service.Caller, after api.Cursor, emit emitTransitions) error {
	if err := s.core.Confirm(ctx); err != nil {
		return err
	}
	// A stream may outlast the configuration that it began under.
	currentViewer := func() *viewer { return newViewer(s.core.Config(), caller) }
	return s.feed.follow(ctx, after, currentViewer, emit)
}

type emitTransitions = func([]api.Transition) error

func (f *Feed) follow(ctx context.Context, after api.Cursor, currentViewer func() *viewer, emit emitTransitions) error {
	var at cursor
	_, _ = fmt.Sscanf(string(after), "%d.%d", &at.sequence, &at.passed)
	if after != "" && (at.text() != after || at.sequence == 0 || at.passed < 0) {
		return api.Errorf(api.BadRequest, "%.40q is not a cursor that the stream has given", after)
	}
	for {
		rounds, end, grown, err := f.after(at)
		if err != nil {
			return err
		}
		v := currentViewer()
		var told api.Cursor
		for _, r := range rounds {
			if r.sequence > at.sequence {
				at = cursor{sequence: r.sequence}
			}
			for ; at.passed < len(r.transitions); at.passed += feedBatch {
				described := describeTransitions(v, r, at.passed)
				if len(described) == 0 {
					continue
				}
				if err := emit(described); err != nil {
					return err
				}
				told = described[len(described)-1].Cursor
			}
		}
		at = end
		// A follower who may see none of what happens must still keep up, or its cursor would be forgotten.
		if told == "" {
			if err := emit([]api.Transition{{Cursor: end.text()}}); err != nil {
				return err
			}
		}
		if grown == nil {
			continue
		}
		throttle.Yield(ctx, func() {
			select {
			case <-grown:
			case <-time.After(feedBeat):
			case <-ctx.Done():
			}
		})
		if ctx.Err() != nil {
			return nil
		}
	}
}

func describeTransitions(v *viewer, r feedRound, passed int) (described []api.Transition) {
	for i := passed; i < min(len(r.transitions), passed+feedBatch); i++ {
		t := &r.transitions[i]
		next := cursor{r.sequence, i + 1}
		if !v.sees(t.Like) {
			continue
		}
		if next.passed == len(r.transitions) {
			next = cursor{sequence: r.sequence + 1} // which is still good when this round is forgotten
		}
		ref := &api.JobRef{ID: api.JobID(t.Job)}
		if t.Like.Array != nil && t.Elements.Empty() {
			ref.Elements = ref.Elements.Append(api.Index(t.Index))
		} else if t.Like.Array != nil {
			ref.Elements = convert.IndexList(t.Elements)
		}
		described = append(described, api.Transition{
			Cursor: next.text(), At: t.At.Std(), Job: ref, User: string(t.Like.User), Queue: string(t.Like.Queue),
			From: convert.States[t.From], To: convert.States[t.To], Host: string(t.Host),
			Reason: api.EndReason(t.Reason.String()),
		})
	}
	return described
}
