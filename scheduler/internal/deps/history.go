package deps

import (
	"github.com/scoria-sched/scoria/scheduler/model"
)

// LiveJobs is the jobs that have yet to finish.
type LiveJobs interface {
	// Progress is of some elements of a job. It is zero unless the job is live.
	Progress(model.JobID, model.Span) Progress
	// LiveElements returns a new set of those that have yet to finish.
	LiveElements(model.JobID) model.IndexSet
	// Orphaned is told of a job whose waiter has new Orphans.
	Orphaned(model.JobID)
}

// Progress counts elements. Those that are Held are among the Waiting.
type Progress struct {
	Waiting, Held, Running int
	// Ends is of the whole job.
	Ends *model.Ends
}

// history answers for live jobs, and for the finished ones whose ends can be had.
type history struct {
	live LiveJobs
	ends func(model.JobID) *model.Ends
}

// progress has no Ends if the job is not known.
func (h history) progress(id model.JobID) (p Progress, isLive bool) {
	return h.progressOf(model.Test{Job: id})
}

func (h history) progressOf(test model.Test) (p Progress, isLive bool) {
	p = h.live.Progress(test.Job, test.Span())
	if p.Ends != nil {
		return p, true
	}
	return Progress{Ends: h.ends(test.Job)}, false
}

// verdictOn makes a test, which is not paired, of a job.
func (h history) verdictOn(job model.JobID, test model.Test) verdict {
	test.Job = job
	return judge(test, h.count(test))
}

// Elements returns a new set of all that a live or recalled job has or had.
func (t *Tracker) Elements(id model.JobID) model.IndexSet { return t.jobs.elements(id) }

func (h history) elements(id model.JobID) model.IndexSet {
	p, _ := h.progress(id)
	all := h.live.LiveElements(id)
	all.Merge(p.Ends.Done)
	all.Merge(p.Ends.Failed())
	return all
}

// count is not asked of paired tests.
func (h history) count(test model.Test) count {
	p, _ := h.progressOf(test)
	among := func(set model.IndexSet) int { return set.Count(test.Span()) }
	done := among(p.Ends.Done)
	ended, failed := done, 0
	for _, exits := range p.Ends.Exited {
		ended += among(exits.Elements)
		if test.Code.Relation == "" || exits.Code != model.NoExitCode && test.Code.Holds(int(exits.Code)) {
			failed += among(exits.Elements)
		}
	}
	// What has ended is settled; any other element may yet come to any stage.
	var settled, passing int
	switch test.Stage {
	case model.StagePending:
		passing = p.Waiting - p.Held
	case model.StageHeld:
		passing = p.Held
	case model.StageRunning:
		passing = p.Running
	case model.StageStarted:
		settled, passing = ended, p.Running
	case model.StageDone:
		settled = done
	case model.StagePostDone:
		settled = done - among(p.Ends.Done.Intersection(p.Ends.PostFailed))
	case model.StagePostFailed:
		settled = among(p.Ends.PostFailed)
	case model.StageExited:
		settled = failed
	case model.StageEnded:
		settled = ended
	}
	live := p.Running + p.Waiting
	return count{Size: ended + live, Now: settled + passing, Least: settled, Most: settled + live}
}
