package fit

import (
	"strings"
	"testing"
	"time"
)

// ran returns a run of 100 s on one host that has succeeded. Sizes are in MB.
func ran(slots int, busy float64, reserved, peak uint64, changes ...func(*Run)) Run {
	r := Run{
		Hosts: 1, Slots: slots, Reserved: reserved * mb, Peak: peak * mb, End: Succeeded,
		Ran: 100 * time.Second, CPU: time.Duration(busy * float64(100*time.Second)),
	}
	for _, change := range changes {
		change(&r)
	}
	return r
}

func TestAdvice(t *testing.T) {
	failed := func(r *Run) { r.End = Partial }
	atLimit := func(r *Run) { r.End = AtLimit }
	brief := func(r *Run) { r.Ran = Shortest - 1 }
	exclusive := func(r *Run) { r.Exclusive = true }
	twoHosts := func(r *Run) { r.Hosts = 2 }
	for name, c := range map[string]struct {
		runs []Run
		want string
	}{
		"too much of both":   {[]Run{ran(4, 1.02, 8192, 1024)}, `-n 1 -R "rusage[mem=1.2GB]"`},
		"too much memory":    {[]Run{ran(4, 3, 8192, 100)}, `-n 4 -R "rusage[mem=120MB/host]"`},
		"too many slots":     {[]Run{ran(8, 1.5, 0, 20)}, `-n 2`},
		"too little memory":  {[]Run{ran(1, 1, 1000, 20_000)}, `-n 1 -R "rusage[mem=24GB]"`},
		"no memory":          {[]Run{ran(1, 1, 0, 501)}, `-n 1 -R "rusage[mem=610MB]"`},
		"too few slots":      {[]Run{ran(1, 3.9, 0, 20)}, `-n 4`},
		"about right":        {[]Run{ran(4, 2.8, 1500, 1000)}, ""},
		"small and idle":     {[]Run{ran(1, 0, 100, 2)}, ""},
		"failed":             {[]Run{ran(4, 1, 8192, 100, failed)}, ""},
		"killed at a limit":  {[]Run{ran(4, 1, 8192, 100, atLimit)}, ""},
		"brief":              {[]Run{ran(4, 0, 8192, 100, brief)}, ""},
		"never sampled":      {[]Run{ran(4, 1, 8192, 0)}, ""},
		"idle host":          {[]Run{ran(64, 2, 262_144, 1024, exclusive)}, `-n 2 -R "rusage[mem=1.2GB/host]" in place of -x`},
		"host full of data":  {[]Run{ran(64, 2, 262_144, 200_000, exclusive)}, ""},
		"host full of work":  {[]Run{ran(64, 60, 262_144, 100, exclusive)}, ""},
		"two hosts":          {[]Run{ran(8, 1, 16_384, 1024, twoHosts)}, `-R "rusage[mem=1.2GB/host]"`},
		"perhaps all on one": {[]Run{ran(8, 1, 16_384, 6000, twoHosts)}, ""},
		"the hungriest": {
			[]Run{ran(8, 1.9, 8192, 100), ran(8, 1, 8192, 2048, brief), ran(8, 1, 8192, 10)},
			`-n 2 -R "rusage[mem=2.4GB/host]"`,
		},
		"one goes on, and has more": {[]Run{ran(1, 1, 8192, 100), ran(1, 1, 8192, 7000, failed)}, ""},
		"one was killed at a limit": {[]Run{ran(1, 1, 8192, 100), ran(1, 1, 8192, 200, atLimit)}, ""},
	} {
		var need Need
		for _, r := range c.runs {
			need.Add(r)
		}
		if got, _, _ := strings.Cut(need.Advice(), " ("); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestTheMarginIsNeverRoundedAway(t *testing.T) {
	for peak := uint64(4096); peak < 1<<44; peak += peak/50 + 1 {
		exact := 1.2 * float64(peak)
		if s := withMargin(peak); s.bytes() < exact-1 || s.bytes() > max(1.11*exact, exact+mb) {
			t.Fatalf("%s for a peak of %d bytes", s, peak)
		}
	}
}

func TestDescriptions(t *testing.T) {
	r := ran(4, 1, 6144, 1536)
	if got := r.DescribeMemory() + "; " + r.DescribeSlots(); got !=
		"6 GB reserved, 1.5 GB used at the peak (25%); 4 reserved, 1.00 busy on average (25%)" {
		t.Error(got)
	}
}
