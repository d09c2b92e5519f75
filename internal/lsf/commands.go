package lsf

import (
	"bufio"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text/manual"
)

type command struct {
	run            func(*invocation) error
	summary, usage string
	// examples has a line for each.
	examples string
}

const jobIDs = `[0 | ID | "ID[INDICES]" ...]`

var commands = map[string]command{
	"bacct": {bacct, "sum up finished jobs",
		`bacct [options] [ID | "ID[INDICES]" ...]`, "bacct -u all -C .-7,\nbacct -b -P chip\nbacct -l 42"},
	"badmin": {badmin, "administer the configuration, queues and hosts",
		"badmin COMMAND [options] [NAME ...]", "badmin reconfig\nbadmin hclose -C 'bad disk' node7"},
	"bapp": {bapp, "show application profiles",
		"bapp [options] [PROFILE ...]", "bapp -l vcs"},
	"bbot": {bbot, "move a waiting job behind its owner's others",
		`bbot [options] (ID | "ID[INDICES]") [POSITION]`, "bbot 42"},
	"bgadd": {bgadd, "make a job group, perhaps with a limit",
		"bgadd [options] JOB_GROUP", "bgadd -L 20 /regress/nightly"},
	"bgdel": {bgdel, "delete job groups",
		"bgdel [options] JOB_GROUP\n       bgdel [-u USER] 0", "bgdel /regress\nbgdel 0"},
	"bgmod": {bgmod, "change a job group's limit",
		"bgmod (-L JOBS | -Ln) JOB_GROUP", "bgmod -L 50 /regress/nightly"},
	"bhist": {bhist, "show what has happened to jobs",
		`bhist [options] [ID | "ID[INDICES]" ...]`, "bhist -a\nbhist -l 42"},
	"bhosts": {bhosts, "show hosts and their slots",
		"bhosts [options] [HOST ...]", "bhosts -l node7\nbhosts -s"},
	"bjgroup": {bjgroup, "show job groups, their jobs and their limits",
		"bjgroup [options] [JOB_GROUP ...]", "bjgroup -s /regress"},
	"bjobs": {bjobs, "list jobs, and say why they wait",
		`bjobs [options] [ID | "ID[INDICES]" ...]`, "bjobs -p\nbjobs -a -json -o 'jobid stat exit_code'"},
	"bkill": {bkill, "end jobs, or send them a signal",
		"bkill [options] " + jobIDs, "bkill 42 '43[1-5]'\nbkill -q short 0"},
	"blaunch": {blaunch, "run tasks on the hosts of a parallel job",
		`blaunch [options] [HOST | -z "HOST ..." | -u FILE] COMMAND [ARGUMENT ...]`, "bsub -n 8 blaunch hostname"},
	"blimits": {blimits, "show limits, and how much of each is in use",
		"blimits [options]", "blimits -u ana"},
	"bmgroup": {bmgroup, "show groups of hosts",
		"bmgroup [options] [GROUP ...]", "bmgroup -r rack2"},
	"bmod": {bmod, "change the options of jobs",
		"bmod [options] (ID | \"ID[INDICES]\") ...\n" +
			"       An option with n after it, such as -Wn, goes back to its default.",
		"bmod -W 4:00 42\nbmod -wn -J %10 43"},
	"bpost": {bpost, "leave a message on an unfinished job",
		`bpost [options] (ID | "ID[INDEX]")`, `bpost -d 'step 3 of 7' "$LSB_JOBID"`},
	"bread": {bread, "show a message that was left on a job",
		`bread [options] (ID | "ID[INDEX]")`, "bread 42"},
	"brun": {brun, "start a waiting job at once, past its turn and all limits",
		`brun -m "HOST ..." (ID | "ID[INDEX]")`, "brun -m node7 42"},
	"bparams": {bparams, "show the settings of lsb.params",
		"bparams [options]", "bparams -a"},
	"bpeek": {bpeek, "show a running job's output",
		`bpeek [options] [ID | "ID[INDEX]"]`, "bpeek -f 42"},
	"bqueues": {bqueues, "show queues and their shares",
		"bqueues [options] [QUEUE ...]", "bqueues -l normal"},
	"brsvadd": {brsvadd, "reserve slots in advance",
		`brsvadd (-s | -n SLOTS -u "USER ...") [-m "HOST ..."] [options]`,
		"brsvadd -n 8 -u ana -b 14:00 -e 16:00\nbrsvadd -n 8 -u ana -t 20:00-6:00\nbrsvadd -s -m node7"},
	"brsvdel": {brsvdel, "delete reservations",
		"brsvdel RESERVATION ...", "brsvdel 'ana#0'"},
	"brsvs": {brsvs, "show reservations",
		"brsvs [options] [RESERVATION ...]", "brsvs -l"},
	"bresources": {bresources, "show limits as they are configured, or guaranteed resource pools",
		"bresources [options]\n       bresources -g [-l] [-q QUEUE] [-m] [POOL ...]",
		"bresources -g\nbresources -g -l -m tapeout"},
	"bsla": {bsla, "show service classes and their guarantees",
		"bsla [options] [CLASS ...]", "bsla chip"},
	"bresume": {bresume, "let held or suspended jobs go on",
		"bresume [options] " + jobIDs, "bresume 42"},
	"bstop": {bstop, "hold or suspend jobs",
		"bstop [options] " + jobIDs, "bstop -J 'sim*'"},
	"bsub": {bsub, "submit a job",
		"bsub [options] COMMAND [ARGUMENT ...]\n       bsub [options] < SCRIPT",
		"bsub -o out.%J -R 'rusage[mem=4GB]' make check\nbsub -J 'sim[1-100]%10' -o out.%I ./sim\nbsub -Is bash"},
	"bswitch": {bswitch, "move jobs to another queue",
		"bswitch [options] QUEUE " + jobIDs, "bswitch long 42\nbswitch -q short long 0"},
	"btop": {btop, "move a waiting job ahead of its owner's others",
		`btop [options] (ID | "ID[INDICES]") [POSITION]`, "btop 42"},
	"bugroup": {bugroup, "show groups of users",
		"bugroup [options] [GROUP ...]", "bugroup -l design"},
	"busers": {busers, "show users and their slots",
		"busers [options] [USER | GROUP | all ...]", "busers all"},
	"bwait": {bwait, "wait until a condition on jobs is met",
		`bwait -w "CONDITION" [-t MINUTES]`, "bwait -w 'ended(42)'"},
	"brequeue": {brequeue, "have running or finished jobs wait again, under their ids",
		"brequeue [options] " + jobIDs, "brequeue 42\nbrequeue -e -H '43[1-100]'"},
	"lsadmin": {lsadmin, "show the settings of lsf.conf",
		"lsadmin showconf lim", "lsadmin showconf lim"},
	"lsclusters": {lsclusters, "show the cluster in a line",
		"lsclusters [options] [CLUSTER]", "lsclusters"},
	"lsgrun": {lsgrun, "run a command on each of several hosts, as interactive jobs",
		`lsgrun (-m "HOST ..." | -f FILE | -n HOSTS | -R "REQUIREMENT") [options] COMMAND [ARGUMENT ...]`,
		"lsgrun -p -m rack2 uptime"},
	"lshosts": {lshosts, "show what hosts have",
		"lshosts [options] [HOST ...]", "lshosts -w"},
	"lsid": {lsid, "name the cluster and its master",
		"lsid [options]", "lsid"},
	"lsinfo": {lsinfo, "list the resources that jobs may ask for",
		"lsinfo [options] [RESOURCE ...]", "lsinfo -r mem"},
	"lsload": {lsload, "show how busy hosts are",
		"lsload [options] [HOST ...]", "lsload -l\nlsload -R 'mem>8GB' -n 3 -I r1m:mem"},
	"lsrun": {lsrun, "run a command on another host, as an interactive job",
		"lsrun [options] COMMAND [ARGUMENT ...]", "lsrun -R 'mem>8GB' make"},
}

// helpers are what a host runs for a job. They have no links.
var helpers = map[string]command{"attend": {run: attend}, "peek": {run: servePeek}, "tail": {run: serveTail}}

// Commands returns the names of the commands.
func Commands() []string { return slices.Sorted(maps.Keys(commands)) }

// Describe returns what each command takes.
func Describe() (all []manual.Command) {
	for _, name := range Commands() {
		cmd := commands[name]
		described := manual.Command{
			Name: name, Summary: cmd.summary, Options: optionsOf(listed, name),
			Examples: strings.Split(cmd.examples, "\n"),
		}
		for form := range strings.Lines(cmd.usage) {
			described.Usage = append(described.Usage, strings.TrimSpace(form))
		}
		if name == "badmin" {
			for _, below := range adminCommands {
				described.Subcommands = append(described.Subcommands, manual.Command{
					Name: name + " " + below.name, Summary: below.help, Usage: []string{below.usage()},
					Options: optionsOf(listed, name, below.name),
				})
			}
		}
		all = append(all, described)
	}
	return all
}

// Unlisted returns the options that each command accepts and Describe leaves out.
func Unlisted() (all []manual.Command) {
	unlisted := func(o option.Option) bool { return !listed(o) }
	for _, name := range Commands() {
		all = append(all, manual.Command{Name: name, Options: optionsOf(unlisted, name)})
	}
	for _, below := range adminCommands {
		all = append(all, manual.Command{
			Name: "badmin " + below.name, Options: optionsOf(unlisted, "badmin", below.name),
		})
	}
	return all
}

func listed(o option.Option) bool { return !o.Idle && o.Help != "" }

// tableOf asks a command for its help, since each makes its table as it runs.
func tableOf(name string, args ...string) option.Table {
	c := &invocation{
		Context: context.Background(), command: commands[name], name: name, args: append(args, "-h"),
		out: bufio.NewWriter(io.Discard), stderr: io.Discard,
	}
	_ = c.run(c) // help ends it with a status
	return c.options
}

func optionsOf(wanted func(option.Option) bool, name string, args ...string) (options []manual.Option) {
	for _, o := range tableOf(name, args...) {
		if o.Set != nil && wanted(o) {
			options = append(options, manual.Option{Name: "-" + o.Name, Value: o.Value, Help: o.Help})
		}
	}
	return options
}
