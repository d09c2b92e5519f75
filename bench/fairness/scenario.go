package fairness

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	minute = time.Minute
	hour   = time.Hour
	day    = 24 * time.Hour

	hostMemoryGB = 64
)

// Any resource but these is a licence.
const (
	slots    model.ResourceName = "slots"
	memoryGB model.ResourceName = "mem"
	gpus     model.ResourceName = "ngpus_physical"
)

type amounts map[model.ResourceName]int

// scenario is a cluster, and what its users do. By default it is a week on one host of 8 slots, with equal shares.
type scenario struct {
	hosts, hostSlots, hostGPUs int
	licences                   amounts
	// successors is how many staged runs each host asks for. All jobs must then be of one slot.
	successors int32
	// shares are the USER_SHARES of the queue "normal", and keys are further lines of it.
	shares, keys string
	// otherQueue has the lines of a second queue, "other", in which shares are equal.
	otherQueue string
	// groups has the rows of a UserGroup table, and limit the lines of a Limit.
	groups, limit string
	lsfFormula    bool

	streams []stream
	lasts   time.Duration
}

// stream is like jobs of one user. By default it has always more of them waiting than the cluster could start.
type stream struct {
	user  model.UserName
	queue model.QueueName
	group model.GroupName

	project   string
	asks      amounts // for each job, which has one slot unless this says otherwise
	exclusive bool
	runLimit  time.Duration
	// length is the mean run time, or if exact is set that of every job.
	length time.Duration
	exact  bool

	// from is when the first job is submitted.
	from time.Duration
	// keeps, if set, is how many unfinished jobs the user has: each that ends is replaced.
	keeps int
	// every, if set, has the user submit one job at that interval, and no others.
	every time.Duration
	// then is what the user does to each job once it has first run for thenAfter.
	then      []command
	thenAfter time.Duration
}

func (s scenario) withDefaults() scenario {
	s.hosts = cmp.Or(s.hosts, 1)
	s.hostSlots = cmp.Or(s.hostSlots, 8)
	s.shares = cmp.Or(s.shares, "[default,1]")
	s.lasts = cmp.Or(s.lasts, 7*day)
	return s
}

// withLSFFormula also turns off collecting, which LSF does only where a queue asks for it.
func (s scenario) withLSFFormula() scenario {
	s.lsfFormula = true
	if !strings.Contains(s.keys, "_RESERVE") {
		s.keys += "\nSLOT_RESERVE = N"
	}
	return s
}

func (s scenario) capacity(resource model.ResourceName) int {
	switch resource {
	case slots:
		return s.hosts * s.hostSlots
	case memoryGB:
		return s.hosts * hostMemoryGB
	case gpus:
		return s.hosts * s.hostGPUs
	default:
		return s.licences[resource]
	}
}

// files returns the scenario's configuration, as an administrator would write it.
func (s scenario) files() fstest.MapFS {
	files := fstest.MapFS{}
	add := func(file, section string, lines ...string) {
		files[file] = cmp.Or(files[file], &fstest.MapFile{})
		files[file].Data = fmt.Appendf(files[file].Data, "Begin %s\n%s\nEnd %[1]s\n", section,
			strings.Join(lines, "\n"))
	}
	add("lsb.queues", "Queue", "QUEUE_NAME = normal", "PRIORITY = 30", "EXCLUSIVE = Y",
		"FAIRSHARE = USER_SHARES["+s.shares+"]", s.keys)
	if s.otherQueue != "" {
		add("lsb.queues", "Queue", "QUEUE_NAME = other", "FAIRSHARE = USER_SHARES[[default,1]]", s.otherQueue)
	}
	if s.groups != "" {
		add("lsb.users", "UserGroup", "GROUP_NAME GROUP_MEMBER USER_SHARES", s.groups)
	}
	if s.limit != "" {
		add("lsb.resources", "Limit", "NAME = limit", s.limit)
	}
	if s.lsfFormula {
		add("lsb.params", "Parameters", "RUN_JOB_FACTOR = 3", "CPU_TIME_FACTOR = 0.7", "RUN_TIME_FACTOR = 0.7")
	}
	return files
}

// config refuses even a warning, since a key without effect would make the scenario another one.
func (s scenario) config() (_ *model.Config, err error) {
	dir, err := os.MkdirTemp("", "scoria-fairness-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.CopyFS(dir, s.files()); err != nil {
		return nil, err
	}
	source, err := conf.Open(dir)
	if err != nil {
		return nil, err
	}
	parsed := source.Parse(epoch.Std(), everybody{})
	if len(parsed.Problems) > 0 {
		return nil, fmt.Errorf("its configuration has problems: %v", parsed.Problems)
	}
	return parsed.Config, nil
}

// everybody is a conf.Directory in which each name is a user's.
type everybody struct{}

func (everybody) IsUser(string) (bool, error)                 { return true, nil }
func (everybody) GroupMembers(string) ([]string, bool, error) { return nil, false, nil }
func (everybody) Ask(string, ...string) (string, error)       { return "", errors.ErrUnsupported }

func (s *stream) slots() int { return cmp.Or(s.asks[slots], 1) }

// newJob returns what bsub would make of one of the stream's jobs.
func (s *stream) newJob(config *model.Config) *model.Job {
	var rusage []string
	for _, resource := range slices.Sorted(maps.Keys(s.asks)) {
		if resource == memoryGB {
			rusage = append(rusage, fmt.Sprintf("rusage[mem=%dGB]", s.asks[resource]))
		} else if resource != slots && resource != gpus {
			rusage = append(rusage, fmt.Sprintf("rusage[%s=%d]", resource, s.asks[resource]))
		}
	}
	request := config.RequestFor(strings.Join(rusage, "\n"))
	request.Exclusive = s.exclusive
	if s.asks[gpus] > 0 {
		request.GPU = fmt.Sprintf("num=%d", s.asks[gpus])
	}
	return &model.Job{
		Command: "work", Group: s.group, Project: s.project, Request: &request,
		MinSlots: int32(s.slots()), MaxSlots: int32(s.slots()), Limits: model.Limits{Run: s.runLimit},
	}
}

// drawLength gives log-normal run times: one in twenty is under 0.4 of the mean, and one in twenty over twice it.
func (s *stream) drawLength(random *rand.Rand) time.Duration {
	const sigma = 0.5
	if s.exact {
		return s.length
	}
	return time.Duration(float64(s.length) * math.Exp(sigma*random.NormFloat64()-sigma*sigma/2))
}
