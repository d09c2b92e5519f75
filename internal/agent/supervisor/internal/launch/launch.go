// Package launch turns a run into a process of its user's.
//
// Everything that names a user's path happens in a process that is already that
// user: entering the working directory, opening the output files, and appending
// the job report. The supervisor opens none of them, so it can be neither led
// into another's file nor held up by a hung one.
package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/appender"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/pinning"
	"github.com/scoria-sched/scoria/internal/sys/cgroup"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Site is what jobs are told of the host that they run on.
type Site struct {
	Host model.HostName
	// StateDir, EnvDir and BinDir are $SCORIA_DIR, $LSF_ENVDIR and $LSF_BINDIR.
	StateDir, EnvDir, BinDir string
	// Spool is where scripts are kept while they run.
	Spool string
}

// Run is all that is needed to launch one.
type Run struct {
	ID model.RunID
	// Order is the one that starts it.
	model.Order
	Script, Env []byte
	Settings    model.Settings
	Site        Site
	User        User
	Cgroup      cgroup.Group
	// CPUs are those that it begins on, or nil for all.
	CPUs pinning.CPUs
	// SeesOnlyOwnGPUs says that its cgroup hides the others, so that the driver numbers its own from zero.
	SeesOnlyOwnGPUs bool
	// Suspended is how long it has stood still. It is set once its command has ended.
	Suspended time.Duration
	// Appenders are its host's.
	Appenders *appender.Pool

	collector *collector
	// spooled says that spool has been called.
	spooled bool
}

// NewRun returns the run that an order starts. A task host's run has its job's limits and
// environment, and none of its files.
func NewRun(order model.Order, blobs map[model.Digest][]byte) *Run {
	r := &Run{ID: order.Run, Order: order, Env: blobs[order.Job.Env]}
	if !r.IsTaskHost {
		r.Script = blobs[order.Job.Script]
	}
	return r
}

// Spooled returns the files that a run may have of its own.
func (s Site) Spooled(id model.RunID) [5]string {
	return [...]string{
		s.scriptPath(id), s.preExecFile(id), s.hookFile(id), s.ownHostFile(id), s.ownHostFile(id) + slotsFileEnding,
	}
}

// HasSpooled reports whether any of those may have been made.
func (r *Run) HasSpooled() bool { return r.spooled || len(r.Parts) > 1 }

// scriptPath returns where a run's script is kept, if it has one.
func (s Site) scriptPath(id model.RunID) string { return filepath.Join(s.Spool, id.String()) }

// spool makes a file that is the user's alone.
func (r *Run) spool(path string, content []byte) error {
	r.spooled = true
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if c := r.User.Credential; c != nil {
		err = errors.Join(err, file.Chown(int(c.Uid), int(c.Gid)))
	}
	return errors.Join(err, file.Close())
}

// makeFiles makes those that the run needs on this host.
func (r *Run) makeFiles() error {
	if r.Script != nil {
		if err := r.spool(r.Site.scriptPath(r.ID), r.Script); err != nil {
			return fmt.Errorf("storing the script: %w", err)
		}
	}
	if r.hasOwnPreExec() {
		if err := r.spool(r.Site.preExecFile(r.ID), nil); err != nil {
			return fmt.Errorf("making a place for the output of -E: %w", err)
		}
	}
	if r.hasSiteCommands() {
		if err := r.spool(r.Site.hookFile(r.ID), nil); err != nil {
			return fmt.Errorf("making a place for the output of the site's commands: %w", err)
		}
	}
	if r.keepsOutput() {
		if err := r.startCollector(); err != nil {
			return fmt.Errorf("making a place for the output: %w", err)
		}
	}
	if err := r.spoolHostFiles(); err != nil {
		return fmt.Errorf("storing the list of hosts: %w", err)
	}
	return nil
}

// awaitRelease begins a script, which then waits for a line on its input.
const awaitRelease = "command read -r _ || exit"

// The marks that a prologue may write to descriptor 3, as in a Setup.
const (
	strandedMark     = 1
	vetoedMark       = 2
	stdoutFolderMark = 3
	stderrFolderMark = 4
)

func mark(m byte) string { return fmt.Sprintf(`command printf '\%03o' >&3`, m) }

// prologue is one line of shell. Until it has opened the job's files, its errors go to descriptor 3. Then it writes
// there its directory and the file that keeps its output, between NULs. "command" passes over the user's functions.
func (r *Run) prologue() string {
	steps := []string{awaitRelease, r.setUmask(), r.enterDirectory(), `export LS_JOBPID=$$ LS_EXECCWD="$PWD"`}
	steps = slices.Concat(steps, r.makeOutputDir(), r.sitePreExecs(), r.setLimits())
	if r.hasOwnPreExec() {
		steps = append(steps, preExec(r.Job.More().PreExec, r.Site.preExecFile(r.ID)))
	}
	steps = append(steps, r.openStreams()...)
	steps = append(steps, `command printf '\000%s\000%s\000' "$PWD" "${1-}" >&3`, "exec 3>&-", "set --")
	if r.hasOwnPreExec() {
		steps = append(steps, "command -p cat "+text.ShellQuote(r.Site.preExecFile(r.ID)))
	}
	return strings.Join(steps, "; ")
}

func (r *Run) setUmask() string { return fmt.Sprintf("command umask %04o", r.Job.Umask) }
