package launch

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Setup is how the shell's preparations went.
type Setup struct {
	// At is when they ended, or earlier by at most the time that they went unheeded.
	At time.Time
	// Dir is where the job runs. It is empty if the job's command never began.
	Dir string
	// These are as in a model.Launch.
	Output                         string
	StdoutIsFolder, StderrIsFolder bool
	// Complaint is what the shell said meanwhile.
	Complaint string
	// Stranded says that the directory of the submission cannot be entered.
	Stranded bool
	// Vetoed says that a pre-execution command has failed.
	Vetoed bool
}

// PresumedLaunch returns what a shell that is released now will most likely tell. It is zero if a pre-execution command
// comes first, which may take long or fail.
func (r *Run) PresumedLaunch(shell *Shell) model.Launch {
	if r.hasOwnPreExec() || len(r.sitePreExecs()) > 0 {
		return model.Launch{}
	}
	dir, _ := r.workDir()
	return model.Launch{At: model.TimeOf(time.Now()), PID: int32(shell.Leader.PID), Home: r.User.Home, Dir: dir}
}

// PendingSetup is that of a shell that has been released. It is not safe for concurrent use.
type PendingSetup struct {
	news     process.PipeEnd
	released time.Time
	unheeded time.Duration
	// Whoever stops the timer reads the news.
	timer *time.Timer
	setup chan Setup
}

func awaitSetup(news process.PipeEnd, unheeded time.Duration) *PendingSetup {
	p := &PendingSetup{news: news, released: time.Now(), unheeded: unheeded, setup: make(chan Setup, 1)}
	p.timer = time.AfterFunc(unheeded, func() { p.read(nil, news.Polled()) })
	return p
}

// Ready has the Setup once it is heeded, and the command is about to begin or the shell has ended.
func (p *PendingSetup) Ready() <-chan Setup { return p.setup }

// Heed does not wait. If the Setup was unheeded and the command has begun, it is Ready when Heed returns.
func (p *PendingSetup) Heed() {
	if !p.timer.Stop() {
		return
	}
	const nuls = 3
	said := p.news.Waiting()
	if bytes.Count(said, []byte{0}) >= nuls {
		p.read(said, p.news.File())
	} else {
		go p.read(said, p.news.Polled())
	}
}

// Last is for a shell that has ended, and whose Setup has not been received.
func (p *PendingSetup) Last() Setup {
	if p.timer.Stop() {
		p.read(nil, p.news.File())
	}
	return <-p.setup
}

func (p *PendingSetup) read(said []byte, rest *os.File) {
	defer rest.Close()
	const usual, most = 512, 64 << 10
	news := io.MultiReader(bytes.NewReader(said), io.LimitReader(rest, most))
	setup := parseSetup(bufio.NewReaderSize(news, usual))
	setup.At = time.Now().Add(-p.unheeded)
	if setup.At.Before(p.released) {
		setup.At = p.released
	}
	p.setup <- setup
}

func parseSetup(said *bufio.Reader) (s Setup) {
	complaint, _ := said.ReadString(0) // what came before an error is still news
	dir, _ := said.ReadString(0)
	if output, err := said.ReadString(0); err == nil {
		s.Dir, s.Output = strings.TrimSuffix(dir, "\x00"), strings.TrimSuffix(output, "\x00")
	}
	complaint, s.StdoutIsFolder = cutMark(complaint, stdoutFolderMark)
	complaint, s.StderrIsFolder = cutMark(complaint, stderrFolderMark)
	complaint, s.Stranded = strings.CutPrefix(complaint, string(rune(strandedMark)))
	if _, words, vetoed := strings.Cut(complaint, string(rune(vetoedMark))); vetoed {
		complaint = words
		s.Vetoed = true
	}
	s.Complaint = tidy(complaint)
	return s
}

func cutMark(said string, mark rune) (rest string, found bool) {
	before, after, found := strings.Cut(said, string(mark))
	return before + after, found
}

// tidy drops the "sh: 1: " that a shell puts before its message.
func tidy(complaint string) string {
	lines := strings.Split(strings.TrimSpace(complaint), "\n")
	last := strings.TrimPrefix(lines[len(lines)-1], "sh: ")
	return strings.TrimPrefix(strings.TrimPrefix(last, "line "), "1: ")
}
