package lsf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/submit"
	"github.com/scoria-sched/scoria/internal/text"
)

// remoteTask is what lsrun and lsgrun have in common.
type remoteTask struct {
	hosts             []string
	requirement       string
	terminal, verbose bool
	command           []string
}

// parse stops at the command, whose options are its own.
func (t *remoteTask) parse(c *invocation, own option.Table) error {
	uses, command, err := c.withHelp(append(own,
		option.Text("R", `"REQUIREMENT"`, "what it needs of a host, as for bsub", &t.requirement),
		option.Flag("P", "with a terminal", &t.terminal),
		option.Flag("S", "the same, for a shell", &t.terminal),
		option.Flag("v", "say where it runs", &t.verbose),
	)).Scan(c.args)
	if err = cmp.Or(err, option.Apply(uses)); err != nil {
		return err
	} else if len(command) == 0 {
		return fmt.Errorf("Usage: %s", c.usage)
	}
	t.command = command
	return nil
}

// hostsOption refuses an empty list, which would stand for any host.
func (t *remoteTask) hostsOption(help string) option.Option {
	return option.Option{Name: "m", Value: `"HOST ..."`, Help: help, Set: func(text string) error {
		if len(splitList(text)) == 0 {
			return errors.New("-m: No host is specified")
		}
		t.hosts = append(t.hosts, splitList(text)...)
		return nil
	}}
}

// line passes each word on as it is. One word alone is a line for the shell, unless it names a file.
func (t *remoteTask) line() string {
	if len(t.command) > 1 {
		return text.ShellQuote(t.command...)
	} else if _, err := os.Stat(t.command[0]); err == nil {
		return text.ShellQuote(t.command[0]) + " " // bsub would take the bare name for a script with options in it
	}
	return t.command[0]
}

// job is what bsub -I would make of the task.
func (t *remoteTask) job() (*submit.Job, error) {
	args := []string{"-I"}
	if t.terminal {
		args[0] = "-Is"
	}
	if t.hosts != nil {
		args = append(args, "-m", strings.Join(t.hosts, " "))
	}
	if t.requirement != "" {
		args = append(args, "-R", t.requirement)
	}
	job := new(submit.Job)
	uses, _, err := job.Options().Scan(args)
	if err != nil {
		return nil, err
	}
	return job, job.Complete(uses, []string{t.line()}, nil)
}

// lsrun runs its task as an interactive job, so that the task is admitted, contained and counted like any other.
func lsrun(c *invocation) error {
	var t remoteTask
	err := t.parse(c, option.Table{
		t.hostsOption("on one of these hosts, ranges and groups"),
		option.Flag("L", "go through the cluster even for this host, as is always done", new(bool)),
	})
	if err != nil {
		return err
	}
	job, err := t.job()
	if err != nil {
		return notSubmitted(err)
	}
	pendTimeout, err := c.readPendTimeout(job)
	if err != nil {
		return notSubmitted(err)
	}
	c.quiet = !t.verbose
	submission, err := c.newSubmission([]*submit.Job{job})
	if err != nil {
		return notSubmitted(err)
	}
	receipt, err := c.sendSubmission(submission)
	if err != nil {
		return notSubmitted(err)
	}
	c.notes = slices.Concat(c.notes, receipt.Warnings, job.Warnings)
	c.printNotes() // before the wait
	return c.attach(receipt.Jobs[0].ID, job.Interactive, pendTimeout)
}

// groupTask is one run of lsgrun.
type groupTask struct {
	remoteTask
	hostFile            string
	count               int
	withInput, parallel bool
}

func lsgrun(c *invocation) error {
	var g groupTask
	err := g.parse(c, option.Table{
		g.hostsOption("on each of these hosts, ranges and groups"),
		option.Text("f", "FILE", "on each host in the file", &g.hostFile),
		hostCountOption("on so many hosts, the least busy", &g.count),
		option.Flag("p", "on all at once, and not on one after another", &g.parallel),
		option.Flag("i", "pass on the input", &g.withInput),
	})
	if err != nil {
		return err
	} else if g.parallel && (g.withInput || g.terminal) {
		return errors.New("-p cannot be used with -i, -P or -S")
	}
	hosts, err := g.chooseHosts(c)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(c, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	const mostAtOnce = 256
	places := make(chan struct{}, 1)
	if g.parallel {
		places = make(chan struct{}, mostAtOnce)
	}
	results := make([]error, len(hosts))
	var tasks sync.WaitGroup
	for i, host := range hosts {
		places <- struct{}{}
		tasks.Go(func() {
			results[i] = g.runOn(ctx, host)
			<-places
		})
	}
	tasks.Wait()
	return cmp.Or(results...)
}

// takesJobs reports whether a job for the host would start once it has room.
func takesJobs(h api.Host) bool {
	return h.Connected && h.MaxSlots > 0 && h.Closure == nil && h.Fault == nil
}

// chooseHosts returns all that are named, or else those that are fit for the task.
func (g *groupTask) chooseHosts(c *invocation) ([]api.Host, error) {
	if g.hostFile != "" {
		listed, err := readHostFile(g.hostFile)
		if err != nil {
			return nil, err
		} else if len(listed) == 0 {
			return nil, fmt.Errorf("%s names no host", g.hostFile)
		}
		g.hosts = append(g.hosts, listed...)
	}
	if g.hosts == nil && g.count == 0 && g.requirement == "" {
		return nil, errors.New("One of -m, -f, -n and -R must be specified")
	}
	query := api.HostQuery{Names: g.hosts, Requirement: api.Text(g.requirement), Ranked: g.count > 0}
	hosts, err := c.chooseHosts(hostChoice{HostQuery: query})
	if err != nil || g.hosts != nil && g.count == 0 {
		return hosts, err
	}
	hosts = slices.DeleteFunc(hosts, func(h api.Host) bool { return !takesJobs(h) })
	if len(hosts) < max(1, g.count) {
		return nil, fmt.Errorf("Not enough hosts are eligible: there are %d", len(hosts))
	}
	return hosts[:cmp.Or(g.count, len(hosts))], nil
}

// runOn starts an lsrun, since a process can attend to only one interactive job.
func (g *groupTask) runOn(ctx context.Context, host api.Host) error {
	if ctx.Err() != nil {
		return status(failure)
	} else if !takesJobs(host) {
		fmt.Fprintf(os.Stderr, "lsgrun: %s takes no jobs; it is %s\n", host.Name, hostStatus(host))
		return status(failure)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Args = []string{"lsrun", "-m", host.Name}
	if g.requirement != "" {
		cmd.Args = append(cmd.Args, "-R", g.requirement)
	}
	if g.terminal {
		cmd.Args = append(cmd.Args, "-P")
	}
	if g.verbose {
		cmd.Args = append(cmd.Args, "-v")
	}
	cmd.Args = slices.Concat(cmd.Args, []string{"--"}, g.command)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if g.withInput || g.terminal {
		cmd.Stdin = os.Stdin
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // on which lsrun ends its job
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return status(exit.ExitCode() & failure) // it is -1 after a signal
	}
	return err
}
