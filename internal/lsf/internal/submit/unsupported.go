package submit

import (
	"cmp"
	"strings"
	"sync"

	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// The options of LSF's that have no effect here. A job is accepted with one that it can do without. It is refused
// with one that would have bounded it, chosen its hosts or brought it its files.

// idleOptions are accepted with a warning. A flag has no value.
var idleOptions = []struct{ names, value, advice string }{
	// Of IBM's Cluster Systems Manager, and of other schedulers below LSF.
	{"alloc_flags cn_cu core_isolation csm jsm ln_mem ln_slots smt step_cgroup ext extsched network", "VALUE", ""},
	// Of power management, cloud accounts, alarms on waiting, and the data manager.
	{"freq rcacct eptl ptl datagrp", "VALUE", ""},
	{"datachk XF tty", "", ""},
	{"ar", "", "A job keeps the slots that it starts with."},
	{"rnc", "COMMAND", "A job keeps the slots that it starts with."},
	{"k mig", "VALUE", "No checkpoints are made; with -r a job starts again if its host fails."},
	{"notify", "EVENTS", "For mail, use -B, -N or -Ne."},
	{"ul", "", "Give the limits with -C, -D, -F and -S."},
}

// withIdleRows adds those that only warn j. It allocates once, since each bsub makes the rows three times.
func (j *Job) withIdleRows(others []row) []row {
	count := len(others)
	for _, group := range idleOptions {
		count += strings.Count(group.names, " ") + 1
	}
	rows := append(make([]row, 0, count), others...)
	for _, group := range idleOptions {
		for name := range strings.FieldsSeq(group.names) {
			warn := func(string) error {
				j.warnf("%s", strings.TrimSpace("-"+name+" is accepted, but has no effect. "+group.advice))
				return nil
			}
			rows = append(rows, row{name: name, value: group.value, set: warn, idle: true, repeats: addUp})
		}
	}
	return rows
}

// refusal is some options, and what to do instead.
type refusal struct{ names, instead string }

func refuse(refusals ...refusal) (options []option.Option) {
	for _, r := range refusals {
		for name := range strings.FieldsSeq(r.names) {
			options = append(options, option.Option{Name: name, Instead: r.instead})
		}
	}
	return options
}

// refused are refused by bsub and by bmod.
var refused = sync.OnceValue(func() []option.Option {
	return refuse(
		refusal{"clusters", "there is one cluster, so choose a queue with -q or hosts with -m"},
		refusal{"cn_mem", `reserve memory with -R "rusage[mem=SIZE]"`},
		refusal{"data f stage", "copy the files with -E and -Ep, or keep them on a shared file system"},
		refusal{"hostfile", `name the hosts with -m, and spread the slots with -R "span[ptile=N]"`},
		refusal{"IS ISp ISs IX", "use -I, -Ip or -Is, which are encrypted between hosts"},
		refusal{"is", "use -i, with a copy of the file if that may change"},
		refusal{"jobaff", "choose the hosts with -m"},
		refusal{"jsdl jsdl_strict json yaml", "give the options on #BSUB lines of a script"},
		refusal{"s", "a queue names its signals in JOB_CONTROLS, and -wa warns of the run limit"},
		refusal{"T", "limit processes with -p"},
		refusal{"v", "limit memory with -M"},
		refusal{"Zs", "use bsub < FILE, which stores the script"},
	)
})

// refusedChanges are those that only bmod has.
var refusedChanges = []refusal{
	{"aps", "order jobs with -sp, btop or bbot"},
	{"We+ Wep", "give the whole estimate with -We"},
}

// insteadOfChanging says what to do about an option of bsub's that bmod cannot change.
func insteadOfChanging(name string) string {
	advice := map[string]string{
		"H": "hold the job with bstop", "K": "wait for the job with bwait",
		"nnodes": `give -n and -R "span[ptile=N]"`,
	}
	return cmp.Or(advice[name], "only bsub can set it, so submit the job again")
}
