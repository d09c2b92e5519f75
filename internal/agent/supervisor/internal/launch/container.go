package launch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// container returns nil for none.
func (r *Run) container() *model.Container {
	return cmp.Or(r.application().Container, r.queue().Container)
}

// contain puts a shell line within the run's container, if it has one. Apptainer has no daemon, so what it starts is
// the user's, in the job's session and cgroup.
func (r *Run) contain(line string) string {
	c := r.container()
	if c == nil {
		return line
	}
	words := []string{"exec", c.Program, "exec", `--pwd "$PWD" "$@"`}
	// With these the job finds its script and its hosts, and the commands their daemon.
	dirs := nonEmpty(r.Site.StateDir, r.Site.Spool, r.Site.EnvDir, r.Site.BinDir)
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		words = append(words, "--bind", text.ShellQuote(dir))
	}
	if len(r.GPUs()) > 0 {
		words = append(words, "--nv")
	}
	words = append(words, c.Options, `"`+c.Image+`"`, text.ShellQuote(SystemShell, "-c", line))
	return strings.Join([]string{bindDirectory, appendToPath, strings.Join(words, " ")}, "; ")
}

const (
	// bindDirectory leaves a name that --bind would split to Apptainer, which binds the directory unless told not to.
	bindDirectory = `case $PWD in *[:,]*) set -- ;; *) set -- --bind "$PWD" ;; esac`
	appendToPath  = `export APPTAINERENV_APPEND_PATH="${APPTAINERENV_APPEND_PATH:+$APPTAINERENV_APPEND_PATH:}$LSF_BINDIR"`
)
