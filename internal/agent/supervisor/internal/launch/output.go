package launch

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// ownDescriptor names no file of a job's, since it has none open at first.
var ownDescriptor = regexp.MustCompile(`^/(dev/(stdout|stderr|fd/\d+)|proc/self/fd/\d+)$`)

// named returns a file that the job has named for a stream, or zero.
func (r *Run) named(file model.OutputFile) model.OutputFile {
	if r.IsTaskHost || ownDescriptor.MatchString(file.Path) {
		return model.OutputFile{}
	}
	return file
}

// openStreams returns steps of the prologue. They leave in $1 the file that keeps the output, or nothing.
func (r *Run) openStreams() []string {
	stdout, stderr := r.named(r.Job.Stdout), r.named(r.Job.Stderr)
	steps := []string{r.openInput()}
	if stdout.Path != "" {
		steps = append(steps, r.open(1, stdout, "out", stdoutFolderMark))
	}
	if stderr.Path != "" {
		steps = append(steps, r.open(2, stderr, "err", stderrFolderMark))
	}
	// It is made last, so that a launch which fails leaves none.
	if r.keepsOutput() {
		steps = append(steps, r.makeOutput())
	} else {
		steps = append(steps, "set --")
	}
	if stderr.Path == "" {
		steps = append(steps, "exec 2>&1")
	}
	return steps
}

func (r *Run) openInput() string {
	if path := r.Job.More().Input; path != "" && !r.IsTaskHost {
		return "exec <" + text.ShellQuote(r.expandFile(path))
	}
	return "exec </dev/null"
}

// open redirects a descriptor. Even a file that is overwritten is then appended
// to, since both streams, or many elements, may share it.
func (r *Run) open(fd int, file model.OutputFile, extension string, folderMark byte) string {
	path := r.expandFile(file.Path)
	step := fmt.Sprintf(`%s; [ "$1" = %s ] || %s; exec `, r.locate(path, extension), text.ShellQuote(path),
		mark(folderMark))
	if file.Overwrite {
		step += `4>"$1" 4>&- `
	}
	return step + fmt.Sprintf(`%d>>"$1"`, fd)
}

// locate sets $1 to an output file's path. A directory stands for ID.out or
// ID.err within it, and one that ends in a slash is made if need be.
func (r *Run) locate(path, extension string) string {
	step := "set -- " + text.ShellQuote(path)
	if strings.HasSuffix(path, "/") {
		step += `; [ -d "$1" ] || command -p mkdir -p -- "$1" || exit`
	}
	return step + `; [ ! -d "$1" ] || set -- "$1/` + fileName(r.ID, extension) + `"`
}

// find is locate for a reader, and makes nothing.
func (r *Run) find(path, extension string) string {
	if strings.HasSuffix(path, "/") {
		path += fileName(r.ID, extension)
	}
	return r.locate(path, extension)
}

// locateStreams sets $1 and $2 to the files that take the output and the error output of a run that has begun.
func (r *Run) locateStreams(launch model.Launch, locate func(path, extension string) string) string {
	path := func(file model.OutputFile) string { return absolute(launch.Dir, r.expandFile(file.Path)) }
	script := "set -- " + text.ShellQuote(cmp.Or(launch.Output, os.DevNull))
	if stdout := r.named(r.Job.Stdout); stdout.Path != "" {
		script = locate(path(stdout), "out")
	}
	if stderr := r.named(r.Job.Stderr); stderr.Path != "" {
		return script + "; scoria_out=$1; " + locate(path(stderr), "err") + `; set -- "$scoria_out" "$1"`
	}
	return script + `; set -- "$1" "$1"`
}

func fileName(id model.RunID, extension string) string {
	if id.Index == 0 {
		return fmt.Sprintf("%d.%s", id.Job, extension)
	}
	return fmt.Sprintf("%d.%d.%s", id.Job, id.Index, extension)
}

// Peek starts a process that shows the output to the user's bpeek, and returns
// when that ends. Once over is closed, it expects no more output.
func (r *Run) Peek(launch model.Launch, over <-chan struct{}) error {
	child, input, err := r.User.start(r.viewer("peek", launch))
	if err != nil {
		return err
	}
	select {
	case <-over:
	case <-child.Exited():
	}
	input.Close()
	<-child.Exited()
	child.Reap()
	return nil
}

// Tail runs a process that shows the end of a run's output to its user.
func Tail(id model.RunID, files model.OutputFiles, user User, site Site) error {
	const timeout = 15 * time.Second
	job := &model.Job{Stdout: model.OutputFile{Path: files.Stdout}, Stderr: model.OutputFile{Path: files.Stderr}}
	r := &Run{ID: id, Order: model.Order{Job: job}, Site: site, User: user}
	return user.run(r.viewer("tail", model.Launch{Dir: files.Dir, Output: files.Kept}), timeout)
}

// viewer runs one of the thin binary's helpers on the run's two files.
func (r *Run) viewer(name string, launch model.Launch) helper {
	return helper{
		script: r.locateStreams(launch, r.find) + "; exec " + r.thin(name+` "$1" "$2"`),
		env:    []string{api.DirVariable + "=" + r.Site.StateDir, api.RunVariable + "=" + r.ID.String(), plainPath},
	}
}
