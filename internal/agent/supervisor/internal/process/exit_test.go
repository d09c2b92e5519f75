package process

import (
	"os"
	"runtime/pprof"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// startWaiting starts shells that exit with 7 once release is called.
func startWaiting(t *testing.T, count int) (children []*Child, release func()) {
	t.Helper()
	input, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	release = func() { _ = feed.Close() }
	t.Cleanup(release)
	for range count {
		child, err := Start(Spec{Shell: "/bin/sh", Script: "read -r _; exit 7", Files: []uintptr{input.Fd()}})
		if err != nil {
			t.Fatal(err)
		}
		children = append(children, child)
	}
	return children, release
}

func expectExits(t *testing.T, children []*Child) {
	t.Helper()
	for _, child := range children {
		<-child.Exited()
		if code, _ := child.Reap(); code != 7 {
			t.Errorf("got the status %d", code)
		}
	}
}

func TestChildrenAreAwaitedWithoutAThreadEach(t *testing.T) {
	fd, err := unix.PidfdOpen(os.Getpid(), unix.PIDFD_NONBLOCK)
	if err != nil {
		t.Skip("the kernel cannot poll a process:", err)
	}
	_ = unix.Close(fd)
	const count = 100
	threads := pprof.Lookup("threadcreate")
	before := threads.Count()
	children, release := startWaiting(t, count)
	made := threads.Count() - before
	release()
	expectExits(t, children)
	if made > count/2 {
		t.Errorf("%d threads were made for %d children", made, count)
	}
}

func TestAChildIsAwaitedWhenDescriptorsAreScarce(t *testing.T) {
	for range mostPolled {
		file, err := os.Open(os.DevNull)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
	}
	children, release := startWaiting(t, 2)
	if pollExit(children[0].Leader.PID) {
		t.Error("a running child was taken to have exited")
	}
	release()
	expectExits(t, children)
}

func TestAStoppedChildHasNotExited(t *testing.T) {
	children, release := startWaiting(t, 1)
	pid := children[0].Leader.PID
	_ = syscall.Kill(pid, syscall.SIGSTOP)
	if err := unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WSTOPPED|unix.WNOWAIT, nil); err != nil {
		t.Error(err)
	}
	select {
	case <-children[0].Exited():
		t.Error("it was taken to have exited")
	default:
	}
	_ = syscall.Kill(pid, syscall.SIGCONT)
	release()
	expectExits(t, children)
}

func TestAMutedExitKeepsItsStatus(t *testing.T) {
	MuteExits()
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		t.Fatal(err)
	}
	_, caught, _ := strings.Cut(string(status), "SigCgt:\t")
	caught, _, _ = strings.Cut(caught, "\n")
	if mask, err := strconv.ParseUint(caught, 16, 64); err != nil || mask&(1<<(unix.SIGCHLD-1)) != 0 {
		t.Errorf("the signals %s are caught (%v)", caught, err)
	}
	children, release := startWaiting(t, 2)
	release()
	expectExits(t, children)
}
