package launch

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// oneCommand matches a line that runs nothing but the program that it names first.
var oneCommand = regexp.MustCompile("^([\\w/.+-]+)(?:[ \t](?:>&|[^;&|(`\n])*)?$")

// unexecutableScript succeeds if the program $1, with the argument $2, cannot be executed. It follows env, and
// "#!" lines as deep as the kernel does.
const unexecutableScript = `
	for _ in 1 2 3 4 5; do
		file=$(command -v -- "$1") || exit 0
		case $file in */*) ;; *) exit 1; esac
		[ -f "$file" ] && [ -x "$file" ] || exit 0
		case $file in */env)
			case $2 in ''|-*|*=*) exit 1; esac
			set -- "$2" ''
			continue
		esac
		line=$(command -p head -c 256 -- "$file" | command -p sed -n '1s/^#![[:blank:]]*//p')
		[ -n "$line" ] || exit 1
		read -r program argument <<-END
			$line
		END
		set -- "$program" "$argument"
	done
	exit 1`

// Unexecuted returns the program that the shell of a run that has ended could not execute, or "". The shell's
// statuses for that may also come from a program that has run, so this looks at the files.
func (r *Run) Unexecuted(result model.Report) string {
	const cannotExecute, notFound = 126, 127
	const soon = 10 * time.Second // any later, the files may have gone while it ran
	exit := result.Exit
	refused := exit.Reason == model.EndedByItself && (exit.Code == cannotExecute || exit.Code == notFound)
	if !refused || exit.At.Sub(result.Launch.At) > soon {
		return ""
	}
	// Within a wrapper there may be other files, and another PATH.
	if r.IsTaskHost || r.container() != nil ||
		cmp.Or(r.application().Starter, r.queue().Starter, r.Job.More().LoginShell) != "" {
		return ""
	}
	var words []string
	if r.Script != nil {
		words = r.interpreter()
	} else if match := oneCommand.FindStringSubmatch(r.Job.Command); match != nil {
		words = match[1:]
	} else {
		return ""
	}
	given := "command cd " + text.ShellQuote(result.Launch.Dir) + " || exit; set -- " + text.ShellQuote(words...)
	h := helper{script: given + unexecutableScript, env: r.environment()}
	if r.User.run(h, reportTimeout) != nil {
		return ""
	}
	return strings.Join(words, " ")
}
