package cgroup

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newStock returns one below a group of the test's own. Its groups wait for longer than any test.
func newStock(t *testing.T) *Stock {
	own := Writable().Group("scoria-test-"+rand.Text(), Needs{})
	if own.Unified == "" {
		t.Skip("this user may make no cgroup of version 2")
	}
	check(t, own.Create(0))
	s := NewStock(Parent{Unified: own.Unified}, "test-", nil)
	s.linger = time.Hour
	t.Cleanup(func() {
		s.Clear()
		check(t, own.Remove())
	})
	return s
}

// occupy has a process use some CPU time in a group, and stay there until leave is called.
func occupy(t *testing.T, g Group) (leave func()) {
	t.Helper()
	check(t, g.Create(0))
	cmd := exec.Command("/bin/sh", "-c", "read -r _; for i in 1 2 3; do /bin/true; done")
	input, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	check(t, g.Join(cmd.Process.Pid, false))
	return func() {
		check(t, input.Close())
		check(t, cmd.Wait())
	}
}

func take(t *testing.T, s *Stock, user model.UserName) Group {
	t.Helper()
	g, ok := s.Take(user)
	if !ok {
		t.Fatalf("%s got no group", user)
	}
	return g
}

// takeUsed returns a group for reuse in which a job of ana's has run.
func takeUsed(t *testing.T, s *Stock) Group {
	t.Helper()
	s.ExpectMore("ana")
	g := take(t, s, "ana")
	leave := occupy(t, g)
	leave()
	return g
}

func exists(g Group) bool {
	_, err := os.Stat(g.Unified)
	return err == nil
}

func TestAGroupIsHandedOnWithoutItsCPUTime(t *testing.T) {
	s := newStock(t)
	var first Group
	for i := range 3 {
		g := takeUsed(t, s)
		if i == 0 {
			first = g
		}
		if g.Unified != first.Unified || g.CPU() == 0 || !g.IsVacant() || !s.IsReusable(g) {
			t.Fatalf("job %d has used %v in %+v, after %+v", i, g.CPU(), g, first)
		}
		s.Put("ana", g, g.CPU())
	}
	if g := take(t, s, "ana"); g.Unified != first.Unified || g.CPU() != 0 {
		t.Errorf("a job that has not begun has used %v in %+v", g.CPU(), g)
	}
	if g := take(t, s, "ana"); g.Unified == first.Unified {
		t.Error("two jobs have one group")
	}
}

func TestOtherUsersGetOtherGroups(t *testing.T) {
	s := newStock(t)
	idle := takeUsed(t, s)
	s.Put("ana", idle, idle.CPU())
	if g, ok := s.Take("bo"); ok {
		t.Errorf("a user with no brief job got %+v", g)
	}
	s.ExpectMore("bo")
	if g := take(t, s, "bo"); g.Unified == idle.Unified {
		t.Error("bo got ana's group")
	}
	if g := s.New("job", Needs{}); s.isForReuse(g) {
		t.Errorf("%+v is named after its job, and for reuse", g)
	}
}

func TestAGroupThatCountsMemoryIsNeverReused(t *testing.T) {
	dir := t.TempDir()
	s := NewStock(Parent{Unified: dir, Memory: dir}, "test-", nil)
	defer s.Clear()
	s.ExpectMore("ana")
	if g, ok := s.Take("ana"); ok {
		t.Errorf("got %+v", g)
	}
}

func TestOnlyAVacantGroupIsReusable(t *testing.T) {
	s := newStock(t)
	s.ExpectMore("ana")
	g := take(t, s, "ana")
	leave := occupy(t, g)
	if g.IsVacant() {
		t.Error("one with a process is")
	}
	leave()

	g = takeUsed(t, s)
	check(t, os.Mkdir(filepath.Join(g.Unified, "inner"), 0o755))
	if s.IsReusable(g) {
		t.Error("one with a group in it is")
	}

	g = takeUsed(t, s)
	if write(g.Unified, "cgroup.freeze", 1) == nil && g.IsVacant() { // it takes Linux 5.2
		t.Error("a frozen one is")
	}
}

func TestIdleGroupsAreRemoved(t *testing.T) {
	s := newStock(t)
	idle, late := takeUsed(t, s), takeUsed(t, s)
	s.Put("ana", idle, idle.CPU())
	s.linger = time.Millisecond
	s.ExpectMore("ana")
	for deadline := time.Now().Add(time.Minute); exists(idle); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("one that no job wants is still there")
		}
	}
	s.Put("ana", late, late.CPU())
	if exists(late) {
		t.Error("one that came after the last brief job is still there")
	}

	s.linger = time.Hour
	last := takeUsed(t, s)
	s.Put("ana", last, last.CPU())
	s.Clear()
	if exists(last) {
		t.Error("one has outlived Clear")
	}
}

func TestANewStockRemovesOnlyItsOwnIdleGroups(t *testing.T) {
	s := newStock(t)
	idle, inUse := takeUsed(t, s), takeUsed(t, s)
	anothers := s.parent.Group("other-"+reusedName+"1", Needs{})
	check(t, anothers.Create(0))
	NewStock(s.parent, s.prefix, []Group{inUse})
	if exists(idle) || !exists(inUse) || !exists(anothers) {
		t.Errorf("idle, in use and another's are there: %t, %t, %t", exists(idle), exists(inUse), exists(anothers))
	}
}
