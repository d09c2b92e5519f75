package appender

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// TestMain makes the test's program its own appender.
func TestMain(m *testing.M) {
	if !slices.Equal(os.Args[1:], []string{Command}) {
		m.Run()
	} else if Serve() != nil {
		os.Exit(1)
	}
}

// patience is how long a test waits for what must happen.
const patience = time.Minute

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until", what)
		}
	}
}

func newPool(t *testing.T) *Pool {
	p := new(Pool)
	t.Cleanup(p.Close)
	return p
}

// beginBurst returns the user's appender. The burst has an active report, and so lasts, until release is called.
func beginBurst(t *testing.T, p *Pool, user *syscall.Credential) (_ *client, release func()) {
	t.Helper()
	for range leftToShells {
		b, _ := p.join(user)
		defer p.leave(b)
	}
	b, _ := p.join(user)
	release = sync.OnceFunc(func() { p.leave(b) })
	t.Cleanup(release)
	c, err := b.client()
	if errors.Is(err, os.ErrPermission) {
		t.Skip("other users may not run the test's program")
	}
	check(t, err)
	return c, release
}

func awaitEnd(t *testing.T, c *client) {
	t.Helper()
	await(t, "the appender was reaped", func() bool {
		_, err := os.Stat(fmt.Sprint("/proc/", c.process.Pid))
		return err != nil
	})
}

func newFile(t *testing.T, dir, name string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.WriteFile(path, []byte("output\n"), 0o600))
	return path
}

func expectContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s has %q, want %q (%v)", path, got, want, err)
	}
}

// hang takes a lease on a file, so that whoever opens it for writing waits, as on a hung file server.
func hang(t *testing.T, path string) (awaitOpener, release func()) {
	t.Helper()
	file, err := os.Open(path)
	check(t, err)
	release = func() { _ = file.Close() }
	t.Cleanup(release)
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		t.Skip("the file system has no leases:", err)
	}
	return func() {
		await(t, "the file was being opened", func() bool {
			lease, _ := unix.FcntlInt(file.Fd(), unix.F_GETLEASE, 0)
			return lease == unix.F_UNLCK
		})
	}, release
}

func appendInBackground(p *Pool, path string) <-chan error {
	result := make(chan error, 1)
	go func() { result <- p.Append(nil, Report{Path: path, Text: "report\n"}, patience) }()
	return result
}

func TestOnlyALongBurstGetsAnAppender(t *testing.T) {
	p, path := newPool(t), newFile(t, t.TempDir(), "out")
	held, _ := p.join(nil)
	defer p.leave(held)
	for range leftToShells - 1 {
		if err := <-appendInBackground(p, path); !errors.Is(err, ErrDeclined) {
			t.Fatalf("an early report got %v", err)
		}
	}
	check(t, <-appendInBackground(p, path))
	expectContent(t, path, "output\nreport\n")
}

func TestAFolderStandsForTheFileInIt(t *testing.T) {
	p, dir := newPool(t), t.TempDir()
	beginBurst(t, p, nil)
	path := newFile(t, dir, "7.out")
	check(t, p.Append(nil, Report{Path: dir, NameInFolder: "7.out", Text: "report\n"}, patience))
	expectContent(t, path, "output\nreport\n")
}

func TestAllButARegularFileIsDeclined(t *testing.T) {
	p, dir := newPool(t), t.TempDir()
	beginBurst(t, p, nil)
	check(t, syscall.Mkfifo(dir+"/fifo", 0o600))
	for _, path := range []string{dir + "/missing", dir + "/fifo", dir, os.DevNull} {
		report := Report{Path: path, NameInFolder: "7.out", Text: "report\n"}
		if err := p.Append(nil, report, patience); !errors.Is(err, ErrDeclined) {
			t.Errorf("%s got %v", path, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("files were made: %v", entries)
	}
}

func TestAFailedWriteIsToldAndNotDeclined(t *testing.T) {
	p, path := newPool(t), newFile(t, t.TempDir(), "out")
	c, _ := beginBurst(t, p, nil)
	check(t, unix.Prlimit(c.process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 10, Max: 10}, nil))
	if err := <-appendInBackground(p, path); !errors.Is(err, syscall.EFBIG) {
		t.Errorf("got %v", err)
	}
}

func TestReportsThatShareAFileAreNotMixed(t *testing.T) {
	p, path := newPool(t), newFile(t, t.TempDir(), "out")
	beginBurst(t, p, nil)
	var want []string
	var writers sync.WaitGroup
	for letter := 'a'; letter < 'o'; letter++ {
		line := strings.Repeat(string(letter), 300<<10) + "\n" // more than the socket takes at once
		want = append(want, line)
		writers.Go(func() {
			if err := p.Append(nil, Report{Path: path, Text: line}, patience); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	content, err := os.ReadFile(path)
	check(t, err)
	if got := slices.Sorted(strings.Lines(string(content))); !slices.Equal(got, append(want, "output\n")) {
		t.Errorf("the file's %d lines are not the output and the %d reports", len(got), len(want))
	}
}

func TestAHungPathHoldsUpNoOther(t *testing.T) {
	p, dir := newPool(t), t.TempDir()
	beginBurst(t, p, nil)
	hung, free := newFile(t, dir, "hung"), newFile(t, dir, "free")
	awaitOpener, release := hang(t, hung)
	waiting := appendInBackground(p, hung)
	awaitOpener()
	check(t, <-appendInBackground(p, free))
	expectContent(t, hung, "output\n")
	release()
	check(t, <-waiting)
	expectContent(t, hung, "output\nreport\n")
}

func TestAnAppenderThatIsLateEndsWithItsLastReport(t *testing.T) {
	p, dir := newPool(t), t.TempDir()
	c, release := beginBurst(t, p, nil)
	hung := newFile(t, dir, "hung")
	hang(t, hung)
	err := p.Append(nil, Report{Path: hung, Text: "report\n"}, 10*time.Millisecond)
	if err == nil || errors.Is(err, ErrDeclined) {
		t.Errorf("got %v", err)
	}
	if next, _ := beginBurst(t, p, nil); next == c || !c.isAlive() {
		t.Error("it should finish the reports that it has, and get no more")
	}
	release()
	awaitEnd(t, c)
}

func TestAReportThatAKilledAppenderHasNotBegunIsDeclined(t *testing.T) {
	p, path := newPool(t), newFile(t, t.TempDir(), "out")
	c, _ := beginBurst(t, p, nil)
	awaitOpener, _ := hang(t, path)
	waiting := appendInBackground(p, path)
	awaitOpener()
	check(t, c.process.Kill())
	if err := <-waiting; !errors.Is(err, ErrDeclined) {
		t.Errorf("got %v", err)
	}
	if next, _ := beginBurst(t, p, nil); next == c {
		t.Error("the next burst has the same appender")
	}
}

func TestAReportThatWasBegunIsNotWrittenTwice(t *testing.T) {
	result := make(chan error, 1)
	c := &client{calls: map[uint32]*call{1: {result: result}}}
	c.take(reply{Serial: 1, Stage: begun})
	c.failCalls()
	if err := <-result; !errors.Is(err, errDied) {
		t.Errorf("got %v", err)
	}
}

func TestAStoppedAppenderIsWoken(t *testing.T) {
	p, path := newPool(t), newFile(t, t.TempDir(), "out")
	c, _ := beginBurst(t, p, nil)
	check(t, c.process.Signal(syscall.SIGSTOP))
	check(t, <-appendInBackground(p, path))
	expectContent(t, path, "output\nreport\n")
}

func TestAnAppenderEndsAfterItsBurst(t *testing.T) {
	c, release := beginBurst(t, newPool(t), nil)
	release()
	awaitEnd(t, c)
}

func TestAnAppenderEndsWithItsSupervisor(t *testing.T) {
	c, _ := beginBurst(t, newPool(t), nil)
	socket, err := c.socket.SyscallConn()
	check(t, err)
	check(t, socket.Control(func(fd uintptr) { check(t, syscall.Shutdown(int(fd), syscall.SHUT_WR)) }))
	awaitEnd(t, c)
}

func TestClosingThePoolEndsEvenAStoppedAppender(t *testing.T) {
	p := newPool(t)
	c, _ := beginBurst(t, p, nil) // which is not released, so that it cannot expire
	check(t, c.process.Signal(syscall.SIGSTOP))
	p.Close()
	awaitEnd(t, c)
}

func TestAnAppenderHasOnlyItsUsersRights(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("switching users needs root")
	}
	const ana, bo, team = 61001, 61002, 61100
	dir, err := os.MkdirTemp("", "appender-") // unlike t.TempDir, others can be let in
	check(t, err)
	defer func() { check(t, os.RemoveAll(dir)) }()
	anas, teams, roots := newFile(t, dir, "ana"), newFile(t, dir, "team"), newFile(t, dir, "root")
	check(t, errors.Join(os.Chmod(dir, 0o755), os.Chown(anas, ana, ana), os.Chown(teams, 0, team),
		os.Chmod(teams, 0o660), os.Chmod(roots, 0o660)))

	p := newPool(t)
	for user, allowed := range map[*syscall.Credential][]string{
		{Uid: ana, Gid: ana, Groups: []uint32{team}}: {anas, teams},
		{Uid: ana, Gid: ana}:                         {anas},
		{Uid: bo, Gid: bo}:                           nil,
	} {
		beginBurst(t, p, user)
		for _, path := range []string{anas, teams, roots} {
			want := ErrDeclined
			if slices.Contains(allowed, path) {
				want = nil
			}
			if err := p.Append(user, Report{Path: path, Text: "report\n"}, patience); !errors.Is(err, want) {
				t.Errorf("%v got %v for %s, want %v", user, err, path, want)
			}
		}
	}
	expectContent(t, roots, "output\n")
}
