package scheduler

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Comment notes a text in the history of the target's live elements, or refuses.
func (c *Cluster) Comment(by model.Actor, target model.Target, text string) error {
	j, chosen, err := c.jobs.Resolve(by, target)
	if err != nil {
		return err
	}
	if j.IsWhole(chosen) {
		chosen = model.IndexSet{}
	}
	c.record(model.JobCommented{Job: j.ID, Elements: chosen, Text: text})
	return nil
}

// Post leaves a message on a live job or on one of its elements, or refuses. Allowance is the actor's.
func (c *Cluster) Post(by model.Actor, target model.Target, slot int32, text string, allowance model.Allowance) error {
	j, _, err := c.jobs.Resolve(by, target)
	if err != nil {
		return err
	} else if target.Elements.Len() > 1 {
		return api.Errorf(api.BadRequest, "A message is for a whole job or for one element")
	} else if err := c.checkAllowance(by.User, allowance, model.Bytes(len(text))); err != nil {
		return err
	}
	e := model.MessagePosted{
		Job: j.ID, Slot: slot, From: by.User, Text: text,
		User: j.Template.User, Group: j.Template.Group, Queue: j.Template.Queue,
	}
	if !target.Elements.Empty() {
		e.Index = target.Elements.Min()
	}
	c.record(e)
	return nil
}
