package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/scoria-sched/scoria/internal/test/release"
)

func releasedBinary(name string) string { return filepath.Join(root, "release", "bin", name) }

// buildRelease builds the last release's programs from the git history. It reports false in a checkout without that.
var buildRelease = sync.OnceValue(func() bool {
	if exec.Command("git", "cat-file", "-e", release.Last).Run() != nil {
		return false
	}
	const script = `set -e; umask 022; mkdir "$1"; git -C ../../.. archive "$2" | tar -x -C "$1"; cd "$1"
		go build -o bin/ ./cmd/scoria ./cmd/scoria-lsf; bin/scoria link bin`
	build := exec.Command("sh", "-c", script, "sh", filepath.Join(root, "release"), release.Last)
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building the last release: %v\n%s", err, out))
	}
	return true
})

// The masters of the last release are replaced one at a time, as the manual says, while users submit.
func TestThreeMastersAreUpgradedOneAtATime(t *testing.T) {
	t.Parallel()
	if !buildRelease() {
		t.Skip("the git history lacks the last release")
	}
	old := newSite(t)
	old.program = releasedBinary("scoria")
	c := newTrio(t, old, func(s *site) {
		s.output(`bsub -K -J finished exit 3 || [ $? = 3 ]; bsub -J running gate running 7; bsub -H -J held exit 4`)
		s.await("", "procs RS running")
	})
	users := c.submitAt("h1")
	c.flows(users)

	c.program = ""
	leader, followers := c.settle()
	for _, name := range append(followers, leader) {
		must(0, c.stop(name))
		c.rejoin(name)
		c.settle()
		c.flows(users)
	}
	ids := users.stop()
	// The second is stored as a patch to the first, of which the agent knows nothing yet.
	c.expect(`for n in 1 2; do SEED=$n bsub -K -o /dev/null 'echo $SEED >>seeds' >/dev/null 2>&1; done; cat seeds`,
		"1\n2\n")
	must(0, c.stop("h1"))
	c.startAgent()

	c.output("touch running; bresume 3")
	c.expect("bjobs -noheader -o 'job_name stat exit_code' 1 2 3", "finished EXIT 3\nrunning EXIT 7\nheld EXIT 4\n")
	c.await("", "is DONE "+strings.Join(ids, " "))
	starts := strings.Fields(string(must(os.ReadFile(filepath.Join(c.dir, "starts")))))
	slices.Sort(starts)
	slices.Sort(ids)
	if !slices.Equal(starts, ids) {
		t.Errorf("these were acknowledged:\n%v\nand these ran:\n%v", ids, starts)
	}
}
