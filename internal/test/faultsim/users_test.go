package faultsim_test

import (
	"fmt"
	"time"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// users submit and control jobs. Their requests and the answers get lost too.
type users struct {
	*world
	dice dice
}

func (u users) plan() {
	for i := range 5 + u.dice.IntN(20) {
		w := &submission{name: fmt.Sprint("job", i), size: u.dice.IntN(5), rerunnable: u.dice.chance(0.5)}
		u.checker.submissions[w.name] = w
		u.checker.unanswered++
		u.after(u.dice.upTo(faultsFor), func() { u.submit(w) })
	}
	for range u.dice.IntN(6) {
		u.after(u.dice.upTo(faultsFor), u.control)
	}
}

// submit tries until it is answered, as bsub does.
func (u users) submit(w *submission) {
	if w.id != 0 {
		return
	}
	u.after(time.Second+u.dice.upTo(time.Second), func() { u.submit(w) })
	if u.master == nil {
		return
	}
	w.tries++
	if w.tries > 1 {
		u.count("submission repeated")
	}
	script := model.NewBlob([]byte(w.name))
	n := scheduler.NewJob{
		Elements: w.elements(), Job: &model.Job{
			Name: w.name, Script: script.Digest, MinSlots: 1, MaxSlots: 1, Rerunnable: w.rerunnable,
		},
	}
	if w.size > 0 {
		n.Job.Array = &model.Array{}
	}
	s := scheduler.Submission{
		User: "ana", Request: model.RequestID(w.name), Jobs: []scheduler.NewJob{n}, Blobs: []model.Blob{script},
	}
	var receipt model.Receipt
	heard := !u.faulty || u.dice.chance(0.7)
	u.master.post(func(c *scheduler.Cluster) { receipt = must(c.Submit(s)) }, func() {
		if heard {
			u.checker.acknowledged(w, receipt.First)
		}
	})
}

func (u users) control() {
	w := u.checker.submissions[fmt.Sprint("job", u.dice.IntN(len(u.checker.submissions)))]
	control := [...]model.Control{model.Kill, model.Remove, model.Requeue, model.Requeue}[u.dice.IntN(4)]
	if w.id == 0 || u.master == nil {
		return
	}
	u.note("control", w.id, control)
	if control == model.Requeue {
		w.requeues++
	} else {
		w.killed = true
	}
	u.master.post(func(c *scheduler.Cluster) {
		_ = c.Control(model.Actor{Admin: true}, model.Target{Job: w.id}, control) // it may have finished
	}, nil)
}
