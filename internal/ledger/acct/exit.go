package acct

import (
	"fmt"
	"slices"
	"syscall"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// The bits of jStatus.
const statusExit, statusDone = 0x20, 0x40

// termination is a value of exitInfo. It has no reason if Scoria has none like it.
type termination struct {
	name   string
	reason model.EndReason
}

const termPreempt, termOther, termZombie = 1, 4, 19

var terminations = [...]termination{
	termPreempt: {"TERM_PREEMPT", model.Preempted},
	2:           {"TERM_WINDOW", model.WindowClosed},
	3:           {name: "TERM_LOAD"},
	termOther:   {name: "TERM_OTHER"},
	5:           {"TERM_RUNLIMIT", model.RunLimitReached},
	6:           {"TERM_DEADLINE", model.DeadlineReached},
	7:           {"TERM_PROCESSLIMIT", model.ProcessLimitReached},
	8:           {"TERM_FORCE_OWNER", model.ForcedByOwner},
	9:           {"TERM_FORCE_ADMIN", model.ForcedByAdmin},
	10:          {"TERM_REQUEUE_OWNER", model.RequeuedByOwner},
	11:          {"TERM_REQUEUE_ADMIN", model.RequeuedByAdmin},
	12:          {"TERM_CPULIMIT", model.CPULimitReached},
	13:          {name: "TERM_CHKPNT"},
	14:          {"TERM_OWNER", model.KilledByOwner},
	15:          {"TERM_ADMIN", model.KilledByAdmin},
	16:          {"TERM_MEMLIMIT", model.MemoryLimitReached},
	17:          {name: "TERM_EXTERNAL_SIGNAL"},
	18:          {name: "TERM_RMS"},
	termZombie:  {"TERM_ZOMBIE", model.Lost},
	20:          {name: "TERM_SWAP"},
	21:          {name: "TERM_THREADLIMIT"},
	22:          {name: "TERM_SLURM"},
	23:          {name: "TERM_BUCKET_KILL"},
	24:          {name: "TERM_CTRL_PID"},
	25:          {name: "TERM_CWD_NOTEXIST"},
	26:          {name: "TERM_REMOVE_HUNG_JOB"},
	27:          {"TERM_ORPHAN_SYSTEM", model.Orphaned},
}

func (f *finish) exit() model.Exit {
	const signalled = 128
	exit := model.Exit{At: timeAt(f.eventTime), Code: model.NoExitCode}
	isDone := f.jStatus&statusDone != 0
	switch status := syscall.WaitStatus(f.exitStatus); {
	case f.exitStatus < 0 || f.startTime == 0:
	case status.Signaled():
		exit.Code = signalled + int32(status.Signal())
	case status.ExitStatus() > 0 || isDone:
		exit.Code = int32(status.ExitStatus())
	}

	term := termination{name: fmt.Sprint("LSF's reason ", f.exitInfo)}
	if f.exitInfo >= 0 && f.exitInfo < int64(len(terminations)) {
		term = terminations[f.exitInfo]
	}
	exit.Reason = term.reason
	if term.reason == model.EndedByItself {
		exit.Detail = term.name
	}
	if isDone && term.reason != model.EndedByItself {
		exit.Reason = model.DeclaredDone
	} else if isDone {
		exit.SuccessCode = exit.Code != 0
	}
	return exit
}

// statusOf returns jStatus, exitStatus and exitInfo.
func statusOf(o *model.Outcome) (jStatus, exitStatus, exitInfo int64) {
	jStatus = statusExit
	if o.Sequel == model.Finished && o.Exit.Succeeded() {
		jStatus = statusDone
	}
	switch reason := o.Exit.Reason; {
	case o.Sequel == model.Continued:
		exitInfo = termOther
	case reason == model.RequeuedByPreemption:
		exitInfo = termPreempt
	case reason.HostFailed():
		exitInfo = termZombie
	default:
		exitInfo = int64(max(0, slices.IndexFunc(terminations[:], func(t termination) bool {
			return t.reason == reason && (reason != model.EndedByItself || t.name == o.Exit.Detail)
		})))
	}
	return jStatus, int64(max(0, o.Exit.Code)) << 8, exitInfo
}
