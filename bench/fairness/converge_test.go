package fairness

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

var sites = flag.Int("sites", 8, "how many random sites TestSharesConvergeOnRandomSites tries")

// randomSite has a random tree, whose users all compete for one resource with jobs of mixed sizes and lengths.
type randomSite struct {
	scenario
	random *rand.Rand
	scarce model.ResourceName
	// dues are of every user and group.
	dues []share
}

func TestSharesConvergeOnRandomSites(t *testing.T) {
	for seed := range uint64(*sites) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			site := newRandomSite(seed)
			h, err := simulate(t.Context(), site.scenario, seed)
			if err != nil {
				t.Fatal(err)
			}
			for _, due := range site.dues {
				if got, met := due.judge(h); !met {
					t.Errorf("%v are due %s of %s, and got %s", due.who, due.due(), due.of, got)
				}
			}
			if t.Failed() {
				t.Logf("%+v", site.scenario)
			}
		})
	}
}

func newRandomSite(seed uint64) *randomSite {
	scarce := []model.ResourceName{slots, memoryGB, gpus, verilog}
	s := &randomSite{random: rand.New(rand.NewPCG(seed, 0)), scarce: scarce[seed%uint64(len(scarce))]}
	s.hosts = s.between(8, 12)
	s.hostGPUs = 4
	s.licences = amounts{verilog: s.between(24, 32)}
	s.lasts = 3 * day
	s.shares, _, _ = s.divide("a", 100, 3)
	return s
}

func (s *randomSite) between(least, most int) int { return least + s.random.IntN(most-least+1) }

// divide shares a part out among new users and groups. It returns their USER_SHARES, their names and all users below.
func (s *randomSite) divide(parent string, percent float64, levels int) (entries string, names []string, below users) {
	shares := make([]int, s.between(2, 3))
	total := 0
	for i := range shares {
		shares[i] = s.between(1, 5)
		total += shares[i]
	}
	for i, n := range shares {
		name := fmt.Sprint(parent, i)
		due := percent * float64(n) / float64(total)
		who := s.addEntry(name, due, levels-1)
		s.dues = append(s.dues, share{of: s.scarce, who: who, percent: due})
		entries += fmt.Sprintf("[%s,%d] ", name, n)
		names = append(names, name)
		below = append(below, who...)
	}
	return entries, names, below
}

func (s *randomSite) addEntry(name string, percent float64, levels int) users {
	if levels > 0 && s.random.IntN(2) == 0 {
		entries, members, below := s.divide(name, percent, levels)
		s.groups += fmt.Sprintf("%s (%s) (%s)\n", name, strings.Join(members, " "), entries)
		return below
	}
	for range s.between(1, 2) {
		s.streams = append(s.streams, s.drawStream(model.UserName(name)))
	}
	return users{model.UserName(name)}
}

func (s *randomSite) drawStream(user model.UserName) stream {
	st := stream{user: user, length: time.Duration(s.between(5, 40)) * minute}
	switch s.scarce {
	case slots:
		st.asks = amounts{slots: 1 << s.between(0, 3)}
		st.exclusive = s.random.IntN(8) == 0
	case memoryGB:
		st.asks = amounts{memoryGB: 16 << s.between(0, 2)}
	case gpus:
		st.asks = amounts{gpus: 1 << s.between(0, 2)}
	default:
		st.asks = amounts{s.scarce: s.between(1, 3)}
	}
	return st
}
