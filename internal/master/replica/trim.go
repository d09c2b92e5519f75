package replica

import (
	"sync"

	"github.com/hashicorp/raft"
)

// keptBytes bounds the entries that stay for a member that is away, as keptEntries bounds their number. Raft counts
// only entries, and would keep gigabytes of scripts whose jobs have long ended.
var keptBytes = 256 << 20

// marksKept is in how many steps the kept bytes are counted.
const marksKept = 8

// growth knows where in the log the last keptBytes begin. It is safe for concurrent use.
type growth struct {
	mu sync.Mutex
	// marks are indices, with a step's worth of bytes before each, and unmarked the bytes since the last.
	marks    []uint64
	unmarked int
}

func (g *growth) add(entry *raft.Log) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.unmarked += len(entry.Data)
	if g.unmarked >= keptBytes/marksKept {
		g.marks = append(g.marks, entry.Index)
		g.unmarked = 0
	}
}

// excess returns the last index that need not stay, once as much again as is kept has gathered. Until then it is zero.
func (g *growth) excess() uint64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.marks) < 2*marksKept {
		return 0
	}
	return g.marks[len(g.marks)-1-marksKept]
}

func (g *growth) cut(last uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.marks) > 0 && g.marks[0] <= last {
		g.marks = g.marks[1:]
	}
}

// trim cuts the log if it has grown too large. Whatever keeps it from that, the next call tries again.
func (g *group) trim() {
	growth := &g.member.machine.growth
	last := growth.excess()
	if last == 0 {
		return
	}
	usual := g.raft.ReloadableConfig()
	tight := usual
	tight.TrailingLogs = min(usual.TrailingLogs, g.raft.LastIndex()-last)
	if g.raft.ReloadConfig(tight) != nil {
		return
	}
	if wait(g.ctx, func() error { return g.raft.Snapshot().Error() }) == nil {
		growth.cut(last)
	}
	_ = g.raft.ReloadConfig(usual) // it was valid before
}
