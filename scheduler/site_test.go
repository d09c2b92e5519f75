package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// site is a random cluster and its jobs, in plain numbers that tests can reckon
// with. The core gets the same as a configuration and as text.
type site struct {
	*world
	machines []*machine
	queues   []*siteQueue
	// licences has the totals of those in licenceNames.
	licences map[model.ResourceName]int
	asks     []*ask // job 1 is the first
	// guarantees are owned by the service classes first and second.
	guarantees []model.GuaranteePool
}

// The first licence comes back, the second is given up by suspended jobs too, and the last never comes back.
var licenceNames = []model.ResourceName{"lic", "pool", "token"}

var userShares = map[model.UserName]int{"ana": 3, "bo": 2, "cy": 1, "di": 1}

type machine struct {
	name            model.HostName
	slots, gb, gpus int
	label           model.ResourceName // "fast", the exclusive "big", or none
	closed          bool
}

func (m *machine) GoString() string { return string(m.name) }

type siteQueue struct {
	model.Queue
	// Zero is no limit.
	slots, slotsPerUser, slotsPerHost int
}

// ask is what a job asks for.
type ask struct {
	id          model.JobID
	user        model.UserName
	queue       *siteQueue
	priority    int
	elements    int
	least, most int
	oneHost     bool
	tile        int
	gb, gpus    int // on each host
	// either has alternatives, of which the job needs one.
	either    []licenceUse
	label     model.ResourceName
	host      model.HostName
	exclusive bool
	// whole has least count hosts.
	whole bool
	limit time.Duration
	after model.JobID // must be done
}

func (a *ask) String() string {
	return fmt.Sprintf("job %d (%d slots, %d GPUs, -x %t, -m %q, %s)", a.id, a.least, a.gpus, a.exclusive, a.host,
		a.requirement())
}

type licenceUse struct {
	name  model.ResourceName
	units int
}

func between(t *rapid.T, least, most int, what string) int {
	return rapid.IntRange(least, most).Draw(t, what)
}

// seldom draws zero three times in four.
func seldom(t *rapid.T, most int, what string) int {
	if between(t, 0, 3, what+"?") < 3 {
		return 0
	}
	return between(t, 1, most, what)
}

func newSite(t *rapid.T, adjust func(*rapid.T, *site)) *site {
	s := &site{world: newWorld(t), licences: map[model.ResourceName]int{}}
	for i := range between(t, 1, 4, "hosts") {
		s.machines = append(s.machines, &machine{
			name: model.HostName(fmt.Sprint("h", i)), slots: between(t, 1, 6, "slots"), gb: between(t, 2, 8, "GB"),
			gpus:  between(t, 0, 3, "GPUs"),
			label: []model.ResourceName{"", "fast", "big"}[seldom(t, 2, "label")],
		})
	}
	for i := range between(t, 1, 3, "queues") {
		s.queues = append(s.queues, drawQueue(t, model.QueueName(fmt.Sprint("q", i))))
	}
	for _, name := range licenceNames {
		s.licences[name] = between(t, 1, 5, string(name))
	}
	adjust(t, s)
	s.core.Configure(s.config())
	must(0, s.core.Resources().CreateConsumable(model.Consumable{Name: "lic", Total: units(s.licences["lic"])}))
	must(0, s.core.Resources().CreateConsumable(model.Consumable{
		Name: "token", Total: units(s.licences["token"]), NonReplenishable: true,
	}))
	must(0, s.core.Resources().AddLabel("fast", false))
	must(0, s.core.Resources().AddLabel("big", true))
	s.connect()
	for _, m := range s.machines {
		if m.label != "" {
			must(0, s.core.Resources().LabelHosts(m.label, []model.HostName{m.name}, true))
		}
	}
	return s
}

func units(n int) model.Amount { return model.Amount(n) * model.One }

func drawQueue(t *rapid.T, name model.QueueName) *siteQueue {
	q := &siteQueue{
		Queue: model.Queue{
			Name: name, Priority: int32(between(t, 1, 2, "priority")), AllowExclusive: true,
			Factors: model.Factors{RunJob: 3, History: time.Hour},
		},
		slots: seldom(t, 8, "QJOB_LIMIT"), slotsPerUser: seldom(t, 4, "UJOB_LIMIT"),
		slotsPerHost: seldom(t, 3, "HJOB_LIMIT"),
	}
	if seldom(t, 1, "HOSTS") > 0 {
		q.Hosts = "all ~h1"
	}
	if rapid.Bool().Draw(t, "fairshare") {
		for _, user := range sortedKeys(userShares) {
			q.Shares = append(q.Shares, model.Share{
				Kind: model.ShareUser, Name: string(user), Shares: uint32(userShares[user]),
			})
		}
	}
	return q
}

func (s *site) config() *model.Config {
	config := &model.Config{
		Unit: model.MB, MaxArraySize: 100, MaxUserPriority: 4, SleepTime: time.Minute, HostGrace: 1000 * time.Hour,
		ServiceClasses: []model.ServiceClass{{Name: "first"}, {Name: "second"}}, GuaranteePools: s.guarantees,
		Resources: []model.Resource{
			{
				Name: "pool", Kind: model.Numeric, Consumable: true, Release: true,
				Pools: []model.ResourcePool{{Hosts: "all", Value: fmt.Sprint(s.licences["pool"])}},
			},
		},
	}
	for _, q := range s.queues {
		config.Queues = append(config.Queues, q.Queue)
		for i, slots := range [...]int{q.slots, q.slotsPerUser, q.slotsPerHost} {
			if slots > 0 {
				config.Limits = append(config.Limits, model.Limit{
					Name: fmt.Sprint(q.Name, "-", i), Queues: model.Consumers{Written: string(q.Name)},
					Users: model.Consumers{Each: i == 1}, Hosts: model.Consumers{Each: i == 2},
					Caps: []model.Cap{{Resource: model.Slots, Amount: units(slots)}},
				})
			}
		}
	}
	return config
}

func (s *site) connect() {
	for _, m := range s.machines {
		must(0, s.join(model.Host{
			Name: m.name, Slots: int32(m.slots), Memory: model.Bytes(m.gb) * 1024 * model.MB, GPUs: int32(m.gpus),
		}))
	}
}

func (s *site) machine(name model.HostName) *machine {
	return s.machines[slices.IndexFunc(s.machines, func(m *machine) bool { return m.name == name })]
}

func (s *site) drawAsk(t *rapid.T) *ask {
	a := &ask{
		user: anyUser.Draw(t, "user"), queue: s.queues[between(t, 0, len(s.queues)-1, "queue")],
		priority: 2 + seldom(t, 2, "priority"),
		elements: 1 + seldom(t, 5, "elements"), least: []int{1, 1, 1, 2, 2, 3, 5}[between(t, 0, 6, "slots")],
		gb: seldom(t, 5, "GB"), gpus: seldom(t, 2, "GPUs"),
		label:     []model.ResourceName{"", "fast", "big", "", "", ""}[seldom(t, 5, "label")],
		exclusive: seldom(t, 3, "exclusive") == 1,
	}
	a.most = a.least
	switch seldom(t, 4, "shape") {
	case 1:
		a.tile = between(t, 1, 3, "tile")
	case 2:
		a.oneHost = true
	case 3:
		a.oneHost = true
		a.most = a.least + 2
	case 4:
		a.most += 3
	}
	for range []int{0, 0, 0, 1, 1, 2}[between(t, 0, 5, "alternatives")] {
		a.either = append(a.either, licenceUse{
			rapid.SampledFrom(licenceNames).Draw(t, "licence"), between(t, 1, 2, "units"),
		})
	}
	if seldom(t, 2, "-m") == 1 {
		a.host = rapid.SampledFrom(s.machines).Draw(t, "host").name
	}
	if len(s.asks) > 0 && seldom(t, 2, "-w") == 1 {
		a.after = model.JobID(between(t, 1, len(s.asks), "after"))
	}
	return a
}

func (a *ask) requirement() string {
	text := string(a.label)
	var alternatives []string
	for _, use := range a.either {
		alternatives = append(alternatives, fmt.Sprintf("mem=%dGB:%s=%d", a.gb, use.name, use.units))
	}
	if alternatives == nil {
		alternatives = []string{fmt.Sprintf("mem=%dGB", a.gb)}
	}
	text += " rusage[" + strings.Join(alternatives, " || ") + "]"
	if a.oneHost {
		text += " span[hosts=1]"
	} else if a.tile > 0 {
		text += fmt.Sprintf(" span[ptile=%d]", a.tile)
	}
	return text
}

func (s *site) submit(a *ask, adjust ...func(*model.Job)) {
	request := &model.Request{
		Resources: a.requirement(), Unit: model.MB, Hosts: model.HostList(a.host), Exclusive: a.exclusive,
		WholeHosts: a.whole,
	}
	if a.gpus > 0 {
		request.GPU = fmt.Sprint("num=", a.gpus)
	}
	n := scheduler.NewJob{Queues: []model.QueueName{a.queue.Name}, Job: &model.Job{
		MinSlots: int32(a.least), MaxSlots: int32(a.most), Priority: int32(a.priority), Request: request,
		Limits: model.Limits{Run: a.limit}, Array: &model.Array{},
	}}
	n.Elements.AddRange(1, model.Index(a.elements), 1)
	if a.after != 0 {
		n.After = must(depend.Parse(fmt.Sprintf("done(%d)", a.after)))
	}
	for _, change := range adjust {
		change(n.Job)
	}
	s.commit() // history must have what has just ended
	a.id = must(s.submitAll(scheduler.Submission{User: a.user, Jobs: []scheduler.NewJob{n}})).First
	s.asks = append(s.asks, a)
}

func (s *site) askOf(id model.RunID) *ask { return s.asks[id.Job-1] }

func (s *site) toggleHost(t *rapid.T) {
	m := rapid.SampledFrom(s.machines).Draw(t, "host")
	m.closed = !m.closed
	if m.closed {
		must(0, s.core.CloseHost(m.name, "admin", ""))
	} else {
		must(0, s.core.OpenHost(m.name))
	}
}

func (s *site) relabel(t *rapid.T) {
	m := rapid.SampledFrom(s.machines).Draw(t, "host")
	m.label = []model.ResourceName{"", "fast", "big"}[between(t, 0, 2, "label")]
	for _, label := range [...]model.ResourceName{"fast", "big"} {
		must(0, s.core.Resources().LabelHosts(label, []model.HostName{m.name}, label == m.label))
	}
}

// setLicence changes a total, and returns whose.
func (s *site) setLicence(t *rapid.T) model.ResourceName {
	name := rapid.SampledFrom(licenceNames).Draw(t, "licence")
	s.licences[name] = between(t, 0, 5, "total")
	if name == "pool" {
		s.core.Configure(s.config())
	} else {
		must(0, s.core.Resources().SetConsumable(name, units(s.licences[name])))
	}
	return name
}

// licenceOf returns what a run has taken.
func licenceOf(run model.Run) (use licenceUse) {
	if run.Allocation != nil {
		for _, h := range run.Allocation.Holdings {
			if slices.Contains(licenceNames, h.Resource) {
				use = licenceUse{h.Resource, use.units + int(h.Amount/model.One)}
			}
		}
	}
	return use
}
