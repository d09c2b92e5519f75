package replica

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

func script(number, size int) model.Blob {
	return model.NewBlob(bytes.Repeat([]byte{byte(number)}, size))
}

// store has whichever master leads commit a round with those scripts.
func (c *counters) store(scripts ...model.Blob) {
	c.scripts.Store(&scripts)
	c.count(1)
	c.scripts.Store(nil)
}

func (n *counter) has(blob model.Blob) (has bool) {
	_ = n.machine.hold(func(store *storage.Store) error { // it is closed while it is replaced
		has = bytes.Equal(must(store.Blob(blob.Digest)), blob.Data)
		return nil
	})
	return has
}

// logSizes returns the size of the largest entry in the member's journal, and that of all.
func (n *counter) logSizes() (largest, total int) {
	j := n.group.Load().journal
	first, last, err := j.Bounds()
	must(0, err)
	for index := first; index <= last; index++ {
		size := len(must(j.Entry(index))) - entryHeading
		largest = max(largest, size)
		total += size
	}
	return largest, total
}

func TestLargeRoundsReachEveryMemberInSmallEntries(t *testing.T) {
	t.Parallel()
	c, all := grow(t)
	must(0, all[2].stop())
	scripts := []model.Blob{script(1, 4<<20), script(2, 4<<20), script(3, 4<<20)}
	c.store(scripts...)
	for _, n := range all[:2] {
		await(t, "a member has the round", func() bool { return n.has(scripts[0]) })
		if largest, _ := n.logSizes(); largest > raft.SuggestedMaxDataSize {
			t.Errorf("an entry has %d bytes", largest)
		}
	}
	c.start(all[2], nil)
	for _, n := range all {
		await(t, "a member has all scripts", func() bool {
			return n.has(scripts[0]) && n.has(scripts[1]) && n.has(scripts[2])
		})
	}
}

// It is not parallel, since it changes the package's settings.
func TestTheLogIsCutByItsSizeToo(t *testing.T) {
	entries, size := keptEntries, keptBytes
	t.Cleanup(func() { keptEntries, keptBytes = entries, size })
	keptEntries = 32768
	keptBytes = 1 << 20
	c, all := grow(t)
	for i := range 24 {
		c.store(script(i, 256<<10))
	}
	for _, n := range all {
		await(t, "a member has the last round", func() bool { return n.has(script(23, 256<<10)) })
		await(t, "it has cut its log", func() bool {
			_, total := n.logSizes()
			return total < 5*keptBytes
		})
	}
}

func TestAnEntryIsAssembledOnlyFromAllItsOwnPieces(t *testing.T) {
	ours, theirs := script(1, 2*pieceData+1).Data, script(2, 2*pieceData+1).Data
	piece := func(entry []byte, number int, term uint64) *raft.Log {
		return &raft.Log{Term: term, Data: newPiece(entry, number*pieceData)}
	}
	small := &raft.Log{Term: 1, Data: []byte{storage.Format, 0}}
	for name, c := range map[string]struct {
		log  []*raft.Log
		want []byte
	}{
		"whole":              {[]*raft.Log{piece(ours, 0, 1), piece(ours, 1, 1), piece(ours, 2, 1)}, ours},
		"without its end":    {[]*raft.Log{piece(ours, 0, 1), piece(ours, 1, 1)}, nil},
		"without its middle": {[]*raft.Log{piece(ours, 0, 1), piece(ours, 2, 1)}, nil},
		"without its start":  {[]*raft.Log{piece(ours, 1, 1), piece(ours, 2, 1)}, nil},
		"of two leaders":     {[]*raft.Log{piece(theirs, 0, 1), piece(ours, 1, 2), piece(ours, 2, 2)}, nil},
		"cut short":          {[]*raft.Log{piece(ours, 0, 1), small, piece(ours, 1, 1), piece(ours, 2, 1)}, small.Data},
		"after half of another": {
			[]*raft.Log{piece(theirs, 0, 1), piece(ours, 0, 2), piece(ours, 1, 2), piece(ours, 2, 2)}, ours,
		},
	} {
		var a assembly
		var got []byte
		for _, command := range c.log {
			whole, _ := a.add(command) // an error comes with no entry
			got = append(got, whole...)
		}
		if !bytes.Equal(got, c.want) {
			t.Errorf("%s: %d bytes were applied, want %d", name, len(got), len(c.want))
		}
	}
}

func TestNoSnapshotIsTakenBetweenTheFirstPieceAndTheLast(t *testing.T) {
	m := new(machine)
	if refusal := m.Apply(&raft.Log{Index: 1, Data: newPiece(make([]byte, 2*pieceData), 0)}); refusal != nil {
		t.Fatal(refusal)
	}
	if _, err := m.Snapshot(); !errors.Is(err, raft.ErrNothingNewToSnapshot) {
		t.Errorf("got %v", err)
	}
}

func TestACallTimesOutOnlyIfItStandsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer near.Close()
		const size = 4 << 20
		go func() {
			for range 64 {
				time.Sleep(callTimeout / 2)
				must(io.CopyN(io.Discard, far, size/64))
			}
		}()
		conn := steadyConn{near}
		must(0, conn.SetDeadline(time.Now().Add(callTimeout)))
		if n, err := conn.Write(make([]byte, 2*size)); n != size || !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("it wrote %d bytes of the %d that were taken, and ended with %v", n, size, err)
		}
	})
}
