package scheduler_test

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/cover"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// floods give the i-th job of what one user may submit in great numbers.
var floods = map[string]func(i int) scheduler.NewJob{
	"amounts": func(i int) scheduler.NewJob {
		n := namedJob("", "")
		n.Job.Request = &model.Request{Resources: fmt.Sprintf("rusage[mem=%d]", 1+i), Unit: model.MB}
		return n
	},
	"labels": func(i int) scheduler.NewJob {
		n := namedJob(fmt.Sprint("x", i), "")
		n.Job.Project = n.Job.Name
		n.Job.Extras = &model.Extras{JobGroup: "/" + n.Job.Name}
		return n
	},
	"chain": func(i int) scheduler.NewJob {
		if i == 0 {
			return namedJob("step", "")
		}
		return namedJob("step", "ended(step)")
	},
	"linked": func(i int) scheduler.NewJob {
		if i == 0 {
			return namedJob("step0", "")
		}
		return namedJob(fmt.Sprint("step", i), byName(i-1))
	},
}

// BenchmarkFlood submits b.N jobs in packs, and kills them one by one.
func BenchmarkFlood(b *testing.B) {
	for name, job := range floods {
		b.Run(name, func(b *testing.B) {
			w := newNamingWorld(b, 0)
			for pack := range slices.Chunk(packOf(b.N, job).Jobs, 1000) {
				must(w.acceptInSlices(scheduler.Submission{User: ana.User, Jobs: pack}, 100, func() {}))
				w.schedule()
			}
			for id := range model.JobID(b.N) {
				must(0, w.core.Control(ana, model.Target{Job: 1 + id}, model.Kill))
				w.core.Schedule(math.MaxInt)
				w.core.Take()
			}
		})
	}
}

// It counts the statements that the core executes, which unlike time are the same on any machine.
func TestTheStepsOfAFloodGrowWithItsJobs(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a binary")
	}
	dir := t.TempDir()
	program, profile := filepath.Join(dir, "counting"), filepath.Join(dir, "profile")
	run := func(words ...string) {
		if out, err := exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", strings.Join(words, " "), err, out)
		}
	}
	run("go", "test", "-c", "-vet=off", "-covermode=count", "-coverpkg=./...,../fairshare", "-o", program)
	steps := func(flood string, jobs int) (count int) {
		run(program, "-test.run=^$", "-test.bench=Flood/"+flood, fmt.Sprintf("-test.benchtime=%dx", jobs),
			"-test.coverprofile="+profile)
		for _, file := range must(cover.ParseProfiles(profile)) {
			for _, block := range file.Blocks {
				count += block.NumStmt * block.Count
			}
		}
		return count
	}
	for flood := range floods {
		if few, many := steps(flood, 2000), steps(flood, 20_000); many < 5*few || many > 15*few {
			t.Errorf("%s: 2,000 jobs took %d steps, and 20,000 took %d", flood, few, many)
		} else {
			t.Logf("%s: %d and %d steps", flood, few, many)
		}
	}
}
