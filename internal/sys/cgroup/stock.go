package cgroup

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Brief is the run time under which a job would notice the cost of its group, and how long a group waits for the next.
const Brief = time.Second

// reusedName follows the prefix in the name of a group that is not named after its job.
const reusedName = "reused-"

// Stock gives jobs their groups. To make and remove one is much of what a brief job costs, so while a user's jobs are
// brief, each hands its group on to the next. Never to another user's: a job of root's can change its group's settings.
//
// That is only for a group that does no more than hold processes and count their CPU time. One with the memory
// controller stays charged with what a job has left in the page cache and in tmpfs.
type Stock struct {
	parent Parent
	prefix string
	linger time.Duration

	mu      sync.Mutex
	shelves map[model.UserName]*shelf
}

// shelf has the idle groups of a user whose jobs are brief.
type shelf struct {
	idle   []Group
	expiry *time.Timer
}

// NewStock returns one whose groups' names have a prefix. It removes those that an earlier one has left idle.
func NewStock(parent Parent, prefix string, inUse []Group) *Stock {
	s := &Stock{parent: parent, prefix: prefix, linger: Brief, shelves: map[model.UserName]*shelf{}}
	entries, _ := os.ReadDir(parent.Unified) // with no such folder, none is left
	for _, entry := range entries {
		g := parent.Group(entry.Name(), Needs{})
		if s.isForReuse(g) && !slices.ContainsFunc(inUse, func(used Group) bool { return used.Unified == g.Unified }) {
			_ = g.Remove() // or the next NewStock does
		}
	}
	return s
}

func (s *Stock) isForReuse(g Group) bool {
	return strings.HasPrefix(filepath.Base(g.Unified), s.prefix+reusedName)
}

// New names a group, and makes nothing yet.
func (s *Stock) New(name string, needs Needs) Group { return s.parent.Group(s.prefix+name, needs) }

// Take returns a group that serves one of the user's jobs after another, if they are brief. It is for a job that has
// no Needs, and may have yet to be created. Nobody need record it until it has a process, since NewStock finds it.
func (s *Stock) Take(user model.UserName) (_ Group, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shelf := s.shelves[user]
	if shelf == nil || s.parent.Unified == "" || s.parent.Memory == s.parent.Unified {
		return Group{}, false
	}
	if len(shelf.idle) == 0 {
		return s.New(reusedName+rand.Text(), Needs{}), true
	}
	g := shelf.idle[0]
	shelf.idle = shelf.idle[1:]
	return g, true
}

// ExpectMore says that a brief job of the user's has just ended.
func (s *Stock) ExpectMore(user model.UserName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if shelf := s.shelves[user]; shelf != nil {
		shelf.expiry.Reset(s.linger)
		return
	}
	s.shelves[user] = &shelf{expiry: time.AfterFunc(s.linger, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.clearShelf(user)
	})}
}

// ExpectsMore reports whether one has, of late.
func (s *Stock) ExpectsMore(user model.UserName) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shelves[user] != nil
}

// IsReusable reports whether Put may have the group of a job that has ended. The caller must find it vacant,
// and know that it has never been killed: some kernels go on to kill whatever is born in such a group.
func (s *Stock) IsReusable(g Group) bool { return s.isForReuse(g) && g.isLeaf() }

// Put keeps a reusable group for the user's next job, or else removes it. Used is its CPU at the job's end.
func (s *Stock) Put(user model.UserName, g Group, used time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shelf := s.shelves[user]
	// Without a figure, the next job would be charged for this one.
	if shelf == nil || used == 0 {
		_ = g.Remove() // or the next NewStock does
		return
	}
	g.CPUBefore += used
	shelf.idle = append(shelf.idle, g)
}

// Clear removes all idle groups.
func (s *Stock) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for user := range s.shelves {
		s.clearShelf(user)
	}
}

func (s *Stock) clearShelf(user model.UserName) {
	shelf := s.shelves[user]
	if shelf == nil {
		return
	}
	delete(s.shelves, user)
	shelf.expiry.Stop()
	for _, g := range shelf.idle {
		_ = g.Remove() // or the next NewStock does
	}
}
