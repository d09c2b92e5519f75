// Package unlike sets what the single jobs of a regression cost a real master against what like jobs do, which differ
// only in their commands. There are no hosts.
package unlike

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/bench/internal/daemon"
	"github.com/scoria-sched/scoria/bench/internal/regress"
)

// Options configure Run.
type Options struct {
	Program string
	// Jobs is how many wait during a restart. A fiftieth as many are sent one by one.
	Jobs int
}

const perPack, oneByOnePart, restarts = 1000, 50, 3

// Cost is that of one job.
type Cost struct {
	// CPU and Written are of sending it by itself as bsub does, with its whole environment, and then killing it.
	CPU     time.Duration `json:"cpu_ns"`
	Written uint64        `json:"written_bytes"`
	// Restart is its part of a restart's median time, and Memory of the peak after one.
	Restart time.Duration `json:"restart_ns"`
	Memory  uint64        `json:"memory_bytes"`
}

// Result has both kinds.
type Result struct {
	Like   Cost `json:"like"`
	Unlike Cost `json:"unlike"`
}

// Summary is a table.
func (r Result) Summary() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FOR EACH JOB\tLIKE\tUNLIKE\tMORE\tRATIO")
	row := func(name string, like, unlike float64) {
		fmt.Fprintf(table, "%s\t%.0f\t%.0f\t%.0f\t%.2f\n", name, like, unlike, unlike-like, unlike/like)
	}
	row("Master's CPU, µs", r.Like.CPU.Seconds()*1e6, r.Unlike.CPU.Seconds()*1e6)
	row("Bytes written", float64(r.Like.Written), float64(r.Unlike.Written))
	row("Restart, ns", float64(r.Like.Restart), float64(r.Unlike.Restart))
	row("Bytes of memory", float64(r.Like.Memory), float64(r.Unlike.Memory))
	_ = table.Flush() // into memory
	return text.String()
}

// Run gives each kind new masters, in temporary folders.
func Run(ctx context.Context, opts Options) (r Result, err error) {
	for _, m := range []meter{{opts, &r.Like, false}, {opts, &r.Unlike, true}} {
		for _, measure := range []func(context.Context, *daemon.Master) error{m.sendOneByOne, m.restart} {
			if err := onNewMaster(ctx, opts.Program, measure); err != nil {
				return r, err
			}
		}
	}
	return r, nil
}

func onNewMaster(ctx context.Context, program string, use func(context.Context, *daemon.Master) error) (err error) {
	dir, err := os.MkdirTemp("", "scoria-unlike-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	master := &daemon.Master{
		Program: program, Dir: dir, Flags: []string{"--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"},
		Died: make(chan struct{}, 1),
	}
	if err := master.Start(ctx); err != nil {
		return err
	}
	err = use(ctx, master)
	return errors.Join(err, master.Stop())
}

// meter measures one kind.
type meter struct {
	Options
	cost     *Cost
	isUnlike bool
}

// job returns the i-th, as yet with only its command. Like jobs are all the first case.
func (m meter) job(i int) (regress.Case, api.JobRequest) {
	request := api.JobRequest{Command: api.Text(fmt.Sprint("./simulate --run ", i))}
	if !m.isUnlike {
		i = 0
	}
	return regress.Case{User: "ana", Suite: i / perPack, Number: 1 + i%perPack}, request
}

func (m meter) sendOneByOne(ctx context.Context, master *daemon.Master) error {
	count := max(1, m.Jobs/oneByOnePart)
	before, err := master.Usage()
	for i := 0; i < count && err == nil; i++ {
		c, request := m.job(i)
		c.Describe(&request)
		submission := api.Submission{Dir: c.Dir(), Env: c.Environment(), Jobs: []api.JobRequest{request}}
		_, err = master.Admin.Submit(ctx, submission)
	}
	if err != nil {
		return err
	}
	killed, err := master.Admin.Control(ctx, api.JobControl{Action: api.Kill, All: true})
	if err == nil && len(killed) != count {
		err = fmt.Errorf("%d of %d jobs were killed", len(killed), count)
	}
	after, usageErr := master.Usage()
	m.cost.CPU = (after.CPU - before.CPU) / time.Duration(count)
	m.cost.Written = (after.Written - before.Written) / uint64(count)
	return errors.Join(err, usageErr)
}

func (m meter) restart(ctx context.Context, master *daemon.Master) error {
	first, _ := m.job(0)
	for sent := 0; sent < m.Jobs; {
		pack := api.Submission{Dir: first.Dir(), Env: first.Environment()}
		for ; len(pack.Jobs) < perPack && sent < m.Jobs; sent++ {
			c, request := m.job(sent)
			c.DescribeInPack(&request)
			pack.Jobs = append(pack.Jobs, request)
		}
		if _, err := master.Admin.Submit(ctx, pack); err != nil {
			return err
		}
	}
	var times []time.Duration
	for range restarts {
		if err := master.Stop(); err != nil {
			return err
		}
		began := time.Now()
		if err := master.Start(ctx); err != nil {
			return err
		}
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	usage, err := master.Usage()
	m.cost.Restart = times[restarts/2] / time.Duration(m.Jobs)
	m.cost.Memory = usage.Memory / uint64(m.Jobs)
	return errors.Join(err, m.checkAllWait(ctx, master))
}

func (m meter) checkAllWait(ctx context.Context, master *daemon.Master) error {
	queues, err := master.Admin.Queues(ctx, false)
	if err == nil && queues[0].Slots.Pending != m.Jobs {
		return fmt.Errorf("%d of %d jobs wait after a restart", queues[0].Slots.Pending, m.Jobs)
	}
	return err
}
