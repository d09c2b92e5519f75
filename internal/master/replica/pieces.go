package replica

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/hashicorp/raft"
)

// A store's entry that is larger than Raft advises goes into the log in pieces. A member keeps them in memory, and
// gives its store the whole with the last. So an entry is applied wholly or not at all, and by every member alike.
//
// A piece is a zero, with which no entry of a store begins, the offset of its data, the size of the whole, and its
// data. No other command comes between an entry's pieces.
const (
	pieceMark    = 0
	pieceHeading = 1 + 8 + 8
	pieceData    = raft.SuggestedMaxDataSize - pieceHeading
	// piecesInFlight bounds what Raft writes to a journal in one go.
	piecesInFlight = 8
)

// errIncomplete is why every member passes over a piece that does not follow on from the last command.
var errIncomplete = errors.New("an earlier piece of the entry is not in the log")

func newPiece(entry []byte, offset int) []byte {
	data := entry[offset:min(offset+pieceData, len(entry))]
	piece := append(make([]byte, 0, pieceHeading+len(data)), pieceMark)
	piece = binary.BigEndian.AppendUint64(piece, uint64(offset))
	piece = binary.BigEndian.AppendUint64(piece, uint64(len(entry)))
	return append(piece, data...)
}

// splitter puts entries into Raft's log. It is safe for concurrent use.
type splitter struct {
	// mu is held for writing by an entry that goes in pieces.
	mu sync.RWMutex
}

// commit returns once this member has applied the entry, with the error of that.
func (s *splitter) commit(r *raft.Raft, entry []byte) error {
	if len(entry) <= raft.SuggestedMaxDataSize {
		s.mu.RLock()
		applied := r.Apply(entry, 0)
		s.mu.RUnlock()
		return outcome(applied)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var inFlight []raft.ApplyFuture
	for offset := 0; offset < len(entry) || len(inFlight) > 0; {
		if offset < len(entry) && len(inFlight) < piecesInFlight {
			inFlight = append(inFlight, r.Apply(newPiece(entry, offset), 0))
			offset += pieceData
			continue
		}
		if err := outcome(inFlight[0]); err != nil {
			return err
		}
		inFlight = inFlight[1:]
	}
	return nil
}

func outcome(applied raft.ApplyFuture) error {
	if err := applied.Error(); err != nil {
		return err
	}
	refusal, _ := applied.Response().(error)
	return refusal
}

// assembly is the pieces that have come of an entry.
type assembly struct {
	data []byte
	// term tells them from those of another leader, whose entry may be of the same size.
	term uint64
}

func (a *assembly) isUnderWay() bool { return a.data != nil }

// add takes each command of the log in turn. It returns the entry that is whole with it, or nil.
func (a *assembly) add(command *raft.Log) ([]byte, error) {
	earlier := *a
	*a = assembly{}
	if len(command.Data) < pieceHeading || command.Data[0] != pieceMark {
		return command.Data, nil
	}
	offset := binary.BigEndian.Uint64(command.Data[1:])
	size := binary.BigEndian.Uint64(command.Data[9:])
	if offset == 0 {
		earlier = assembly{data: make([]byte, 0, size), term: command.Term}
	} else if earlier.term != command.Term || offset != uint64(len(earlier.data)) {
		return nil, errIncomplete
	}
	earlier.data = append(earlier.data, command.Data[pieceHeading:]...)
	if uint64(len(earlier.data)) == size {
		return earlier.data, nil
	}
	*a = earlier
	return nil, nil
}
