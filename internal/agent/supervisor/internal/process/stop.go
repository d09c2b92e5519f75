package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Suspend sends a signal that is meant to stop the family. A job's process group is orphaned, so the kernel
// drops a terminal's stop signal for a process that neither catches nor ignores it. Those get SIGSTOP.
func (f *Family) Suspend(table *Table, signal syscall.Signal) {
	if signal == syscall.SIGTSTP || signal == syscall.SIGTTIN || signal == syscall.SIGTTOU {
		// They are chosen first, since a handler may put the default back.
		isDefaulter := func(pid int) bool { return leavesAtDefault(pid, signal) }
		f.signalEach(table, f.session(), syscall.SIGSTOP, maxRounds, isDefaulter)
	}
	f.Signal(table, signal)
}

func leavesAtDefault(pid int, signal syscall.Signal) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		if key, value, _ := strings.Cut(line, ":"); key == "SigIgn" || key == "SigCgt" {
			if mask, err := strconv.ParseUint(strings.TrimSpace(value), 16, 64); err == nil &&
				mask&(1<<(signal-1)) != 0 {
				return false
			}
		}
	}
	return err == nil
}
