package monitor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/internal/master/series"
)

type kind uint8

const (
	gauge kind = iota
	counter
	histogram
)

// family is one figure, under the same name in /metrics and in the time series. No label has users'
// own words, and those of users and accounts are bounded by mostNames.
type family struct {
	name, help string
	kind       kind
	labels     []string
	// bounds are a histogram's. It is counted by bucket, under the label "le".
	bounds []float64
}

// mostNames bounds the users, or the accounts, that a family tells apart. The rest are "(others)".
const mostNames = 200

const others = series.Others

var families []*family

func declare(k kind, name, help string, labels ...string) *family {
	families = append(families, &family{name: name, help: help, kind: k, labels: labels})
	return families[len(families)-1]
}

// declareSeconds has ten buckets to each power of ten between two, so that a percentile above the
// first is within 28% of the truth.
func declareSeconds(name, help string, leastPower, mostPower int) *family {
	f := declare(histogram, name, help, "le")
	for power := leastPower; power < mostPower; power++ {
		for _, step := range strings.Fields("1.25 1.6 2 2.5 3.2 4 5 6.3 8 10") {
			bound, _ := strconv.ParseFloat(fmt.Sprint(step, "e", power), 64) // multiplying would leave a tail of digits
			f.bounds = append(f.bounds, bound)
		}
	}
	return f
}

func familyNamed(among []*family, name string) *family {
	if i := slices.IndexFunc(among, func(f *family) bool { return f.name == name }); i >= 0 {
		return among[i]
	}
	return nil
}

func (f *family) key(labels ...string) series.Key { return series.KeyOf(f.name, labels...) }

// bucketKey takes one past the bounds for the bucket that has none.
func (f *family) bucketKey(i int) series.Key {
	if i == len(f.bounds) {
		return f.key("+Inf")
	}
	return f.key(strconv.FormatFloat(f.bounds[i], 'g', -1, 64))
}

var originLabels = []string{"pool", "instance_type", "zone"}

var (
	slots          = declare(gauge, "slots", "Slots of the hosts that are connected.")
	slotsUsed      = declare(gauge, "slots_used", "Slots that jobs have on those hosts, up to all that each has.")
	hosts          = declare(gauge, "hosts", "Hosts with slots, by whether they take jobs.", "state")
	cpus           = declare(gauge, "cpus", "CPUs of the hosts that are connected.")
	cpusUsed       = declare(gauge, "cpus_used", "CPUs that are busy, as those hosts measure it.")
	memory         = declare(gauge, "memory_bytes", "Memory of the hosts that are connected.")
	memoryReserved = declare(gauge, "memory_reserved_bytes", "Memory that jobs have reserved.")
	memoryUsed     = declare(gauge, "memory_used_bytes", "Memory that is in use, as those hosts measure it.")

	jobs = declare(gauge, "jobs", "Jobs and array elements that are waiting, or have started.", "queue",
		"state")
	startedJobs = declare(gauge, "started_jobs", "Those that have started, by whether they run.", "queue", "state")
	waitingJobs = declare(gauge, "waiting_jobs",
		"Jobs and array elements that wait, by the first thing in their way.", "reason", "subject")
	queueSlots     = declare(gauge, "queue_slots", "Slots of a queue's jobs, by their state.", "queue", "state")
	queueSlotLimit = declare(gauge, "queue_slot_limit", "A queue's QJOB_LIMIT.", "queue")
	userSlots      = declare(gauge, "user_slots", "Slots that a user's jobs have.", "user")
	accountSlots   = declare(gauge, "account_slots", "Slots that a fairshare account has.", "queue", "account")
	accountDue     = declare(gauge, "account_entitled_slots",
		"Slots that its shares entitle it to, among the accounts with work.", "queue", "account")

	resourceCapacity = declare(gauge, "resource_capacity", "The total of a licence or another shared resource.",
		"resource")
	resourceUsed    = declare(gauge, "resource_used", "What jobs hold of it.", "resource")
	resourceWaiting = declare(gauge, "resource_waiting_jobs",
		"Jobs and array elements that ask for it and wait for nothing but room.", "resource")

	poolSlots = declare(gauge, "pool_slots", "A pool's capacity in slots.", "pool", "state")
	poolHosts = declare(gauge, "pool_hosts", "A pool's capacity in hosts.", "pool", "state")
	poolCost  = declare(gauge, "pool_hourly_cost", "What a pool's hosts cost, by the prices of lsb.pools.", "pool")

	capacityHosts  = declare(gauge, "capacity_hosts", "Hosts with slots that are connected.", originLabels...)
	capacitySlots  = declare(gauge, "capacity_slots", "Their slots.", originLabels...)
	capacityMemory = declare(gauge, "capacity_memory_bytes", "Their memory.", originLabels...)
	capacityCost   = declare(gauge, "capacity_hourly_cost", "What pools' machines cost, connected or not.",
		originLabels...)

	submitted = declare(counter, "jobs_submitted_total", "Jobs and array elements accepted.", "queue")
	started   = declare(counter, "jobs_started_total",
		"Jobs and array elements sent to a host, each time that they are.", "queue")
	finished = declare(counter, "jobs_finished_total", "Jobs and array elements that have finished.", "queue",
		"state")
	transitions = declare(counter, "job_transitions_total",
		"Changes of state of jobs and array elements, submissions included.", "queue")
	misses = declare(counter, "placement_failures_total",
		"Tries at placing a job that have failed. Each settles all jobs that ask the same.", "reason")
	queries = declare(counter, "queries_total", "Queries of the API and of pages.", "user")
	records = declare(counter, "log_records_total", "Events written to the log.")

	joins      = declare(counter, "host_joins_total", "Hosts that have connected.", originLabels...)
	leaves     = declare(counter, "host_leaves_total", "Hosts that have gone away.", originLabels...)
	placements = declare(counter, "placements_total", "Jobs and array elements sent to hosts.", originLabels...)
	failedRuns = declare(counter, "failed_runs_total", "Runs that have failed without being killed.",
		originLabels...)
	failedLaunches = declare(counter, "failed_launches_total", "Machines that were not launched, or were of no use.",
		originLabels...)

	waits = declareSeconds("job_wait_seconds",
		"Time from a job's submission or rerun until it is first sent to a host.", -2, 6)
	deciding = declareSeconds("round_decide_seconds", "Time that the core spent on a round.", -5, 0)
	syncing  = declareSeconds("round_sync_seconds", "Time that a round took to become durable.", -4, 1)
)
