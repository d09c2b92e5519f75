package fairness

import (
	"slices"
	"testing"
	"time"
)

// once is a single job of an exact length.
func once(s stream) stream {
	s.every = 365 * day
	s.exact = true
	return s
}

// These schedules are the same under any policy, and can be worked out on paper.
func TestGoalsAreJudgedByWhatRan(t *testing.T) {
	// From bo's arrival at 1:00 until 11:00, ana holds 2 slots for 3 hours, and bo a host of 8 for 3 hours.
	overlap := scenario{hosts: 2, lasts: 11 * hour, licences: amounts{verilog: 4}, streams: []stream{
		once(stream{user: "ana", asks: amounts{slots: 2, verilog: 3}, length: 4 * hour}),
		once(stream{user: "bo", from: hour, exclusive: true, length: 3 * hour}),
	}}
	// ana finds runs that end at 1:00 and 2:00, and needs the slots of both hosts.
	behind := scenario{hosts: 2, lasts: day, streams: []stream{
		once(stream{user: "bo", length: hour}),
		once(stream{user: "bo", length: 2 * hour}),
		once(stream{user: "ana", from: minute, asks: amounts{slots: 16}, length: hour}),
	}}
	alone := func(s stream) scenario {
		s.user = "ana"
		return scenario{lasts: 10 * hour, streams: []stream{s}}
	}
	for _, test := range []struct {
		name     string
		scenario scenario
		goal     goal
		got      string
		met      bool
	}{
		{"near", overlap, share{of: slots, who: ana, percent: 21.9}, "20.0%", true},
		{"below", overlap, share{of: slots, who: ana, percent: 22.1}, "20.0%", false},
		{"above", overlap, share{of: slots, who: ana, percent: 17.9}, "20.0%", false},
		{"at most", overlap, share{of: slots, who: ana, bound: atMost, percent: 50}, "20.0%", true},
		{"too much", overlap, share{of: slots, who: ana, bound: atMost, percent: 17.9}, "20.0%", false},
		{"too little", overlap, share{of: slots, who: ana, bound: atLeast, percent: 20.1}, "20.0%", false},
		{"among", overlap, share{of: slots, who: ana, among: ana, percent: 100}, "100.0%", true},
		{"idle licences", overlap, busy{verilog, 23}, "22.5%", false},
		{"peak", overlap, mostSlots(9), "10 slots", false},
		{"in time", behind, inTime, "in time", true},
		{"late", behind, startsInTime{who: ana, nextRoom: true}, "60 min late", false},
		{"after a job on two hosts", behind, busy{slots, 4}, "4.9%", true},
		{"never", alone(once(stream{asks: amounts{slots: 9}, length: hour})), inTime, "never", false},
		{"endless", alone(stream{length: hour}), busy{slots, 99.9}, "100.0%", true},
		{"kept", alone(stream{keeps: 2, length: hour}), mostSlots(2), "2 slots", true},
		{"run limit", alone(once(stream{length: 2 * hour, runLimit: hour})), longestRun(hour), "60 min", true},
		{
			"bmod -W", alone(once(stream{length: 2 * hour, runLimit: hour, then: []command{bmodW(90 * minute)}})),
			longestRun(hour), "90 min", false,
		},
		{
			"brequeue",
			alone(once(stream{asks: amounts{slots: 8}, length: 2 * hour, then: []command{brequeue}, thenAfter: hour})),
			busy{slots, 29}, "30.0%", true,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			h, err := simulate(t.Context(), test.scenario, 1)
			if err != nil {
				t.Fatal(err)
			}
			if got, met := test.goal.judge(h); got != test.got || met != test.met {
				t.Errorf("got %s, met %v; want %s, %v", got, met, test.got, test.met)
			}
		})
	}
}

func TestEveryCaseIsAccepted(t *testing.T) {
	for _, c := range cases {
		c.scenario.lasts = time.Second
		if _, err := c.run(t.Context(), 1); err != nil {
			t.Error(err)
		}
	}
}

func TestTheSeedAloneDecidesTheResult(t *testing.T) {
	run := func(seed uint64) Result {
		result, err := Run(t.Context(), Options{Only: []string{"newcomer/one", "limit"}, Seed: seed})
		if err != nil || len(result) != 1+len(limitCases) {
			t.Fatalf("%v: %v", result, err)
		}
		return result
	}
	first := run(1)
	if again := run(1); !slices.Equal(first, again) {
		t.Errorf("%v, and then %v", first, again)
	}
	if slices.Equal(first, run(2)) {
		t.Errorf("another seed also gives %v", first)
	}
}

func TestAnUnknownCaseIsRefused(t *testing.T) {
	if _, err := Run(t.Context(), Options{Only: []string{"share/lic"}}); err == nil {
		t.Error("part of a name was accepted")
	}
}

func TestEveryCaseIsMet(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates most of a year")
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			history, err := simulate(t.Context(), c.scenario, 1)
			if err != nil {
				t.Fatal(err)
			}
			if got, met := c.goal.judge(history); !met {
				t.Errorf("%s: %s is due, and it got %s", c.about, c.goal.due(), got)
			}
		})
	}
}
