package wire

import (
	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// arena hands out the small messages that hang on one item of a list, and takes all back once that is marshalled.
type arena[M any] struct {
	all  []*M
	used int
}

// take returns some that may have any content.
func (a *arena[M]) take(count int) []*M {
	for len(a.all) < a.used+count {
		a.all = append(a.all, new(M))
	}
	a.used += count
	return a.all[a.used-count : a.used : a.used]
}

func (a *arena[M]) one() *M { return a.take(1)[0] }

// arenas are for what most runs have.
type arenas struct {
	allocations arena[pb.Allocation]
	parts       arena[pb.Part]
	holdings    arena[pb.Holding]
	charges     arena[pb.Charge]
	accounts    arena[pb.Account]
	stretches   arena[pb.Stretch]
}

func (a *arenas) reset() {
	a.allocations.used, a.parts.used, a.holdings.used = 0, 0, 0
	a.charges.used, a.accounts.used, a.stretches.used = 0, 0, 0
}

func (a *arenas) encodeAllocation(from *model.Allocation) *pb.Allocation {
	if from == nil {
		return nil
	}
	m := a.allocations.one()
	*m = pb.Allocation{Parts: a.encodeParts(from.Parts), Holdings: a.encodeHoldings(from.Holdings)}
	return m
}

func (a *arenas) encodeParts(parts []model.Part) []*pb.Part {
	encoded := a.parts.take(len(parts))
	for i, p := range parts {
		*encoded[i] = pb.Part{Host: string(p.Host), Slots: p.Slots, Gpus: p.GPUs}
	}
	return encoded
}

func (a *arenas) encodeHoldings(holdings []model.Holding) []*pb.Holding {
	encoded := a.holdings.take(len(holdings))
	for i, h := range holdings {
		*encoded[i] = pb.Holding{
			Resource: string(h.Resource), Host: string(h.Host), Amount: int64(h.Amount), Until: int64(h.Until),
			Release: h.Release,
		}
	}
	return encoded
}

func (a *arenas) encodeAccount(from model.Account) *pb.Account {
	m := a.accounts.one()
	*m = pb.Account{
		Queue: view(from.Queue), Project: view(from.Project), Group: view(from.Group), Share: view(from.Share),
	}
	return m
}

func (a *arenas) encodeStretches(stretches []model.Stretch) []*pb.Stretch {
	encoded := a.stretches.take(len(stretches))
	for i, s := range stretches {
		held := a.holdings.take(len(s.Held))
		for j, q := range s.Held {
			*held[j] = pb.Holding{Resource: string(q.Resource), Amount: int64(q.Amount)}
		}
		*encoded[i] = pb.Stretch{Length: int64(s.Length), Suspended: s.Suspended, Slots: s.Slots, Held: held}
	}
	return encoded
}
