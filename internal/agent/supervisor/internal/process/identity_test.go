package process

import (
	"os"
	"testing"
)

func TestAStartTimeIsWhatProcfsReads(t *testing.T) {
	name, err := os.ReadFile("/proc/self/comm")
	if err != nil {
		t.Fatal(err)
	}
	defer os.WriteFile("/proc/self/comm", name[:len(name)-1], 0) //nolint:errcheck // only ps would notice
	if err := os.WriteFile("/proc/self/comm", []byte("a) 1 (b c"), 0); err != nil {
		t.Fatal(err)
	}
	stat, err := statOf(os.Getpid())
	if got := startOf(os.Getpid()); err != nil || got == 0 || got != stat.Starttime {
		t.Errorf("got %d, want %d (%v)", got, stat.Starttime, err)
	}
}

func TestAStartTimeByTheClockIsTheKernels(t *testing.T) {
	children, release := startWaiting(t, 50)
	for _, child := range children {
		if want := startOf(child.Leader.PID); child.Leader.Started != want {
			t.Errorf("got %d, want %d", child.Leader.Started, want)
		}
	}
	release()
	expectExits(t, children)
}

func TestTheClockIsTrustedOnlyOnceProcfsHasAgreed(t *testing.T) {
	pid := os.Getpid()
	started := startOf(pid)
	clockAgrees.Store(false)
	defer clockAgrees.Store(false)
	for i, c := range []struct{ before, after, want uint64 }{
		{started + 5, started + 5, started},
		{started + 5, started + 5, started},
		{started, started, started},
		{started + 5, started + 5, started + 5},
		{started - 1, started + 1, started},
	} {
		if got := startBetween(pid, c.before, c.after); got != c.want {
			t.Errorf("step %d: got %d, want %d", i, got, c.want)
		}
	}
}
