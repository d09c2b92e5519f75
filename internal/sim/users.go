package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// users submit the workload's jobs, and see what becomes of them.
type users struct {
	// submissions has one for each job of the workload, of which so many have been made.
	submissions []submission
	made        int
	// ends has those of all elements that have ended, for the dependencies of jobs to come.
	ends map[model.JobID]*model.Ends
	// adjusted counts the jobs that this configuration cannot take as they were.
	adjusted Causes
}

// submission is a job in one replay.
type submission struct {
	*Job
	// queue is the one that took it, or else the one that it asked for.
	queue model.QueueName
	// class is the service class that it was accepted in.
	class model.ServiceClassName
	// fates has one for each of its Tasks.
	fates []fate
}

// fate is what became of a task.
type fate struct {
	// started is of its first attempt, and ended is zero unless it has run and finished.
	started, ended model.Time
	// ran is how long its last attempt did, without the time suspended.
	ran time.Duration
	// shortfall says why it did not do all its work.
	shortfall string
}

func newUsers(w *Workload) users {
	u := users{submissions: make([]submission, len(w.Jobs)), ends: map[model.JobID]*model.Ends{}}
	for i := range w.Jobs {
		u.submissions[i] = submission{Job: &w.Jobs[i], fates: make([]fate, len(w.Jobs[i].Tasks))}
	}
	return u
}

func (u *users) submissionOf(id model.JobID) *submission {
	i, _ := slices.BinarySearchFunc(u.submissions, id, func(s submission, id model.JobID) int {
		return cmp.Compare(s.ID, id)
	})
	return &u.submissions[i]
}

// find returns nil for a blank.
func (s *submission) find(index model.Index) (*Task, *fate) {
	if i, found := slices.BinarySearchFunc(s.Tasks, index, func(t Task, i model.Index) int {
		return cmp.Compare(t.Index, i)
	}); found {
		return &s.Tasks[i], &s.fates[i]
	}
	return nil, nil
}

func (s *submission) fail(elements model.IndexSet, shortfall string) {
	for index := range elements.All() {
		if _, f := s.find(index); f != nil {
			f.shortfall = shortfall
		}
	}
}

// nextArrival returns zero after the last.
func (u *users) nextArrival() model.Time {
	if u.made == len(u.submissions) {
		return 0
	}
	return u.submissions[u.made].SubmittedAt
}

func (r *replay) submitDue() error {
	for ; r.nextArrival() != 0 && r.nextArrival() <= r.now; r.made++ {
		if err := r.submit(&r.submissions[r.made]); err != nil {
			return err
		}
		r.deliver()
	}
	return nil
}

func (r *replay) submit(s *submission) error {
	// The job keeps its id, by which dependencies name it, across any gap.
	if err := r.core.Replay([]model.Record{{At: r.now, Event: model.JobIDsUsed{Last: s.ID - 1}}}); err != nil {
		return err
	}
	request := r.request(s.Job)
	receipt, err := r.core.Submit(request)
	if unready, lacking := errors.AsType[*depend.Unready](err); lacking {
		request.Lookup.Ends = map[model.JobID]*model.Ends{}
		for _, id := range unready.LacksEnds {
			request.Lookup.Ends[id] = cmp.Or(r.ends[id], r.workload.Earlier[id])
		}
		receipt, err = r.core.Submit(request)
	}
	if refusal, refused := errors.AsType[*api.Error](err); refused {
		r.refused(s, request.Jobs[0].Elements, refusal)
		return nil
	} else if err != nil {
		return err
	}
	s.queue = receipt.Queue(0)
	s.class = request.Jobs[0].Job.ServiceClass()
	r.noteCandidate(s, request.Jobs[0].Job)
	r.expect(max(r.now, s.BeginAt))
	return r.holdBlanks(s)
}

func (r *replay) request(j *Job) scheduler.Submission {
	n := scheduler.NewJob{Job: new(j.Job)}
	n.Job.ID = 0
	if j.After != nil {
		// A name stands for the jobs that it really did, whenever those finish here.
		n.After = j.After.WithIDs(func(ref depend.Ref) []model.JobID {
			if ids := j.Named[ref]; r.core.Config().DependOnLast {
				return ids[len(ids)-1:]
			}
			return j.Named[ref]
		})
	}
	r.keepReservation(n.Job)
	if class := j.ServiceClass(); class != "" && r.core.Config().ServiceClass(class) == nil {
		n.Job.Request = n.Job.Request.WithoutClass()
		if len(j.Tasks) > 0 {
			cause := fmt.Sprintf("It does not ask for service class %s, which %s lacks", class, r.Name)
			r.adjusted.Add(cause, j.Label, len(j.Tasks))
		}
	}
	if j.Queue != "" {
		n.Queues = []model.QueueName{j.Queue}
	}
	for _, task := range j.Tasks {
		n.Elements.Add(task.Index)
	}
	for _, blank := range j.Blanks {
		n.Elements.Merge(blank.Elements)
	}
	return scheduler.Submission{
		User: j.User, Admin: slices.Contains(r.core.Config().Admins, j.User), Jobs: []scheduler.NewJob{n},
	}
}

func (r *replay) refused(s *submission, elements model.IndexSet, refusal *api.Error) {
	if defaults := r.core.Config().DefaultQueues; len(defaults) > 0 {
		s.queue = defaults[0]
	}
	s.queue = cmp.Or(s.Queue, s.queue)
	if refusal.Code == api.NoSuchJob {
		s.fail(elements, "Refused: it depends on a job that was refused")
	} else {
		s.fail(elements, "Refused: "+refusal.Message)
	}
}

func (r *replay) holdBlanks(s *submission) error {
	owner := model.Actor{User: s.User}
	for _, blank := range s.Blanks {
		target := model.Target{Job: s.ID, Elements: blank.Elements}
		if err := r.core.Control(owner, target, model.Stop); err != nil {
			return err
		} else if blank.KilledAt != 0 {
			r.expect(blank.KilledAt)
			r.eventQueue.add(max(r.now, blank.KilledAt), func() {
				_ = r.core.Control(owner, target, model.Kill) // its deadline may have come first
			})
		}
	}
	return nil
}

// conclude takes in what history would.
func (r *replay) conclude(o *model.Outcome) {
	s := r.submissionOf(o.Job.ID)
	elements := o.Unstarted
	if elements.Empty() {
		elements = model.Indices(o.Run.ID.Index)
	} else {
		s.fail(elements, "Killed while it waited: "+describeEnd(o.Exit.Reason))
	}
	if o.Charge.HasRun {
		_, f := s.find(elements.Min())
		f.ended = r.now
	}
	if r.ends[s.ID] == nil {
		r.ends[s.ID] = new(model.Ends)
	}
	r.ends[s.ID].Add(elements, o.Exit)
}

var placesInLine = []pend.Code{pend.AheadByQueue, pend.AheadByFairshare, pend.AheadInQueue}

// explainStuck asks the core about the jobs that are left.
func (r *replay) explainStuck() {
	views, _ := r.core.Query().Jobs(query.JobQuery{Explain: true}, 0, math.MaxInt)
	for _, view := range views {
		var why []string
		for _, reason := range view.Reasons {
			// A time, or a place in the line, would part jobs that wait for the same.
			reason.At = 0
			if !slices.Contains(placesInLine, reason.Code) {
				why = append(why, reason.Describe().Text)
			}
		}
		s := r.submissionOf(view.Job.ID)
		s.fail(view.Live(), "Never resumed")
		s.fail(view.Pending, "Never starts: "+strings.Join(why, "; "))
		s.fail(view.Unmet, "Never starts: its dependency is never met")
	}
}
