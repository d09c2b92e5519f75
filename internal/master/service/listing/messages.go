package listing

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Message returns that in a slot of a job's, or none. Only those who see the job in full see any.
func (s *Service) Message(caller service.Caller, job api.JobRef, slot int) ([]api.Message, error) {
	var index model.Index
	if err := convert.CheckSlot(slot); err != nil {
		return nil, err
	} else if list := job.Elements; len(list) > 1 || len(list) == 1 && list[0].First != list[0].Last {
		return nil, api.Errorf(api.BadRequest, "A message is of a whole job or of one element")
	} else if len(list) == 1 {
		index = model.Index(list[0].First)
	}
	m, at, err := s.core.Store.Message(model.JobID(job.ID), index, int32(slot))
	if err == nil && at == 0 && index != 0 {
		m, at, err = s.core.Store.Message(model.JobID(job.ID), 0, int32(slot))
	}
	v := newViewer(s.core.Config(), caller)
	whose := ownership{m.User, m.Group, m.Queue}
	mayRead := v.privileged(whose) || v.visibility(whose) == model.VisibleInFull && at >= v.historyBefore
	if at == 0 || !mayRead {
		return []api.Message{}, err
	}
	return []api.Message{{Job: job, Slot: slot, Text: api.Text(m.Text), From: string(m.From), At: at.Std()}}, nil
}
