package launch

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func (r *Run) queue() model.Hooks { return r.Settings.Execution.Queues[r.Job.Queue] }

func (r *Run) application() model.Hooks {
	return r.Settings.Execution.Applications[r.Job.More().Application]
}

// CheckWrappers returns an error unless all that the site wraps the job in is known, and can be provided.
// The master assigns no other job, but the configuration may have changed while the order was on its way.
func (r *Run) CheckWrappers() error {
	site := r.Settings.Execution
	app := r.Job.More().Application
	if _, known := site.Queues[r.Job.Queue]; !known {
		return fmt.Errorf("there is no queue %s", r.Job.Queue)
	} else if _, known := site.Applications[app]; !known && app != "" {
		return fmt.Errorf("there is no application %s", app)
	} else if key := cmp.Or(r.queue().Unsupported, r.application().Unsupported); key != "" {
		return fmt.Errorf("its %s cannot be provided", key)
	}
	return nil
}

func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// Actions returns what takes the place of the usual signals, if anything does.
func (r *Run) Actions() (suspend, resume, terminate model.Action) {
	app, queue := r.application(), r.queue()
	return cmp.Or(app.Suspend, queue.Suspend), cmp.Or(app.Resume, queue.Resume), cmp.Or(app.Terminate, queue.Terminate)
}

// sitePreExecs returns steps of the prologue. The job's own command takes the place of its application's.
func (r *Run) sitePreExecs() (steps []string) {
	lines := []string{r.queue().HostPreExec, r.application().HostPreExec}
	if !r.IsTaskHost {
		lines = append(lines, r.queue().PreExec)
	}
	if !r.IsTaskHost && r.Job.More().PreExec == "" {
		lines = append(lines, r.application().PreExec)
	}
	for _, line := range nonEmpty(lines...) {
		steps = append(steps, preExec(r.recorded(line), os.DevNull),
			"command true >"+text.ShellQuote(r.Site.hookFile(r.ID)))
	}
	return steps
}

func (r *Run) hasOwnPreExec() bool { return !r.IsTaskHost && r.Job.More().PreExec != "" }

// preExecFile holds what the job's own command prints until the job's files are open: it
// may be what makes their folder.
func (s Site) preExecFile(id model.RunID) string { return s.scriptPath(id) + ".pre" }

// preExec returns a step that, if the line fails, ends the shell with its status and its last words.
func preExec(line, output string) string {
	return fmt.Sprintf(`( eval %s ) </dev/null >>%s 2>&1 3>&- || { set -- $? "$(command -p tail -n 1 %[2]s)"; %s; `+
		`command printf 'it ended with status %%s%%.200s' "$1" "${2:+: $2}" >&3; exit "$1"; }`, text.ShellQuote(line),
		text.ShellQuote(output), mark(vetoedMark))
}

// PostExec is a command that runs after a job's.
type PostExec struct {
	line string
	// Own says that it is the user's, and so runs as a part of the job.
	Own bool
}

// OwnPostExec returns the job's own, if it has one.
func (r *Run) OwnPostExec() (_ PostExec, has bool) {
	line := r.Job.More().PostExec
	return PostExec{line: line, Own: true}, line != "" && !r.IsTaskHost
}

// SitePostExecs returns the site's, in the opposite order to sitePreExecs. Those for the host clear it
// even if the job's command has not begun.
func (r *Run) SitePostExecs(begun bool) (all []PostExec) {
	var lines []string
	if begun && !r.IsTaskHost && r.Job.More().PostExec == "" {
		lines = append(lines, r.application().PostExec)
	}
	if begun && !r.IsTaskHost {
		lines = append(lines, r.queue().PostExec)
	}
	for _, line := range nonEmpty(append(lines, r.application().HostPostExec, r.queue().HostPostExec)...) {
		all = append(all, PostExec{line: r.recorded(line)})
	}
	return all
}

// StartPostExec starts one. The job's own has the job's limits, files and cgroup, and
// runs nowhere but in its directory.
func (r *Run) StartPostExec(p PostExec, result model.Report) (*process.Child, error) {
	if result.Launch.At == 0 {
		result.Launch.At = result.Exit.At
		result.Launch.Dir, _ = r.workDir()
	}
	h := helper{env: r.environmentWith(r.resultVariables(result))}
	steps := []string{awaitRelease, r.setUmask()}
	if p.Own {
		h.cgroup = r.Cgroup
		steps = append(steps, "command cd "+text.ShellQuote(result.Launch.Dir)+" || exit")
		steps = append(steps, r.setLimits()...)
		if r.collector != nil {
			h.output = r.collector.pipe
			result.Launch.Output = "/dev/stdout"
		}
		steps = append(steps, r.locateStreams(result.Launch, r.locate), `exec >>"$1" 2>>"$2"`, "set --")
	} else {
		steps = append(steps, enterForSite(result.Launch.Dir))
	}
	h.script = strings.Join(steps, "; ") + "\n" + p.line
	child, gate, err := r.User.start(h)
	if err != nil {
		return nil, err
	}
	if p.Own {
		r.restrain(child)
	}
	release(gate)
	return child, nil
}

// enterForSite falls back to /tmp, where LSF runs all of a site's commands: they must run though the
// job has removed its directory.
func enterForSite(dir string) string {
	return "command cd " + text.ShellQuote(cmp.Or(dir, "/tmp")) + " || command cd /tmp"
}

// RunControl runs a command of JOB_CONTROLS in the job's directory, with the job's environment and more.
func (r *Run) RunControl(line, dir string, more map[string]string) error {
	h := helper{script: r.setUmask() + "; " + enterForSite(dir) + "\n" + r.recorded(line), env: r.environmentWith(more)}
	if err := r.User.run(h, r.Settings.Execution.HookTimeout); err != nil {
		return fmt.Errorf("%w, and printed %q", err, r.HookOutput())
	}
	return nil
}

// hookFile holds what the latest of the site's commands has printed, unless that has succeeded before the job.
func (s Site) hookFile(id model.RunID) string { return s.scriptPath(id) + ".hook" }

func (r *Run) hasSiteCommands() bool {
	suspend, resume, terminate := r.Actions()
	hooks := len(r.sitePreExecs()) + len(r.SitePostExecs(true))
	return hooks > 0 || suspend.Command+resume.Command+terminate.Command != ""
}

// recorded returns a site's line with its output going to the hookFile.
func (r *Run) recorded(line string) string {
	return "exec >" + text.ShellQuote(r.Site.hookFile(r.ID)) + " 2>&1; eval " + text.ShellQuote(line)
}

// HookOutput returns the end of what the site's command that has just failed has printed.
// The file is the user's, but its folder is ours, so it cannot have become a link.
func (r *Run) HookOutput() string {
	const most = 2 << 10
	file, err := os.Open(r.Site.hookFile(r.ID))
	if err != nil {
		return "" // the site has no commands
	}
	defer file.Close()
	_, _ = file.Seek(-most, io.SeekEnd)               // a shorter one is read from its start
	tail, _ := io.ReadAll(io.LimitReader(file, most)) // what came before an error is still news
	return strings.TrimSpace(string(tail))
}
