package launch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

// workDir returns where the job is to run, and whether that has patterns, and so is made.
func (r *Run) workDir() (dir string, isMade bool) {
	pattern := cmp.Or(r.Job.WorkDir, r.application().WorkDir, r.Settings.Execution.WorkDir)
	if pattern == "" {
		return r.Job.SubmitDir, false
	}
	return r.expandDir(pattern)
}

// outputDir returns that of -outdir, or "".
func (r *Run) outputDir() (dir string) {
	if pattern := r.Job.More().OutputDir; pattern != "" {
		dir, _ = r.expandDir(pattern)
	}
	return dir
}

// expandDir returns an absolute path.
func (r *Run) expandDir(pattern string) (dir string, hasPatterns bool) {
	job := r.Job
	id, index := fmt.Sprint(r.ID.Job), fmt.Sprint(r.ID.Index)
	dir = strings.NewReplacer(
		"%JG", strings.TrimPrefix(job.More().JobGroup, "/"), "%J", id, "%EJ", id, "%I", index, "%EI", index,
		"%P", job.Project, "%U", string(job.User), "%G", string(job.Group), "%H", string(r.parts()[0].Host),
	).Replace(pattern)
	hasPatterns = dir != pattern
	// By the pattern, since one that begins with an empty group must not become a path from the root.
	if !filepath.IsAbs(pattern) {
		dir = job.SubmitDir + "/" + dir
	}
	return dir, hasPatterns
}

// expandFile knows only the two patterns that LSF has for files.
func (r *Run) expandFile(pattern string) string {
	if !strings.Contains(pattern, "%") {
		return pattern
	}
	path := strings.ReplaceAll(pattern, "%J", fmt.Sprint(r.ID.Job))
	return strings.ReplaceAll(path, "%I", fmt.Sprint(r.ID.Index))
}

// absolute does not clean the path: ".." after a link is the kernel's to resolve.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// fallsBackToTmp reports whether the job, or else the site, has asked for LSF's way.
func (r *Run) fallsBackToTmp() bool {
	if own := r.Submitted(api.NeedsDirVariable); own != "" {
		return strings.EqualFold(own, "N")
	}
	return r.Settings.Execution.FallBackToTmp
}

// enterDirectory returns a step of the prologue.
func (r *Run) enterDirectory() string {
	if r.IsTaskHost {
		return "command cd /" // each task says where it is to run
	}
	dir, isMade := r.workDir()
	enter := "command cd " + text.ShellQuote(dir) + " 2>/dev/null"
	if isMade {
		enter = "command -p mkdir -p " + text.ShellQuote(dir) + " 2>/dev/null && " + enter
	}
	if r.fallsBackToTmp() {
		return enter + " || command cd /tmp || exit"
	}
	complaint := fmt.Sprintf("host %s cannot enter the directory %s; name one that it has with -cwd", r.Site.Host, dir)
	if isMade {
		complaint = fmt.Sprintf("host %s cannot make the directory %s; name another with -cwd", r.Site.Host, dir)
	}
	// A user may have removed one directory. With the home out of reach too, a file server is more likely missing.
	return fmt.Sprintf("%s || { { command cd %s || command cd %s; } 2>/dev/null || %s; command printf %%s %s "+
		">&3; exit 1; }",
		enter, text.ShellQuote(r.Job.SubmitDir), text.ShellQuote(cmp.Or(r.User.Home, "/")), mark(strandedMark),
		text.ShellQuote(oneLine(complaint)))
}

// makeOutputDir returns steps of the prologue. As in LSF, a new directory is its user's alone.
func (r *Run) makeOutputDir() []string {
	dir := r.outputDir()
	if dir == "" || r.IsTaskHost {
		return nil
	}
	complaint := fmt.Sprintf("host %s cannot make the directory %s; name another with -outdir", r.Site.Host, dir)
	return []string{fmt.Sprintf("command -p mkdir -p -m 700 %s 2>/dev/null || { command printf %%s %s >&3; exit 1; }",
		text.ShellQuote(dir), text.ShellQuote(oneLine(complaint)))}
}
