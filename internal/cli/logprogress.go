package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/text"
)

// logProgress shows how much of a log has been read, if the error output is a terminal.
type logProgress struct{ bar *progressbar.ProgressBar }

// newLogProgress takes -1 for a size that is not known.
func newLogProgress(doing string, size int64) *logProgress {
	if size == 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return &logProgress{}
	}
	return &logProgress{progressbar.NewOptions64(size,
		progressbar.OptionSetDescription(doing), progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionSetSpinnerChangeInterval(0))}
}

// Write counts bytes. It never fails, though a log that is in use may outgrow its size.
func (p *logProgress) Write(read []byte) (int, error) {
	if p.bar != nil {
		_ = p.bar.Add(len(read))
	}
	return len(read), nil
}

// end takes the bar off the screen, until there is more progress.
func (p *logProgress) end() {
	if p.bar != nil {
		_ = p.bar.Clear() // it is only for show
	}
}

func (p *logProgress) leaveOut(line acct.Line, why string) {
	p.end()
	fmt.Fprintln(os.Stderr, text.Printable(line.Place()+": "+why+"; it is left out"))
}
