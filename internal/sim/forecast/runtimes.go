package forecast

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Basis says where a run time comes from. Several make a set.
type Basis uint8

// The bases, the most trusted first.
const (
	// ByEstimate is bsub -We.
	ByEstimate Basis = 1 << iota
	// ByArray is how the finished elements of its array have run.
	ByArray
	// ByLikeJobs is how its user's latest jobs of the same kind have run.
	ByLikeJobs
	// ByApplication is the RUNTIME of its application.
	ByApplication
	ByLimit
)

// RunTime is how long a run is expected to take in all. Its Basis is zero if nothing tells.
type RunTime struct {
	Length time.Duration
	Basis  Basis
}

// mostKinds bounds the memory of RunTimes, to some 20 MB.
const mostKinds = 100_000

// RunTimes remembers how long jobs have run. It is safe for concurrent use. With nil, nothing is remembered.
type RunTimes struct {
	mu     sync.Mutex
	byKind *simplelru.LRU[kind, *samples]
}

// kind is what jobs have in common that are taken to run alike.
type kind struct {
	array model.JobID
	user  model.UserName
	limit time.Duration
	slots int32
	// work stands for the name or command.
	work uint64
	// anyLimit is of all the user's jobs that have one. Its samples are scaled as if that had been commonLimit.
	anyLimit bool
}

const commonLimit = 100 * time.Hour

// scale returns what a length comes to under another limit.
func scale(length, from, to time.Duration) time.Duration {
	return time.Duration(math.Ceil(float64(length) / float64(from) * float64(to)))
}

// leastLoose is how many runs it takes to say anything, if they failed or are not of the same work.
const leastLoose = 3

// samples are the runs of one kind.
type samples struct {
	lengths latest
	// failed says that they are failures, which are kept only for want of other runs: many fail at their very start.
	failed bool
}

// latest has the latest first, and then zeros.
type latest [8]time.Duration

// worth is what a run tells of how long its work takes.
type worth uint8

const (
	// worthless is of a run that something else ended, or that never began.
	worthless worth = iota
	failure
	// complete is of one that succeeded, or lasted to its run limit.
	complete
)

func worthOf(o *model.Outcome) worth {
	// A shell reports the death of its command so too.
	const firstBySignal, lastBySignal = 128 + 1, 128 + 64
	switch code := o.Exit.Code; {
	case o.Run.Launch.At == 0:
		return worthless
	case o.Exit.Reason == model.RunLimitReached:
		return complete
	case o.Exit.Reason != model.EndedByItself, code == model.NoExitCode, code >= firstBySignal && code <= lastBySignal:
		return worthless
	case !o.Exit.Succeeded():
		return failure
	}
	return complete
}

// NewRunTimes returns one that knows of no job.
func NewRunTimes() *RunTimes {
	byKind, _ := simplelru.NewLRU[kind, *samples](mostKinds, nil) // it refuses only a size of zero
	return &RunTimes{byKind: byKind}
}

var workSeed = maphash.MakeSeed()

// appendKinds adds the narrowest first. Digits do not count in a name or command: they tell a test's seeds apart.
func appendKinds(kinds []kind, j *model.Job) []kind {
	if j.Array != nil {
		kinds = append(kinds, kind{array: j.ID})
	}
	work := strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, j.Title())
	own := kind{user: j.User, limit: j.Limits.Run, slots: j.MinSlots, work: maphash.String(workSeed, work)}
	kinds = append(kinds, own)
	// A limit that the user has chosen says something of the work, and a queue's does not.
	if j.OwnLimits().Run != 0 {
		kinds = append(kinds, kind{user: j.User, limit: j.Limits.Run}, kind{user: j.User, anyLimit: true})
	}
	return kinds
}

// Learn takes in outcomes as they happen.
func (t *RunTimes) Learn(outcomes []model.Outcome) {
	t.add(outcomes, func(s *latest, ran time.Duration) {
		copy(s[1:], s[:])
		s[0] = ran
	})
}

// Recall takes in outcomes that are older than all which it knows.
func (t *RunTimes) Recall(outcomes []model.Outcome) {
	t.add(outcomes, func(s *latest, ran time.Duration) {
		if at := slices.Index(s[:], 0); at >= 0 {
			s[at] = ran
		}
	})
}

func (t *RunTimes) add(outcomes []model.Outcome, add func(*latest, time.Duration)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var last *model.Job
	var kinds []kind
	var all []*samples
	for i := range outcomes {
		o := &outcomes[i]
		worth := worthOf(o)
		if worth == worthless {
			continue
		}
		if o.Job != last {
			last = o.Job
			kinds = appendKinds(kinds[:0], last)
			all = t.ensure(all[:0], kinds)
		}
		for i, s := range all {
			ran := max(time.Millisecond, o.Run.RanUntil(o.Exit.At))
			if kinds[i].anyLimit {
				ran = scale(min(ran, last.Limits.Run), last.Limits.Run, commonLimit)
			}
			if s.failed && worth == complete {
				*s = samples{}
			}
			if s.failed || worth == complete {
				add(&s.lengths, ran)
			}
		}
	}
}

func (t *RunTimes) ensure(all []*samples, kinds []kind) []*samples {
	for _, k := range kinds {
		s, found := t.byKind.Get(k)
		if !found {
			s = &samples{failed: true}
			t.byKind.Add(k, s)
		}
		all = append(all, s)
	}
	return all
}

// KnowsArray reports whether it has the run time of any of a job's elements that did not fail.
func (t *RunTimes) KnowsArray(id model.JobID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	s, found := t.byKind.Peek(kind{array: id})
	return found && !s.failed
}

// Expectation is all that tells how long a job's elements run.
type Expectation struct {
	// clues has the most trusted first.
	clues []clue
	limit time.Duration
}

// clue has the shortest length first.
type clue struct {
	basis   Basis
	lengths []time.Duration
}

// Expect returns a job's as things stand.
func (t *RunTimes) Expect(config *model.Config, j *model.Job) Expectation {
	e := Expectation{limit: j.Limits.Run}
	e.add(ByEstimate, j.More().Estimate)
	ofComplete, ofFailures := t.clues(j)
	e.clues = append(e.clues, ofComplete...)
	if app := config.Application(j.More().Application); app != nil {
		e.add(ByApplication, app.Estimate)
	}
	e.clues = append(e.clues, ofFailures...)
	return e
}

func (t *RunTimes) clues(j *model.Job) (ofComplete, ofFailures []clue) {
	if t == nil {
		return nil, nil
	}
	kinds := appendKinds(nil, j)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, k := range kinds {
		s, found := t.byKind.Peek(k)
		if !found {
			continue
		}
		c := clue{ByLikeJobs, slices.Sorted(slices.Values(s.lengths[:]))}
		for i := 0; k.anyLimit && i < len(c.lengths); i++ {
			c.lengths[i] = scale(c.lengths[i], commonLimit, j.Limits.Run)
		}
		if k.array != 0 {
			c.basis = ByArray
		}
		switch several := s.lengths[leastLoose-1] != 0; {
		case s.failed && several:
			ofFailures = append(ofFailures, c)
		case !s.failed && (several || k.array != 0 || k.work != 0):
			ofComplete = append(ofComplete, c)
		}
	}
	return ofComplete, ofFailures
}

func (e *Expectation) add(basis Basis, length time.Duration) {
	if length != 0 {
		e.clues = append(e.clues, clue{basis, []time.Duration{length}})
	}
}

// Without leaves out what some bases tell. The run limit stays.
func (e Expectation) Without(bases Basis) Expectation {
	e.clues = slices.DeleteFunc(slices.Clone(e.clues), func(c clue) bool { return c.basis&bases != 0 })
	return e
}

// After is for a run that has lasted so long. It takes the median of the lengths that are still possible.
func (e Expectation) After(ran time.Duration) RunTime {
	for _, c := range e.clues {
		outlasted, _ := slices.BinarySearch(c.lengths, ran+1)
		if longer := c.lengths[outlasted:]; len(longer) > 0 {
			median := longer[len(longer)/2]
			if median > cmp.Or(e.limit, median) {
				break
			}
			return RunTime{median, c.basis}
		}
	}
	if e.limit == 0 {
		return RunTime{}
	}
	return RunTime{e.limit, ByLimit}
}
