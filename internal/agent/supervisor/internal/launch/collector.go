package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// The output of a job that names no file goes through a pipe to a collector, a shell of the user's outside the job.
// That writes it to a file in ~/.lsbatch, as LSF does, which moves to the job's directory when the job has ended.
// So the job finds nothing of ours there, and a "> /dev/stderr" cuts nothing off.
// And since the collector is a process of its own, the job has no broken pipe if the supervisor dies.

// collector is a run's, while it has one.
type collector struct {
	*process.Child
	// pipe is kept open for the job's own post-execution command.
	pipe *os.File
}

// keepsOutput reports whether the run's output has no place but the one that it is given here.
func (r *Run) keepsOutput() bool {
	return !r.IsTaskHost && r.named(r.Job.Stdout).Path == "" && r.Job.More().Interaction == model.Unattached
}

// hostFolder is the last place for a user's output. Nothing is ever cleared from it.
func (r *Run) hostFolder() string {
	return filepath.Join(r.Site.Spool, fmt.Sprint("output-", r.User.uid()))
}

// collectingPlaces returns the folders in which output may be collected, the best first, as words of a shell.
func (r *Run) collectingPlaces() string {
	return text.ShellQuote(filepath.Join(cmp.Or(r.User.Home, os.DevNull), ".lsbatch"), r.hostFolder())
}

// makeOutput returns a step of the prologue. It makes a new file in the first place that has room for a byte,
// tells that to the collector, and leaves it in $1.
func (r *Run) makeOutput() string {
	file := `"$1/` + fileName(r.ID, "out") + `.pid$$"`
	return `set -- ` + r.collectingPlaces() +
		`; until { { [ -d "$1" ] || command -p mkdir -m 700 -- "$1" || [ -d "$1" ]; }` +
		` && [ ! -e ` + file + ` ] && { command echo >` + file + ` || { command -p rm -f -- ` + file + `; false; }; }` +
		` && command true >` + file + `; } 2>/dev/null; do shift; [ $# -gt 0 ] || ` +
		`{ command echo 'there is no place for its output; name one with -o' >&3; exit 1; }; done` +
		`; set -- ` + file + `; command printf '%s\n' "$1"`
}

// collectScript reads the file's path, which may have several lines, and then the output. If the file can take no
// more, or has been removed, what it has goes to the host's folder, and the rest after it.
const (
	collectScript = `
		trap '' HUP INT TERM
		while IFS= read -r line || exit 3; do
			file=$file$line
			case $line in */"$name".pid*) break; esac
			file="$file
"
		done
		spare=$1/${file##*/}
		move() { [ "$file" != "$spare" ] && cat <&4 >"$spare" && rm -f -- "$file" && file=$spare; }
		command exec 4<"$file"
		cat >>"$file" || { status=1; move && cat >>"$file" || cat >/dev/null; }
		[ -e "$file" ] || move || status=1
		[ -s "$file" ] || { rm -f -- "$file"; exit "${status-3}"; }
		exit "${status-0}"`
	// collectedNothing is its exit code if there was no output, and so is no file.
	collectedNothing = 3
)

func (r *Run) startCollector() error {
	if err := os.Mkdir(r.hostFolder(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	given := fmt.Sprintf("%s; name=%s; set -- %s", r.setUmask(), fileName(r.ID, "out"), text.ShellQuote(r.hostFolder()))
	child, input, err := r.User.start(helper{script: given + collectScript, env: []string{plainPath}})
	if err != nil {
		return err
	}
	pipe := input.File()
	r.collector = &collector{child, pipe}
	if c := r.User.Credential; c != nil {
		// Only a pipe's owner can open it again, as /dev/stdout.
		return errors.Join(pipe.Chown(int(c.Uid), int(c.Gid)), os.Lchown(r.hostFolder(), int(c.Uid), int(c.Gid)))
	}
	return nil
}

// collected returns the pipe to the collector, or nil.
func (r *Run) collected() *os.File {
	if r.collector == nil {
		return nil
	}
	return r.collector.pipe
}

// Collector returns the process that writes the output to its file, or zero.
func (r *Run) Collector() process.Identity {
	if r.collector == nil {
		return process.Identity{}
	}
	return r.collector.Leader
}

// CollectionTimeout is how long a collector gets after its job. Only a process that has escaped the job, or a slow
// file server, holds it up.
const CollectionTimeout = reportTimeout

// EndCollection is called once the run's processes have ended. It returns when their output is in its file, and
// reports whether there may be one.
func (r *Run) EndCollection() (hasFile bool, err error) {
	c := r.collector
	if c == nil {
		return false, nil
	}
	r.collector = nil
	_ = c.pipe.Close() // nothing was written
	select {
	case <-c.Exited():
	case <-time.After(CollectionTimeout):
		go c.Reap() // it may hang on a file server
		return true, fmt.Errorf("its output was still being written after %v", CollectionTimeout)
	}
	switch code, _ := c.Reap(); code {
	case 0:
		return true, nil
	case collectedNothing:
		return false, nil
	}
	return true, errors.New("a disk had no room for its output, of which some is missing")
}

// findOutput begins a script. It sets $file to where the collector has left the output, or else ends the script.
func (r *Run) findOutput(launch model.Launch) string {
	spare := filepath.Join(r.hostFolder(), filepath.Base(launch.Output))
	return fmt.Sprintf(`file=%s; [ -e "$file" ] || file=%s; [ -e "$file" ] || exit 0; `, text.ShellQuote(launch.Output),
		text.ShellQuote(spare))
}

// keepScript tries each folder in turn. It replaces no file: a number follows a name that is taken.
// A folder that gives its files its group gets a copy, not a link.
const keepScript = `
	[ -s "$file" ] || exec rm -f -- "$file"
	cat >>"$file"
	umask 077
	copy() {
		(set -C; : >"$path") || return
		cat -- "$file" >>"$path" || { rm -f -- "$path"; return 1; }
		chmod --reference="$file" -- "$path"
		true
	}
	for dir in "$@" "${file%/*}"; do
		path=${dir%/}/$name n=0
		while [ -e "$path" ] || [ -h "$path" ]; do path=${dir%/}/$name.$((n += 1)); done
		if ! [ -g "$dir" ] && ln -- "$file" "$path" || copy; then rm -f -- "$file"; file=$path; break; fi
	done
	printf %s "$file"`

// KeepOutput adds an appendix to the collected output, and names it ID.out in the run's directory, or else in the
// user's home, or else where it is. Even with an error it returns where the output is, or "" if there is none.
// Of the run it needs only the ID, the Site and the User.
func (r *Run) KeepOutput(launch model.Launch, appendix string) (string, error) {
	const copyTimeout = 10 * time.Minute
	folders := text.ShellQuote(launch.Dir, cmp.Or(r.User.Home, os.DevNull))
	given := fmt.Sprintf("name=%s; set -- %s", fileName(r.ID, "out"), folders)
	kept, err := r.User.ask(r.findOutput(launch)+given+keepScript, appendix, copyTimeout)
	if err != nil {
		return launch.Output, fmt.Errorf("its output could not be given its name (%w)", err)
	}
	return kept, nil
}
