package fairshare_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/fairshare"
	"github.com/scoria-sched/scoria/internal/test/seeded"
)

var (
	lsfFactors = fairshare.Factors{Formula: true, CPUTime: 0.7, RunTime: 0.7, RunJob: 3, History: 5 * time.Hour}
	noon       = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
)

func classes(members ...fairshare.Class) *fairshare.ClassSet {
	var set fairshare.ClassSet
	for _, class := range members {
		set.Add(class)
	}
	return &set
}

func TestPriorityIsLSFsFormula(t *testing.T) {
	tree := fairshare.New([]fairshare.Share{{
		Kind: fairshare.Group, Name: "team", Shares: 20, Members: fairshare.Members{AllBut: true},
		Below: []fairshare.Share{{Kind: fairshare.Default, Shares: 10}},
	}}, lsfFactors)
	tree.Account("ana", "").Start(4, noon.Add(3*time.Hour))
	tree.Account("bo", "").Charge(fairshare.Past{CPUSeconds: 100 * 3600, RunSeconds: 1e6, At: noon})

	team := tree.Standings(noon.Add(5*time.Hour), fairshare.Demand{})[0]
	for _, c := range []struct {
		got  fairshare.Standing
		want float64
	}{
		{team.Below[0], 10 / (10*0.7 + 3)},
		{team.Below[1], 10 / (2*0.7 + 5*3)},
		{team, 20 / (10*0.7 + 2*0.7 + 5*3)},
	} {
		if math.Abs(c.got.Priority-c.want) > 1e-9 {
			t.Errorf("%s has priority %v, want %v", c.got.Name, c.got.Priority, c.want)
		}
	}
}

func TestANamedShareWinsWhereverItStands(t *testing.T) {
	named := fairshare.Share{Kind: fairshare.User, Name: "ana", Shares: 5}
	rest := fairshare.Share{Kind: fairshare.Default, Shares: 1}
	for _, shares := range [][]fairshare.Share{{named, rest}, {rest, named}} {
		tree := fairshare.New(shares, lsfFactors)
		tree.Account("ana", "").Start(1, noon)
		if got := tree.Standings(noon, fairshare.Demand{}); len(got) != 1 || got[0].Shares != 5 || got[0].Slots != 1 {
			t.Errorf("with %v: %+v", shares, got)
		}
	}
}

func TestEqualsTakeTurnsOnOneSlot(t *testing.T) {
	tree := fairshare.New([]fairshare.Share{{Kind: fairshare.Default, Shares: 1}}, lsfFactors)
	turns := map[*fairshare.Account]int{}
	for _, user := range []string{"ana", "bo", "cy"} {
		tree.Account(user, "").Want(noon, classes(0))
	}
	for range 30 {
		next := tree.Next(noon, classes(0))
		next.Start(1, noon)
		next.Stop(1, noon)
		turns[next]++
	}
	if got := turns[tree.Account("cy", "")]; got != 10 {
		t.Errorf("the last by name had %d of 30 turns", got)
	}
}

func TestWhoeverGivesUpAJobOfAnExactShareIsNext(t *testing.T) {
	oneSlot := []fairshare.Holding{{Resource: fairshare.Slots, Amount: 1}}
	equal := []fairshare.Share{{Kind: fairshare.Default, Shares: 1}}
	for held := 1; held <= 64; held *= 2 {
		tree := fairshare.New(equal, fairshare.Factors{History: 5 * time.Hour})
		ana, bo := tree.Account("ana", ""), tree.Account("bo", "")
		for _, a := range []*fairshare.Account{ana, bo} {
			a.Want(noon, classes(0))
			for range held {
				a.Start(1, noon)
				a.Hold(noon, oneSlot, +1)
			}
		}
		now := noon.Add(time.Minute)
		bo.Stop(1, noon)
		bo.Hold(now, oneSlot, -1)
		bo.Ran(time.Minute)
		if tree.Next(now, classes(0)) != bo {
			t.Errorf("of %d slots each, the one that bo frees goes to ana, none of whose jobs has ended", held)
		}
	}
}

// Next keeps lines, and skips blocked accounts in them. It must choose as a scan would.
func TestNextIsTheHighestThatCanStart(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var shares []fairshare.Share
		for i := range 12 {
			shares = append(shares, fairshare.Share{
				Kind: fairshare.User, Name: fmt.Sprint(i), Shares: rapid.Uint32Range(1, 9).Draw(t, "shares"),
			})
		}
		type want struct {
			user  string
			class fairshare.Class
		}
		tree := fairshare.New(shares, lsfFactors)
		now := noon
		wants := map[want]bool{}
		anyClass := rapid.SampledFrom([]fairshare.Class{0, 1, 63, 64, 200})
		for range 60 {
			w := want{rapid.SampledFrom(shares).Draw(t, "user").Name, anyClass.Draw(t, "class")}
			account := tree.Account(w.user, "")
			wants[w] = !wants[w]
			wanted := classes()
			for other, waiting := range wants {
				if waiting && other.user == w.user {
					wanted.Add(other.class)
				}
			}
			account.Want(now, wanted)
			account.Reserve(rapid.IntRange(0, 1).Draw(t, "reserved"))
			account.Start(rapid.IntRange(0, 3).Draw(t, "slots"), now)
			now = now.Add(time.Duration(rapid.IntRange(0, 2).Draw(t, "hours")) * time.Hour)

			open := classes(anyClass.Draw(t, "open"), anyClass.Draw(t, "open"))
			chosen := tree.Next(now, open)
			highest := 0.0
			got := 0.0
			for _, standing := range tree.Standings(now, fairshare.Demand{}) {
				for w, waiting := range wants {
					if waiting && w.user == standing.Name && open.Has(w.class) {
						highest = max(highest, standing.Priority)
						if tree.Account(w.user, "") == chosen {
							got = standing.Priority
						}
					}
				}
			}
			if got != highest || (chosen == nil) != (highest == 0) {
				t.Fatalf("chose priority %v, and the highest that can start is %v", got, highest)
			}
		}
	})
}

func TestAClassSetIsASet(t *testing.T) {
	anySet := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 40), func(n int) fairshare.Class {
		return fairshare.Class(n * 29)
	}), 0, 30)
	seeded.Check(t, func(t *rapid.T) {
		left, right := anySet.Draw(t, "left"), anySet.Draw(t, "right")
		var rest []fairshare.Class
		common := false
		for _, class := range left {
			if slices.Contains(right, class) {
				common = true
			} else {
				rest = append(rest, class)
			}
		}
		union, difference := classes(left...), classes(left...)
		grew := union.Merge(classes(right...))
		difference.Subtract(classes(right...))
		if classes(left...).Meets(classes(right...)) != common || !difference.Equal(classes(rest...)) ||
			grew == union.Equal(classes(left...)) {
			t.Fatalf("common: %t, grew: %t, difference: %v", common, grew, difference)
		}
		for class := range fairshare.Class(1200) {
			if union.Has(class) != (slices.Contains(left, class) || slices.Contains(right, class)) {
				t.Fatalf("the union is wrong about %d", class)
			}
		}
	})
}
