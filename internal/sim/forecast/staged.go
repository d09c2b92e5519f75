package forecast

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// adoptStaged has a run wait on its host, which is full, as a process that is due when it is to be handed back.
// A forecast's hosts ask for no more successors.
func (w *world) adoptStaged(j *job, expectation Expectation, r *model.Run) {
	until := r.AssignedAt.Add(model.StagedPatience)
	p := &process{id: r.ID, host: r.Host, slots: r.Slots, endsAt: max(w.now, until)}
	if r.Killed != 0 || r.Stopped() {
		w.handBack(p)
		return
	}
	if j.toCut > 0 {
		j.toCut++
	}
	p.staged = new(expectation.After(0))
	w.ends.Set(p)
	line := w.successors[r.Host]
	at, _ := slices.BinarySearchFunc(line, p, byEnd)
	w.successors[r.Host] = slices.Insert(line, at, p)
}

func byEnd(a, b *process) int { return cmp.Or(cmp.Compare(a.endsAt, b.endsAt), a.id.Compare(b.id)) }

// startSuccessors gives them slots that have come free. Each takes one.
func (w *world) startSuccessors(host model.HostName, slots int32) {
	for ; slots > 0 && len(w.successors[host]) > 0; slots-- {
		next := w.successors[host][0]
		w.unstage(next)
		w.begin(next.id, host, next.slots, *next.staged)
		w.core.Report(host, []model.Report{{Run: next.id, Launch: model.Launch{At: w.now}}})
	}
}

// handBackIfStaged is for any order about a run.
func (w *world) handBackIfStaged(host model.HostName, id model.RunID) bool {
	at := slices.IndexFunc(w.successors[host], func(p *process) bool { return p.id == id })
	if at >= 0 {
		w.handBack(w.successors[host][at])
	}
	return at >= 0
}

func (w *world) handBack(p *process) {
	w.unstage(p)
	exit := model.Exit{At: w.now, Code: model.NoExitCode, Reason: model.HandedBack}
	w.core.Report(p.host, []model.Report{{Run: p.id, Exit: exit}})
}

func (w *world) unstage(p *process) {
	w.ends.Delete(p)
	w.successors[p.host] = slices.DeleteFunc(w.successors[p.host], func(other *process) bool { return other == p })
}
