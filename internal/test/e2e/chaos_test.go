package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Two thousand real jobs run on three agents, while the master, an agent or
// several at once are killed each time that a drawn number more have run.
func TestKillingDaemonsRunsEachJobOnceWithItsTrueStatus(t *testing.T) {
	t.Parallel()
	const packs, perPack, jobs = 20, 100, 2000
	s := newSite(t)
	random := rand.New(rand.NewPCG(3, 4))
	s.start("master", "", "master")
	commands := map[string]string{"master": "master"}
	for _, name := range []string{"h1", "h2", "h3"} {
		s.output(fmt.Sprintf("scoria token agent %s >%[1]s.token", name))
		commands[name] = fmt.Sprintf(
			"agent --dir %s --master 127.0.0.1:$(cat state/master/listen) --token-file %[1]s.token --slots 4", name)
		s.start(name, "", commands[name])
	}

	// Some outlast an outage, and some end within it.
	const line = `'echo $LSB_JOBID >>ran; sleep 0.0$((LSB_JOBID % 10)); exit $((LSB_JOBID % 3))'` + "\n"
	must(0, os.WriteFile(filepath.Join(s.dir, "pack"), []byte(strings.Repeat(line, perPack)), 0o644))
	submitted := make(chan result)
	go func() { submitted <- s.run("", fmt.Sprintf("for i in $(seq %d); do bsub -pack pack; done", packs)) }()
	ran := func() []string {
		text, _ := os.ReadFile(filepath.Join(s.dir, "ran")) // there is none at first
		return strings.Fields(string(text))
	}
	kills := 0
	for due := 1; due < jobs; due += 20 + random.IntN(120) {
		if !eventually(func() bool { return len(ran()) >= due }) {
			t.Fatalf("stuck after %d jobs\n%s", len(ran()), s.logs())
		}
		names := []string{"master", "h1", "h2", "h3"}
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		victims := names[:1+random.IntN(len(names))]
		for _, name := range victims {
			s.crash(name)
		}
		for _, name := range victims {
			s.launch(name, "", commands[name])
		}
		kills += len(victims)
	}
	if r := <-submitted; strings.Count(r.stdout, "is submitted") != jobs {
		t.Fatalf("not all were acknowledged: %s", r.stderr)
	}
	s.await("", `bjobs 2>&1 | grep -q 'No unfinished job' && test "$(bhosts | grep -c ' ok  *-  *4  *0 ')" = 3`)
	t.Logf("%d daemons were killed", kills)

	var ids []string
	var statuses strings.Builder
	for id := 1; id <= jobs; id++ {
		ids = append(ids, fmt.Sprint(id))
		fmt.Fprintln(&statuses, id, [...]string{"DONE -", "EXIT 1", "EXIT 2"}[id%3])
	}
	if got := ran(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(ids))) {
		t.Errorf("%d jobs ran, not each of %d once", len(got), jobs)
	}
	if got := s.output(`bjobs -a -noheader -o 'id stat exit_code'`); got != statuses.String() {
		t.Errorf("the statuses are not the jobs' own:\n%s", got)
	}
}
