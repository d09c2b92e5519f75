package storm

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/bench/internal/regress"
)

// The workload at full scale and a speed-up of 1.
const (
	fullJobs, fullHosts = 1_000_000, 997
	hostSlots           = 100
	lastHostSlots       = 20 // at full scale only
	users               = 8

	rounds, stepsPerRound = 5, 40
	roundGap, stepGap     = 300 * time.Second, time.Second
	// A job runs for a whole number of seconds in [shortestRun, shortestRun+runSpread).
	shortestRun, runSpread = 180, 120

	sharesQueue = "normal"
	sharesWarm  = 300 * time.Second
)

var (
	queues = [...]string{"normal", "owners", "priority", "idle", "short"}
	// entitlements are the users' parts of sharesQueue while all have work waiting.
	entitlements = [users]float64{1. / 48, 2. / 48, 3. / 48, 1. / 6, 1. / 6, 1. / 6, 1. / 8, 1. / 4}
)

// workload is what to submit, and when. A smaller storm keeps the timetable and
// has smaller arrays.
type workload struct {
	Options
	batches []batch
	slots   []int // of each host
}

// batch is one array or, with Single, one packed request.
type batch struct {
	number int
	due    time.Duration
	user   int
	queue  string
	size   int
	class
	// after, if set, is the batch that must be done first.
	after *batch
}

func userName(number int) string { return "u" + strconv.Itoa(number) }

func (b *batch) width() int { return max(1, int(b.slots)) }

func newWorkload(opts Options) *workload {
	w := &workload{Options: opts}
	w.Single = w.Single || w.Regress
	w.Jitter = w.Jitter || w.Regress
	const jobsPerHost = 1000
	if w.Jobs == 0 && (w.Hosts == 0 || w.Hosts == fullHosts) {
		w.Jobs = fullJobs
	}
	if w.Hosts == 0 && w.Jobs == fullJobs {
		w.Hosts = fullHosts
	}
	w.Jobs, w.Hosts = cmp.Or(w.Jobs, w.Hosts*jobsPerHost), cmp.Or(w.Hosts, max(1, w.Jobs/jobsPerHost))
	w.slots = slices.Repeat([]int{hostSlots}, w.Hosts)
	if w.Hosts == fullHosts {
		w.slots[fullHosts-1] = lastHostSlots
	}

	perStep := len(queues)
	if w.Mixed {
		perStep = mixedPerStep
		if opts.Jobs == 0 {
			w.Jobs /= meanWidth
		}
	}
	count := rounds * stepsPerRound * perStep
	w.batches = make([]batch, 0, count) // they point at each other
	latest := map[int]*batch{}
	for i := range count {
		step := i / perStep
		b := batch{
			number: len(w.batches), user: step % users, queue: queues[i%len(queues)],
			due:  w.scale(time.Duration(step/stepsPerRound)*roundGap + time.Duration(step%stepsPerRound)*stepGap),
			size: w.Jobs*(i+1)/count - w.Jobs*i/count,
		}
		if w.gated() {
			b.due = 0
			b.queue = sharesQueue
		}
		if w.Mixed {
			b.user = i % mixedUsers
			b.class = mixedClass(i)
			if (i+i/dependentEvery)%dependentEvery == 0 {
				b.after = latest[b.user]
			}
		}
		if b.size > 0 {
			w.batches = append(w.batches, b)
			latest[b.user] = &w.batches[b.number]
		}
	}
	return w
}

// gated says that all is submitted to one queue before that is started.
func (w *workload) gated() bool { return w.Shares || w.Peak }

func (w *workload) scale(d time.Duration) time.Duration { return time.Duration(float64(d) / w.Speedup) }

func (w *workload) totalSlots() (total int) {
	for _, slots := range w.slots {
		total += slots
	}
	return total
}

// fullAt returns when the timetable has submitted a job for every slot, if ever.
func (w *workload) fullAt() (time.Duration, bool) {
	lacking := w.totalSlots()
	for _, b := range w.batches {
		lacking -= b.size * b.width()
		if lacking <= 0 {
			return b.due, true
		}
	}
	return 0, false
}

// draw returns the run time of a batch's element, counted from 1.
func (w *workload) draw(batch, element int) time.Duration {
	if w.Peak {
		return 0
	} else if !w.Jitter {
		element = 0
	}
	source := rand.NewPCG(w.Seed, uint64(batch)<<32|uint64(element))
	source.Uint64() // neighbouring seeds begin alike
	return w.scale(time.Duration(shortestRun+source.Uint64()%runSpread) * time.Second)
}

// environment is about the size of a login shell's, unless it is a regression's.
func (w *workload) environment(user string) []api.Text {
	if w.Regress {
		return regress.Case{User: user}.Environment()
	}
	env := []api.Text{api.Text("USER=" + user), api.Text("HOME=/home/" + user), "PATH=/usr/local/bin:/usr/bin:/bin"}
	for i := range 40 {
		env = append(env, api.Text(fmt.Sprintf("TOOL_%d_HOME=/opt/tools/vendor-%d/release/linux-x86_64", i, i)))
	}
	return env
}

// requests returns what a batch submits. A command tells its host how long to run.
func (w *workload) requests(b batch) []api.JobRequest {
	sleep := func(element int) string {
		return "/bin/sleep " + strconv.FormatFloat(w.draw(b.number, element).Seconds(), 'f', -1, 64)
	}
	request := api.JobRequest{Queues: []string{b.queue}, Name: "test"}
	b.apply(&request)
	if !w.Single {
		request.Array = fmt.Sprintf("[1-%d]", b.size)
		request.Command = api.Text(sleep(0))
		if w.Jitter {
			request.Command = api.Text(fmt.Sprintf("./sleep-as-drawn %d", b.number))
		}
		return []api.JobRequest{request}
	}
	requests := make([]api.JobRequest, b.size)
	for i := range requests {
		request.Command = api.Text(fmt.Sprintf("%s # %d.%d", sleep(i+1), b.number, i+1))
		requests[i] = request
		if w.Regress {
			regress.Case{User: userName(b.user), Suite: b.number, Number: i + 1}.DescribeInPack(&requests[i])
		}
	}
	return requests
}

// runTime reads a command that requests wrote.
func (w *workload) runTime(command string, index int) (time.Duration, error) {
	program, rest, _ := strings.Cut(command, " ")
	argument, _, _ := strings.Cut(rest, " ")
	if program == "/bin/sleep" {
		return time.ParseDuration(argument + "s")
	}
	batch, err := strconv.Atoi(argument)
	return w.draw(batch, index), err
}
