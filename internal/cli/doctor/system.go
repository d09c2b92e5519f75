package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// leastSystemd brought "systemd-run --collect", which --systemd-scope uses.
const leastSystemd = 236

// fullKernel brought memory.oom.group, the newest part of cgroup v2 that we have no other way for.
var fullKernel = []int{4, 19}

// system is what the host's jobs need of the kernel and of systemd.
type system struct {
	kernel string
	// tellsFreeMemory says that there is MemAvailable. Vendors have added it to kernels older than its own, 3.14.
	tellsFreeMemory bool
	// systemd is the version of systemd-run, or zero without one.
	systemd int
}

func examineSystem(ctx context.Context) (s system) {
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		s.kernel = unix.ByteSliceToString(name.Release[:])
	}
	if proc, err := procfs.NewDefaultFS(); err == nil {
		memory, err := proc.Meminfo()
		s.tellsFreeMemory = err == nil && memory.MemAvailableBytes != nil
	}
	if text, err := exec.CommandContext(ctx, "systemd-run", "--version").Output(); err == nil {
		_, _ = fmt.Sscanf(string(text), "systemd %d", &s.systemd) // what is not systemd's counts as none
	}
	return s
}

func (h *Host) judgeKernel() []Finding {
	release := h.system.kernel
	version := make([]int, 2)
	_, err := fmt.Sscanf(release, "%d.%d", &version[0], &version[1])
	switch {
	case !h.runsJobs():
		return one(finding(Skipped, "no jobs run here"))
	case !h.system.tellsFreeMemory:
		return one(finding(Failure, "Linux %s does not tell how much memory is available", release).
			mendBy("Run Linux 3.14 or later, with /proc mounted."))
	case err != nil:
		return one(finding(Skipped, "its release, %q, has no version", release))
	case slices.Compare(version, fullKernel) < 0:
		return one(finding(Warning, "with Linux %s, cgroup v2 may not end a whole job at its memory limit", release).
			mendBy("Run Linux %d.%d or later, or a kernel whose vendor has added memory.oom.group.",
				fullKernel[0], fullKernel[1]))
	}
	return one(finding(OK, "it is Linux %s", release))
}

func (h *Host) judgeSystemd() []Finding {
	switch version := h.system.systemd; {
	case !h.runsJobs():
		return one(finding(Skipped, "no jobs run here"))
	case version == 0:
		return one(finding(OK, "there is none, and only --systemd-scope needs it"))
	case version < leastSystemd:
		return one(finding(Warning, "version %d is too old for --systemd-scope, which the packaged units use", version).
			mendBy("Upgrade to systemd %d or later, or run the agent without that flag.", leastSystemd))
	default:
		return one(finding(OK, "it is version %d", version))
	}
}
