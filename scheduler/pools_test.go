package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func poolConfig(t *testing.T, keys string) *model.Config {
	return parseConfig(t, `-- lsb.pools --
Begin InstanceType
NAME        SLOTS  MEM   PRICE
c5.large    2      4GB   0.085
c5.xlarge   4      8GB   0.17
m5.xlarge   4      16GB  0.19
m5.2xlarge  8      32GB  0.38
c5.4xlarge  16     32GB  0.68
c4.8xlarge  36     60GB  1.59
End InstanceType
Begin Pool
NAME     = p
QUEUE    = normal
PROVIDER = local
`+strings.ReplaceAll(keys, "; ", "\n")+"\nEnd Pool\n")
}

func newPoolWorld(t failer, config *model.Config) *cloud {
	c := newCloud(newWorld(t))
	c.core.Configure(config)
	c.core.ExpectHosts()
	return c
}

func (c *cloud) submitArray(size int, slots int32, requirement string) {
	n := scheduler.NewJob{
		Job: &model.Job{
			MinSlots: slots, MaxSlots: slots, Array: &model.Array{},
			Request: &model.Request{Resources: requirement, Unit: model.MB},
		},
	}
	n.Elements.AddRange(1, model.Index(size), 1)
	must(c.core.Submit(scheduler.Submission{User: "ana", Jobs: []scheduler.NewJob{n}}))
}

func TestResizing(t *testing.T) {
	sized := func(size [2]int) *model.Config {
		return poolConfig(t,
			fmt.Sprintf("INSTANCE_TYPES = c5.large; MIN_COUNT = %d; MAX_COUNT = %d; UPDATE_STRATEGY = TERMINATE",
				size[0], size[1]))
	}
	for _, test := range []struct {
		from, to        [2]int
		static, dynamic int
	}{
		{[2]int{100, 100}, [2]int{70, 70}, 70, 0},
		{[2]int{100, 150}, [2]int{130, 150}, 130, 20},
		{[2]int{100, 150}, [2]int{130, 180}, 130, 50},
		{[2]int{100, 150}, [2]int{70, 150}, 70, 80},
		{[2]int{100, 150}, [2]int{70, 120}, 70, 50},
		{[2]int{100, 150}, [2]int{100, 120}, 100, 20},
	} {
		c := newPoolWorld(t, sized(test.from))
		c.submitArray(200, 2, "")
		c.settle()
		before := c.core.Pools().Instances()
		c.core.Configure(sized(test.to))
		c.settle()
		c.check()

		want := must(model.HostName(fmt.Sprintf("normal-st-p-[1-%d]", test.static)).Expand())
		if test.dynamic > 0 {
			want = append(want, must(model.HostName(fmt.Sprintf("normal-dy-p-[1-%d]", test.dynamic)).Expand())...)
		}
		var known []model.HostName
		for _, h := range c.core.Query().Hosts() {
			known = append(known, h.Name)
		}
		slices.Sort(want)
		if !slices.Equal(want, known) || !slices.Equal(want, sortedKeys(c.hosts)) || len(before) != test.from[1] {
			t.Errorf("%v to %v, from %d hosts (-want +known) (-want +running):\n%s%s", test.from, test.to, len(before),
				cmp.Diff(want, known), cmp.Diff(want, sortedKeys(c.hosts)))
		}
		for _, i := range before {
			if _, kept := c.machines[i.ID]; kept != slices.Contains(want, i.Host()) {
				t.Errorf("%v to %v: the machine of %s is kept: %v", test.from, test.to, i.Host(), kept)
			}
		}
	}
}

// TestLaunchesWhatIsNeeded has the smaller types run out, and the second array come while hosts are on their way.
func TestLaunchesWhatIsNeeded(t *testing.T) {
	const arrays, size, slots = 2, 500, 2
	c := newPoolWorld(t, poolConfig(t, "INSTANCE_TYPES = *; MAX_COUNT = 2000; POLL_INTERVAL = 1m"))
	for name, most := range map[string]int{
		"c5.large": 37, "c5.xlarge": 41, "m5.xlarge": 29, "m5.2xlarge": 53, "c5.4xlarge": 31,
	} {
		c.stock[model.Market{Type: name}] = most
	}
	c.slow = true
	for range arrays {
		c.submitArray(size, slots, "rusage[mem=3192] span[hosts=1]")
		c.settle()
	}
	c.slow = false
	c.settle()
	c.check()
	runs := c.runs()
	for _, run := range runs {
		c.end(run, 0, 0)
	}
	c.advance(11 * time.Minute)
	c.settle()

	launched := 0
	types := map[string]int{}
	for _, i := range c.launched {
		launched, types[i.Type.Name] = launched+int(i.Type.Slots), types[i.Type.Name]+1
	}
	t.Logf("%d slots launched for %d: %v", launched, arrays*size*slots, types)
	if len(runs) != arrays*size || len(c.outcomes) != len(runs) || len(c.machines) > 0 {
		t.Errorf("%d jobs ran at once and %d finished, and %d machines are left", len(runs), len(c.outcomes),
			len(c.machines))
	}
	if float64(launched) > 1.02*arrays*size*slots || len(types) != 6 {
		t.Error("that is over 2% more than is needed, or not of all types")
	}
}

func TestJobsThatCannotFitHoldUpNoOthers(t *testing.T) {
	c := newPoolWorld(t, poolConfig(t, "INSTANCE_TYPES = c5.large; MAX_COUNT = 1000"))
	for i := range 1200 {
		slots := int32(1)
		requirement := fmt.Sprintf("select[hname==nope%d]", i)
		if i < 30 {
			slots = 2002
			requirement = fmt.Sprintf("rusage[mem=%d]", i+1)
		}
		c.submitArray(1, slots, requirement)
	}
	c.submitArray(1, 1, "")
	for range 40 {
		c.jump(500 * time.Millisecond)
		c.schedule()
	}
	c.settle()
	if len(c.launched) != 1 {
		t.Errorf("%d hosts have been launched", len(c.launched))
	}
}

func TestSettledPoolsCostNothing(t *testing.T) {
	c := newPoolWorld(t, poolConfig(t, "INSTANCE_TYPES = *; MIN_COUNT = 1; MAX_COUNT = 3"))
	c.submitArray(1_000_000, 1, "")
	c.settle()
	c.advance(time.Hour)
	if at := c.core.Deadline(); at != 0 || len(c.machines) != 3 {
		t.Errorf("with %d machines, the core asks to be woken in %v", len(c.machines), at.Sub(c.now))
	}
}

func TestLaunchTokenIsGoodOnceAndDiesWithItsHost(t *testing.T) {
	c := newPoolWorld(t, poolConfig(t, "INSTANCE_TYPES = *; MIN_COUNT = 1; MAX_COUNT = 1"))
	c.settle()
	first := c.core.Pools().Instances()[0]
	enrol := func(serial model.Serial) error {
		_, err := c.core.Enrol(first.LaunchCredential(), first.Host(), serial)
		return err
	}
	if again, other := enrol(first.Serial), enrol("another"); again != nil || other == nil {
		t.Errorf("its own agent gets %v, and another %v", again, other)
	}
	rack := c.core.Issue(model.Credential{Serial: "rack", Host: "normal-st-p-[1-9]"})
	c.slow = true
	must(c.core.Pools().Reclaim(first.Host(), 0))
	c.settle()
	if _, err := c.core.Enrol(rack, first.Host(), "stranger"); err == nil || enrol(first.Serial) == nil ||
		c.join(model.Host{Name: first.Host()}) == nil {
		t.Error("somebody can pass for the host, whose machine has yet to boot")
	}
	if held := c.core.Keyring().Credentials(); len(held) != 1 {
		t.Errorf("the credentials are %v", held)
	}
}

// TestRandomPools does anything to pools in any order. No host ever has two machines that are to stay,
// and the log replays to the live state. Once faults stop, every job ends, and just the static hosts are left.
func TestRandomPools(t *testing.T) {
	configs := []*model.Config{parseConfig(t, "")}
	for _, keys := range []string{
		"INSTANCE_TYPES = c5.large m5.xlarge; MIN_COUNT = 1; MAX_COUNT = 3; LABEL = x",
		"INSTANCE_TYPES = c5.large; MAX_COUNT = 2; UPDATE_STRATEGY = TERMINATE; ALLOCATION = BEST_FIT; ZONES = a b",
		"INSTANCE_TYPES = c5.large c5.xlarge; MIN_SLOTS = 4; MAX_SLOTS = 10; MARKET = spot; PROVISION_TIMEOUT = 1; " +
			"ON_TIMEOUT = ondemand; POLL_INTERVAL = 9",
	} {
		configs = append(configs, poolConfig(t, keys))
	}
	seeded.Check(t, func(t *rapid.T) {
		c := newPoolWorld(t, configs[1])
		submitted := 0
		anyMachine := func(t *rapid.T) *model.Instance {
			if len(c.machines) == 0 {
				t.Skip()
			}
			return new(c.machines[rapid.SampledFrom(sortedKeys(c.machines)).Draw(t, "machine")])
		}
		t.Repeat(map[string]func(*rapid.T){
			"configure": func(t *rapid.T) {
				c.core.Configure(configs[rapid.IntRange(0, len(configs)-1).Draw(t, "config")])
			},
			"submit": func(t *rapid.T) {
				size := rapid.IntRange(1, 5).Draw(t, "size")
				c.submitArray(size, rapid.Int32Range(1, 5).Draw(t, "slots"),
					rapid.SampledFrom([]string{"", "rusage[mem=6000]", "span[ptile=2]"}).Draw(t, "R"))
				submitted += size
			},
			"schedule": func(*rapid.T) { c.jump(time.Second); c.schedule() },
			"serve":    func(*rapid.T) { c.serve() },
			"boot":     func(*rapid.T) { c.boot() },
			"settle":   func(*rapid.T) { c.settle() },
			"launch unheard": func(*rapid.T) {
				for _, i := range c.core.Pools().Instances() {
					if i.Batch != 0 {
						c.launch(i)
					}
				}
			},
			"stock": func(t *rapid.T) {
				c.stock[model.Market{
					Type: "c5.large", Spot: rapid.Bool().Draw(t, "spot"),
				}] = rapid.IntRange(0, 2).Draw(t, "most")
			},
			"end": func(t *rapid.T) {
				for _, run := range c.runs() {
					if c.hosts[run.Host] != nil && rapid.Bool().Draw(t, "ends") {
						c.end(run, rapid.Int32Range(0, 1).Draw(t, "code"), 0)
					}
				}
			},
			"reclaim": func(t *rapid.T) {
				_, _ = c.core.Pools().Reclaim(anyMachine(t).Host(),
					time.Duration(rapid.IntRange(0, 9).Draw(t, "in"))*time.Second)
			},
			"vanish": func(t *rapid.T) { c.destroy(anyMachine(t).ID) },
			"leave": func(t *rapid.T) {
				if i := anyMachine(t); c.agentOf(*i) != nil {
					c.leave(i.Host())
				}
			},
			"rejoin": func(*rapid.T) { c.rejoin() },
			"wait": func(t *rapid.T) {
				c.advance(time.Duration(rapid.IntRange(1, 1000).Draw(t, "seconds")) * time.Second)
			},
			"restart": func(*rapid.T) { c.commit(); c.check(); c.restart() },
			"checkpoint": func(*rapid.T) {
				c.commit()
				c.check()
				c.log = [][]byte{wire.AppendBatch(nil, wire.Batch{Records: scheduler.Snapshot(c.core)})}
			},
			"": func(*rapid.T) { c.commit(); c.checkNames() },
		})

		clear(c.stock)
		c.core.Configure(configs[1])
		for round := 0; round == 0 || len(c.jobs()) > 0; round++ {
			c.rejoin()
			if round > 2*submitted+9 {
				t.Fatalf("jobs are left: %+v, with %+v", c.jobs()[0].Reasons, c.core.Pools().Instances())
			}
			c.advance(time.Minute)
			c.settle()
			for _, run := range c.runs() {
				c.end(run, 0, 0)
			}
			c.commit()
		}
		c.advance(time.Hour)
		c.settle()
		c.check()
		if len(c.outcomes) != submitted || len(c.machines) != 1 || len(c.core.Pools().Instances()) != 1 ||
			len(c.core.Keyring().Credentials()) != 1 {
			t.Fatalf("%d of %d elements have finished; there are %d machines for %+v", len(c.outcomes), submitted,
				len(c.machines), c.core.Pools().Instances())
		}
	})
}

func (c *cloud) checkNames() {
	held := map[model.HostName]bool{}
	for _, i := range c.core.Pools().Instances() {
		if held[i.Host()] && !i.IsLeaving() {
			c.t.Fatalf("%s has two machines that are to stay", i.Host())
		}
		held[i.Host()] = held[i.Host()] || !i.IsLeaving()
	}
}
