package storage

import (
	"cmp"
	"math"
	"slices"

	"github.com/tidwall/btree"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// mostPieces is how many blocks one outcome is split into. One that lies in more is wide: it is stored whole and split
// as it is read, since each piece would repeat its job and its notes.
const mostPieces = 8

// cutPiece returns the part of an outcome from an index that it has to the end of that block, and the next index or 0.
func cutPiece(o *model.Outcome, index model.Index) (piece *model.Outcome, next model.Index) {
	piece = &model.Outcome{
		Job: o.Job, Exit: o.Exit, Notes: o.Notes, LastAttempt: o.LastAttempt, Superseded: o.Superseded,
		Charge: o.Charge,
	}
	for block := index / blockSize; ; {
		piece.Unstarted.Add(index)
		if index == math.MaxUint32 {
			return piece, 0
		}
		index = o.Unstarted.Next(index + 1)
		if index == 0 || index/blockSize != block {
			return piece, index
		}
	}
}

// firstPieces splits the outcome of elements that never started, and stops at most.
func firstPieces(o *model.Outcome, most int) (pieces []*model.Outcome) {
	if o.Unstarted.Min()/blockSize == o.Unstarted.Max()/blockSize {
		return []*model.Outcome{o}
	}
	for next := o.Unstarted.Min(); next != 0 && len(pieces) < most; {
		var piece *model.Outcome
		piece, next = cutPiece(o, next)
		pieces = append(pieces, piece)
	}
	return pieces
}

// merger passes on a job's outcomes a block at a time, with the pieces of the wide ones among them.
type merger struct {
	visit func([]*model.Outcome) error
	// wide has each under its next index, from that of block on. Only those of a rerun element share one.
	wide btree.Map[model.Index, []*model.Outcome]
	// outcomes are those so far of block.
	block    uint64
	outcomes []*model.Outcome
}

func newMerger(firstBlock uint64, visit func([]*model.Outcome) error) *merger {
	return &merger{block: firstBlock, visit: visit}
}

// addWide comes before any add.
func (m *merger) addWide(_ uint64, outcomes []model.Outcome) error {
	for i := range outcomes {
		m.await(&outcomes[i], outcomes[i].Unstarted.Next(model.Index(max(1, m.block*blockSize))))
	}
	return nil
}

func (m *merger) await(wide *model.Outcome, next model.Index) {
	if next != 0 {
		others, _ := m.wide.Get(next)
		m.wide.Set(next, append(others, wide))
	}
}

// add takes blocks in rising order.
func (m *merger) add(block uint64, outcomes []model.Outcome) error {
	err := m.passBefore(block)
	for i := range outcomes {
		m.outcomes = append(m.outcomes, &outcomes[i])
	}
	return err
}

func byIndex(a, b *model.Outcome) int { return cmp.Compare(lowestIndex(a), lowestIndex(b)) }

// passBefore visits all that lies before a block, and moves on to that.
func (m *merger) passBefore(end uint64) error {
	for m.block < end {
		next := end
		for m.wide.Len() > 0 {
			index, wide, _ := m.wide.Min()
			if block := uint64(index) / blockSize; block > m.block {
				next = min(next, block)
				break
			}
			m.wide.Delete(index)
			for _, o := range wide {
				piece, rest := cutPiece(o, index)
				m.outcomes = append(m.outcomes, piece)
				m.await(o, rest)
			}
		}
		outcomes := m.outcomes
		m.outcomes = nil
		m.block = next
		if len(outcomes) == 0 {
			continue
		}
		// Those of one element keep their order.
		slices.SortStableFunc(outcomes, byIndex)
		if err := m.visit(outcomes); err != nil {
			return err
		}
	}
	return nil
}
