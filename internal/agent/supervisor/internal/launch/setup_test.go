package launch

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// startShell returns one that is to run a command in dir.
func startShell(t *testing.T, dir, command string) *Shell {
	t.Helper()
	job := &model.Job{Command: command, SubmitDir: dir, Stdout: model.OutputFile{Path: os.DevNull}}
	run := NewRun(model.Order{Job: job, Slots: 1}, nil)
	run.Site = Site{Host: "h1", Spool: t.TempDir()}
	plan, err := run.Prepare()
	if err != nil {
		t.Fatal(err)
	}
	shell, err := run.Start(plan)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { shell.Reap() })
	return shell
}

func TestTheSetupOfAShellThatHasEndedIsKnown(t *testing.T) {
	dir := t.TempDir()
	for _, unheeded := range []time.Duration{0, time.Hour} {
		for tried, want := range map[string]string{dir: dir, dir + "/missing": ""} {
			shell := startShell(t, tried, "true")
			before := time.Now()
			pending := shell.Release(unheeded)
			<-shell.Exited()
			got := pending.Last()
			if got.Dir != want || strings.Contains(got.Complaint, "cannot enter") != (want == "") {
				t.Errorf("unheeded for %v in %s: got %+v", unheeded, tried, got)
			}
			if got.At.Before(before) || got.At.After(time.Now()) {
				t.Errorf("unheeded for %v: it began at %v, and was released at %v", unheeded, got.At, before)
			}
		}
	}
}

func expectSetup(t *testing.T, pending *PendingSetup, dir string) {
	t.Helper()
	select {
	case got := <-pending.Ready():
		if got.Dir != dir {
			t.Errorf("got %+v", got)
		}
	case <-time.After(time.Minute):
		t.Error("no setup came")
	}
}

func TestASetupComesWhileTheCommandRuns(t *testing.T) {
	dir := t.TempDir()
	expectSetup(t, startShell(t, dir, "sleep 1000").Release(time.Millisecond), dir)
}

func TestASetupThatIsHeededLateIsReadyAtOnce(t *testing.T) {
	dir := t.TempDir()
	shell := startShell(t, dir, "true")
	pending := shell.Release(time.Hour)
	<-shell.Exited()
	pending.Heed()
	if len(pending.Ready()) == 0 {
		t.Error("it is not")
	}
	pending.Heed()
	expectSetup(t, pending, dir)
}

func TestHeedingWaitsForNoShell(t *testing.T) {
	for _, first := range []string{"", "\x03\x00/wo"} {
		news, shell, err := process.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		says := shell.File()
		defer says.Close()
		_, _ = says.WriteString(first) // the setup tells
		pending := awaitSetup(news, time.Hour)
		pending.Heed()
		_, _ = says.WriteString("\x03\x00/work\x00\x00"[len(first):]) // likewise
		expectSetup(t, pending, "/work")
	}
}
