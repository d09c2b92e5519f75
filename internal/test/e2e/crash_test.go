package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

// Four users of bsub go on through twenty kills, each at a moment that depends
// on how many of their jobs have been acknowledged.
func TestKillingTheMasterLosesNoJobAndReusesNoID(t *testing.T) {
	t.Parallel()
	const rounds = 20
	s := newSite(t)
	random := rand.New(rand.NewPCG(1, 2))
	s.start("master", "", "master")

	type answer struct {
		name string
		result
	}
	answers := make(chan answer)
	enough := make(chan struct{})
	var users sync.WaitGroup
	for user := range 4 {
		users.Go(func() {
			for i := 0; ; i++ {
				select {
				case <-enough:
					return
				default:
					name := fmt.Sprintf("job-%d-%d", user, i)
					answers <- answer{name, s.run("", "bsub -H -J "+name+" true")}
				}
			}
		})
	}
	names := map[int]string{}
	note := func(a answer) {
		var id int
		if _, err := fmt.Sscanf(a.stdout, "Job <%d>", &id); err != nil {
			t.Logf("%s was not acknowledged: %+v", a.name, a.result)
		} else if earlier, reused := names[id]; reused {
			t.Errorf("id %d was given to %s and to %s", id, earlier, a.name)
		} else {
			names[id] = a.name
		}
	}
	for range rounds {
		for range 5 + random.IntN(10) {
			note(<-answers)
		}
		s.crash("master")
		s.start("master", "", "master")
	}
	close(enough)
	go func() {
		users.Wait()
		close(answers)
	}()
	for a := range answers {
		note(a)
	}

	s.crash("master")
	s.start("master", "", "master")
	listed := "\n" + s.output(`bjobs -noheader -o "jobid name"`)
	for id, name := range names {
		if !strings.Contains(listed, fmt.Sprintf("\n%d %s\n", id, name)) || strings.Count(listed, " "+name+"\n") != 1 {
			t.Errorf("job %d, %s, is not there exactly once", id, name)
		}
	}
	if len(names) < 4*rounds {
		t.Errorf("only %d jobs were acknowledged", len(names))
	}
}
