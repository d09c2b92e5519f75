package supervisor

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/cgroup"
)

// These are in a supervisor's folder.
const (
	journalName     = "journal"
	socketName      = "supervisor.sock"
	containmentFile = "containment"
)

// HasJournal reports whether a supervisor has ever run in dir.
func HasJournal(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, journalName))
	return err == nil
}

// ListeningSince returns when the supervisor of dir made its socket, or zero if there is none.
func ListeningSince(dir string) time.Time {
	info, err := os.Stat(filepath.Join(dir, socketName))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Containment says what the kernel does for a supervisor: keep each job's processes in a cgroup,
// and hold them to a memory limit.
type Containment struct{ Processes, Memory bool }

func containmentBy(p cgroup.Parent) Containment { return Containment{p.Unified != "", p.Memory != ""} }

// LeastContainment is what a supervisor that this process started could count on.
func LeastContainment() Containment { return containmentBy(cgroup.Writable()) }

// ContainmentOf returns that of the supervisor that was last started in dir.
func ContainmentOf(dir string) (c Containment, err error) {
	data, err := os.ReadFile(filepath.Join(dir, containmentFile))
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	return c, err
}

// note is only for people to see, so a full disk is no reason to stop.
func (c Containment) note(dir string) {
	if data, err := json.Marshal(c); err == nil {
		_ = os.WriteFile(filepath.Join(dir, containmentFile), data, 0o600)
	}
}
