package e2e_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// screen keeps all that a terminal has shown.
type screen struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func TestAShellInATerminalOnAnotherHost(t *testing.T) {
	s := newSite(t)
	s.start("master", "", "master")
	s.output("scoria token agent h1 >h1.token")
	s.start("h1", "", "agent --dir h1 --master 127.0.0.1:$(cat state/master/listen) --token-file h1.token")

	var terminal *os.File
	var shown *screen
	open := func() (wait func() int) {
		cmd := s.command(context.Background(), "", "PS1='ready> ' exec bsub -Is sh -i")
		terminal = must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 30, Cols: 100}))
		shown = new(screen)
		terminal = reopen(terminal)
		go func(to *screen, from *os.File) { _, _ = io.Copy(to, from) }(shown, terminal) // it ends with the terminal
		return func() int {
			_ = cmd.Wait() // the state tells
			return cmd.ProcessState.ExitCode()
		}
	}
	typeIn := func(keys, expected string) {
		t.Helper()
		from := len(shown.String())
		must(terminal.WriteString(keys))
		if !eventually(func() bool {
			return strings.Contains(shown.String()[from:], expected) ||
				keys == "" && strings.Contains(shown.String(), expected)
		}) {
			t.Fatalf("after %q there is no %q in:\n%s", keys, expected, shown)
		}
	}

	wait := open()
	typeIn("", "ready> ")
	typeIn("echo $SCORIA_HOSX\x7fT $(stty size)\r", "h1 30 100")
	must(0, resize(terminal, 40, 120))
	typeIn("until [ \"$(stty size)\" = '40 120' ]; do sleep 0.02; done; echo re''sized\r", "resized")
	typeIn("gate never\r", "never")
	s.await("", "procs RSD never")
	s.crash("master")
	s.start("master", "", "master")
	typeIn("\x03", "ready> ")
	typeIn("echo status $?; exit 7\r", "status 130")
	if status := wait(); status != 7 {
		t.Errorf("bsub ended with %d", status)
	}
	must(0, terminal.Close())

	wait = open()
	typeIn("", "ready> ")
	typeIn("nohup gate orphan >/dev/null 2>&1 &\r", "ready> ")
	s.await("", "procs RSD orphan")
	must(0, terminal.Close())
	wait()
	s.await("", "is EXIT 2 && procs X orphan")
}

// A job that outlived the hang-up would last for the hour between the signals of its kill.
func TestAHangUpEndsAJobAtOnce(t *testing.T) {
	if !conditions["bash"]() {
		t.Skip("it is bash that ignores SIGINT and SIGTERM")
	}
	s := newSite(t)
	s.output(`mkdir conf; printf 'Begin Parameters\nJOB_TERMINATE_INTERVAL = 1h\nEnd Parameters\n' >conf/lsb.params`)
	s.start("up", "", "up --slots 1 --conf conf")
	for i, job := range []string{"-Is bash --norc", "-I sh"} {
		cmd := s.command(context.Background(), "", "exec bsub "+job)
		terminal := reopen(must(pty.Start(cmd)))
		go func() { _, _ = io.Copy(io.Discard, terminal) }() // it ends with the terminal
		name := fmt.Sprint("busy", i)
		must(terminal.WriteString("gate " + name + "\n"))
		s.await("", "procs RSD "+name)
		must(0, terminal.Close())
		hungUp := time.Now()
		_ = cmd.Wait() // it was hung up
		s.await("", fmt.Sprintf("is EXIT %d && procs X %s", i+1, name))
		if took := time.Since(hungUp); took > 25*time.Second {
			t.Errorf("bsub %s lasted %v, as if it had waited for bsub to come back", job, took)
		}
	}
}

// reopen returns a file that can be closed while it is being read, as pty's cannot.
func reopen(file *os.File) *os.File {
	defer file.Close()
	fd := must(unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0))
	must(0, unix.SetNonblock(fd, true))
	return os.NewFile(uintptr(fd), file.Name())
}

func resize(terminal *os.File, rows, columns uint16) error {
	return must(terminal.SyscallConn()).Control(func(fd uintptr) {
		must(0, unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns}))
	})
}
