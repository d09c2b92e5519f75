package wire

import (
	"errors"
	"slices"

	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// encodeTest overwrites m, and returns it.
func encodeTest(m *pb.Condition, t model.Test) *pb.Condition {
	*m = pb.Condition{
		Job: uint64(t.Job), Roster: uint64(t.Roster), Index: uint32(t.Index), Paired: t.Paired, Stage: uint32(t.Stage),
		CodeRelation: string(t.Code.Relation), Code: t.Code.Value, CountRelation: string(t.Count.Relation),
		Count: t.Count.Value, Last: uint32(t.Last),
	}
	return m
}

func decodeTest(m *pb.Condition) model.Test {
	return model.Test{
		Job: model.JobID(m.GetJob()), Roster: model.RosterID(m.GetRoster()), Index: model.Index(m.GetIndex()),
		Last: model.Index(m.GetLast()), Paired: m.GetPaired(), Stage: model.Stage(m.GetStage()),
		Code:  model.Comparison{Relation: model.Relation(m.GetCodeRelation()), Value: m.GetCode()},
		Count: model.Comparison{Relation: model.Relation(m.GetCountRelation()), Value: m.GetCount()},
	}
}

// encodeCondition lists each node before its operands. It overwrites those that lie past the end of the list.
func encodeCondition(list []*pb.Condition, c *model.Condition) []*pb.Condition {
	last := len(list)
	list = slices.Grow(list, 1)[:last+1]
	if list[last] == nil {
		list[last] = new(pb.Condition)
	}
	m := encodeTest(list[last], c.Test)
	m.Connective = uint32(c.Connective)
	m.Operands = uint32(len(c.Operands))
	for i := range c.Operands {
		list = encodeCondition(list, &c.Operands[i])
	}
	return list
}

// condition takes one condition from the front of a list.
func (d *decoder) condition(list *[]*pb.Condition, depth int) model.Condition {
	const maxDepth = 1000 // far more than any that is accepted
	if len(*list) == 0 || depth > maxDepth {
		d.fail(errors.New("a dependency is damaged"))
		return model.Condition{}
	}
	m := (*list)[0]
	*list = (*list)[1:]
	c := model.Condition{Connective: model.Connective(m.Connective), Test: decodeTest(m)}
	for i := uint32(0); i < m.Operands && d.err == nil; i++ {
		c.Operands = append(c.Operands, d.condition(list, depth+1))
	}
	return c
}

func encodeEnds(job model.JobID, e *model.Ends) *pb.Ends {
	m := &pb.Ends{Job: uint64(job), Done: encodeIndices(e.Done), PostFailed: encodeIndices(e.PostFailed)}
	for _, exits := range e.Exited {
		m.Exited = append(m.Exited, &pb.Exits{Code: exits.Code, Elements: encodeIndices(exits.Elements)})
	}
	return m
}

func (d *decoder) ends(m *pb.Ends) *model.Ends {
	e := &model.Ends{Done: d.indices(m.Done), PostFailed: d.indices(m.PostFailed)}
	for _, exits := range m.Exited {
		e.Exited = append(e.Exited, model.Exits{Code: exits.Code, Elements: d.indices(exits.Elements)})
	}
	return e
}

func encodeRoster(e model.RosterExtended) *pb.RosterExtended {
	return &pb.RosterExtended{
		Roster: uint64(e.Roster), User: []byte(e.User), Test: encodeTest(new(pb.Condition), e.Test),
		Jobs: convertIDs[uint64](e.Jobs),
		Name: view(e.Name),
	}
}

func decodeRoster(m *pb.RosterExtended) model.RosterExtended {
	return model.RosterExtended{
		Roster: model.RosterID(m.Roster), User: model.UserName(m.User), Test: decodeTest(m.Test),
		Jobs: convertIDs[model.JobID](m.Jobs), Name: string(m.Name),
	}
}
