package e2e_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/bench/peer"
)

func newPeerSite(t *testing.T) *site {
	t.Parallel()
	s := newSite(t)
	if err := (peer.Options{Program: binary("scoria"), Runs: 1, Scale: 1}).Check(); err != nil {
		t.Skip(err)
	} else if r := s.run("", "unshare --net --uts --ipc --pid --fork --mount-proc true"); r.status != 0 {
		t.Skip(r.stderr)
	}
	return s
}

// The comparison itself fails unless every job was completed, listed or still pending.
func TestScoriaAndSlurmDoTheSameWork(t *testing.T) {
	for name, want := range map[string]string{
		"files": "Scoria 2 Slurm 2 xargs 2", "files --without-slurm": "Scoria 2 xargs 2",
		"jobs": "Scoria 2 Slurm 2 xargs 2", "submit": "Scoria 2 Slurm 2", "wait": "Scoria 2 Slurm 2",
		"waitfile": "Scoria 2 Slurm 2",
		"memory":   "Scoria 1000 Slurm 4",
		"status":   "Scoria 1000 Slurm 1000", "list": "Scoria 1000 Slurm 1000", "restart": "Scoria 1000 Slurm 30",
	} {
		t.Run(name, func(t *testing.T) {
			s := newPeerSite(t)
			s.output("TMPDIR=$WORK scoria bench peer slurm --runs 1 --scale 0.001 --json result --only " + name)
			var result peer.Result
			must(0, json.Unmarshal([]byte(s.output("cat result")), &result))
			var got []string
			for _, line := range result.Lines {
				for _, figure := range line.Figures {
					got = append(got, fmt.Sprint(figure.System, " ", figure.Jobs))
				}
			}
			if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnInterruptedComparisonLeavesNothing(t *testing.T) {
	s := newPeerSite(t)
	cmd := s.command(t.Context(), "", "TMPDIR=$WORK exec scoria bench peer slurm --only jobs 2>/dev/null")
	must(0, cmd.Start())
	running := eventually(func() bool { return len(s.glob("scoria-peer-*/*/state/agent/*/*/journal")) > 0 })
	folders := s.glob("scoria-peer-*")
	must(0, cmd.Process.Signal(syscall.SIGINT))
	if err := cmd.Wait(); !running || err == nil {
		t.Fatalf("it was not interrupted: %v", err)
	}
	cgroups := s.run("", "find /sys/fs/cgroup -name "+filepath.Base(folders[0])).stdout
	processes := s.run("", "grep -ls "+folders[0]+" /proc/[0-9]*/environ").stdout
	if left := s.glob("scoria-peer-*"); len(left) > 0 || cgroups != "" || processes != "" {
		t.Errorf("left behind: %v %s %s", left, cgroups, processes)
	}
}

func TestAComparisonRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for args, want := range map[string]string{
		"slurm --only jobs,speed": `there is no measure "speed"`,
		"slurm --runs 0":          "the number of runs is 0",
		"slurm --scale NaN":       "the scale is NaN",
		"inside":                  "in new namespaces",
	} {
		if r := s.run("", "scoria bench peer "+args); r.status != 1 || !strings.Contains(r.stderr, want) {
			t.Errorf("%s: %+v", args, r)
		}
	}
}
