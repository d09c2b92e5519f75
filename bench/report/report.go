// Package report measures what a report costs a real master, over a history and over one ten times as long.
package report

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/bench/internal/daemon"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

// Options configure Run.
type Options struct {
	Program string
	// Runs is the size of the shorter history.
	Runs int
}

// Measure is the cost of one report.
type Measure struct {
	Runs    int     `json:"runs"`
	Seconds float64 `json:"seconds"`
	// PeakRSS is the master's, in bytes.
	PeakRSS uint64 `json:"peak_rss"`
}

// Result has the shorter history first.
type Result [2]Measure

// Summary says it in words.
func (r Result) Summary() string {
	var text strings.Builder
	for _, m := range r {
		fmt.Fprintf(&text, "%10d runs: %6.2f s, %d MB peak RSS\n", m.Runs, m.Seconds, m.PeakRSS/1e6)
	}
	fmt.Fprintf(&text, "Ten times the runs take %.1f times as long, and %.2f times the memory.\n",
		r[1].Seconds/r[0].Seconds, float64(r[1].PeakRSS)/float64(r[0].PeakRSS))
	return text.String()
}

// Run makes each history in a temporary folder.
func Run(ctx context.Context, opts Options) (result Result, err error) {
	for i, runs := range [...]int{opts.Runs, 10 * opts.Runs} {
		if result[i], err = measure(ctx, opts.Program, runs); err != nil {
			return result, err
		}
	}
	return result, nil
}

// span is how far back a history goes.
const span = 300 * 24 * time.Hour

func measure(ctx context.Context, program string, runs int) (m Measure, err error) {
	dir, err := os.MkdirTemp("", "scoria-report-")
	if err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	master := &daemon.Master{
		Program: program, Dir: dir, Flags: []string{"--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"},
		Died: make(chan struct{}, 1),
	}
	if err := master.Start(ctx); err != nil {
		return m, err
	} else if err := master.Stop(); err != nil {
		return m, err
	} else if err := fill(ctx, filepath.Join(dir, "master", "store"), runs); err != nil {
		return m, err
	} else if err := master.Start(ctx); err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, master.Stop()) }()

	began := time.Now()
	usage, err := master.Admin.Report(ctx, api.UsageQuery{Since: began.Add(-span - 24*time.Hour)})
	if err != nil {
		return m, err
	} else if usage.All.Runs != runs {
		return m, fmt.Errorf("the report has %d runs of %d", usage.All.Runs, runs)
	}
	m = Measure{Runs: runs, Seconds: time.Since(began).Seconds()}
	used, err := master.Usage()
	m.PeakRSS = used.Memory
	return m, err
}

// fill writes made-up outcomes to a store, as rounds of a master would.
func fill(ctx context.Context, dir string, runs int) (err error) {
	const perRound = 2000
	store, err := storage.Open(dir, storage.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	if _, err := store.Replay(func([]model.Record) error { return nil }); err != nil {
		return err
	}
	h := history{random: rand.New(rand.NewPCG(1, 1))}
	first := model.TimeOf(time.Now().Add(-span))
	for made := 0; made < runs && err == nil; made += perRound {
		now := first.Add(time.Duration(float64(span) * float64(made) / float64(runs)))
		round := model.Round{Outcomes: h.outcomes(now, min(perRound, runs-made))}
		round.Records = []model.Record{{At: now, Event: model.JobIDsUsed{Last: h.lastID}}}
		err = errors.Join(ctx.Err(), store.Append(round)())
	}
	return err
}

// history is that of 200 users. Five runs in six are elements of arrays, which end five at a time.
type history struct {
	random *rand.Rand
	lastID model.JobID
}

func (h *history) outcomes(now model.Time, count int) (outcomes []model.Outcome) {
	for len(outcomes) < count {
		h.lastID++
		user := h.random.IntN(200)
		j := &model.Job{
			ID: h.lastID, User: model.UserName(fmt.Sprint("user", user)), MinSlots: 1, MaxSlots: 1,
			Project: fmt.Sprint("chip", h.random.IntN(20)), Queue: model.QueueName(fmt.Sprint("queue", user%5)),
			Command: fmt.Sprint("./simulate --seed ", h.lastID), SubmittedAt: now.Add(-2 * time.Hour),
		}
		team := model.GroupName(fmt.Sprint("team", user%10))
		account := model.Account{Queue: j.Queue, Project: j.Project, Group: team}
		if h.lastID%2 == 0 {
			outcomes = append(outcomes, h.outcome(j, 0, account, now))
			continue
		}
		j.Array = &model.Array{Spec: "[1-5]", End: 5, Step: 1}
		for index := range model.Index(5) {
			outcomes = append(outcomes, h.outcome(j, index+1, account, now))
		}
	}
	return outcomes[:count]
}

func (h *history) outcome(j *model.Job, index model.Index, account model.Account, now model.Time) model.Outcome {
	length := time.Duration(1 + h.random.Int64N(int64(time.Hour)))
	began := now.Add(-length)
	usage := model.Usage{CPU: length / 2, MaxMemory: model.Bytes(h.random.IntN(4000)) * model.MB}
	return model.Outcome{
		Job: j, Exit: model.Exit{At: now},
		Run: model.Run{
			ID: model.RunID{Job: j.ID, Index: index, Attempt: 1}, Slots: 1, AssignedAt: began, Usage: usage,
			Host: model.HostName(fmt.Sprint("host", h.random.IntN(1000))), Launch: model.Launch{At: began},
		},
		Charge: model.Charge{
			Account: account, Begin: began, CPU: usage.CPU, HasRun: true, Wait: began.Sub(j.SubmittedAt), IsFirst: true,
			Stretches: []model.Stretch{
				{Length: length, Slots: 1, Held: []model.Quantity{{Resource: model.Memory, Amount: 4096 * model.One}}},
			},
		},
	}
}
