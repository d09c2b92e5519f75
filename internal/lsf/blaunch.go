package lsf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/task"
	"github.com/scoria-sched/scoria/internal/text"
)

// launcher is one run of blaunch.
type launcher struct {
	*invocation
	run, ownHost string
	// slots names each of the job's hosts once for each slot.
	slots []string

	noInput, noShell, loginShell, serve bool
	hostList, hostFile                  string
}

func blaunch(c *invocation) error {
	l := &launcher{invocation: c, run: os.Getenv(api.RunVariable), ownHost: os.Getenv(api.HostVariable)}
	uses, words, err := c.withHelp(option.Table{
		option.Flag("n", "give the task no input", &l.noInput),
		option.Text("z", `"HOST ..."`, "a task for each of these", &l.hostList),
		option.Text("u", "FILE", "a task for each host in the file", &l.hostFile),
		option.Flag("no-shell", "run the command without a shell", &l.noShell),
		option.Flag("use-login-shell", "run it with $SHELL, not /bin/sh", &l.loginShell),
		option.Flag("serve", "", &l.serve),
	}).Scan(c.args)
	if err = cmp.Or(err, option.Apply(uses)); err != nil {
		return err
	} else if l.run == "" {
		return errors.New("blaunch can only be run within a job")
	} else if l.serve {
		signal.Notify(make(chan os.Signal, 1), task.Relayed...) // its tasks get them too, and it must tell how they end
		return task.Serve(c, l.channel(l.ownHost, true))
	}
	hosts, words, err := l.chooseHosts(words)
	if err != nil {
		return err
	}
	return l.launch(hosts, words)
}

func (l *launcher) channel(host string, accept bool) task.Dial {
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		return l.client.OpenChannel(ctx, api.Channel{Run: l.run, To: api.ToTasks, Host: host, Accept: accept})
	}
}

// chooseHosts returns a host for each task, and the command.
func (l *launcher) chooseHosts(words []string) (hosts, command []string, err error) {
	if l.slots, err = allocatedSlots(); err != nil {
		return nil, nil, err
	}
	switch {
	case len(words) == 0:
		return nil, nil, fmt.Errorf("Usage: %s", l.usage)
	case l.hostFile != "" && l.hostList != "":
		return nil, nil, errors.New("Only one of -u and -z can be used")
	case l.hostFile != "":
		if hosts, err = readHostFile(l.hostFile); err != nil {
			return nil, nil, err
		}
	case l.hostList != "":
		hosts = strings.Fields(l.hostList)
	case len(words) > 1 && l.hostNamed(words[0]) != "":
		hosts, words = []string{words[0]}, words[1:]
	case len(words) > 1 && !l.couldBeCommand(words[0]):
		return nil, nil, fmt.Errorf("%s: It is neither one of the job's hosts nor a command", words[0])
	default:
		return l.slots, words, nil
	}
	for i, name := range hosts {
		hosts[i] = l.hostNamed(name)
		if hosts[i] == "" {
			return nil, nil, fmt.Errorf("%s: The host is not one of the job's", name)
		}
	}
	if len(hosts) == 0 {
		return nil, nil, errors.New("No host is specified")
	}
	return hosts, words, nil
}

func readHostFile(path string) (hosts []string, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("Cannot read the list of hosts: %w", err)
	}
	for line := range strings.Lines(text.Decode(content)) {
		names, _, _ := strings.Cut(line, "#")
		hosts = append(hosts, strings.Fields(names)...)
	}
	return hosts, nil
}

// couldBeCommand asks the shell, which knows its own commands too.
func (l *launcher) couldBeCommand(word string) bool {
	return strings.ContainsAny(word, " /=;") ||
		exec.CommandContext(l, "/bin/sh", "-c", `command -v "$1"`, "sh", word).Run() == nil
}

func allocatedSlots() (slots []string, err error) {
	counts := strings.Fields(os.Getenv("LSB_MCPU_HOSTS"))
	for ; len(counts) >= 2; counts = counts[2:] {
		n, err := strconv.Atoi(counts[1])
		if err != nil || n < 0 || n > api.MaxSlots-len(slots) {
			return nil, fmt.Errorf("LSB_MCPU_HOSTS has %q for a number of slots", counts[1])
		}
		slots = append(slots, slices.Repeat(counts[:1], n)...)
	}
	if slots != nil {
		return slots, nil
	}
	// The hosts of a very wide job are only in the file.
	text, err := os.ReadFile(os.Getenv("LSB_DJOB_HOSTFILE"))
	if err != nil {
		return nil, fmt.Errorf("Cannot tell the job's hosts: %w", err)
	}
	return strings.Fields(string(text)), nil
}

// hostNamed returns the one of the job's that has the name, in its long or short form, or "".
func (l *launcher) hostNamed(name string) string {
	if name == "localhost" {
		return l.ownHost
	} else if slices.Contains(l.slots, name) {
		return name
	}
	for _, host := range l.slots {
		if strings.HasPrefix(host, name+".") || strings.HasPrefix(name, host+".") {
			return host
		}
	}
	return ""
}

// launch runs all tasks at once, and ends with the status of the first in the list that fails.
func (l *launcher) launch(hosts, command []string) error {
	if line := strings.Join(command, " "); l.loginShell {
		command = []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", line}
	} else if !l.noShell {
		command = []string{"/bin/sh", "-c", line}
	}
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("Cannot tell the working directory: %w", err)
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "LSF_PM_TASKID=")
	})
	caught := make(chan os.Signal, len(task.Relayed))
	signal.Notify(caught, task.Relayed...)
	results := make([]error, len(hosts))
	relays := make([]chan os.Signal, len(hosts))
	var tasks sync.WaitGroup
	for i, host := range hosts {
		relays[i] = make(chan os.Signal, len(task.Relayed))
		t := task.Task{
			Args: text.Convert[api.Text](command), Dir: api.Text(dir),
			Env:    append(text.Convert[api.Text](env), api.Text(fmt.Sprint("LSF_PM_TASKID=", i+1))),
			Stdout: os.Stdout, Stderr: os.Stderr, Signals: relays[i],
		}
		if i == 0 && !l.noInput {
			t.Stdin = os.Stdin
		}
		tasks.Go(func() { results[i] = l.runOn(host, &t) })
	}
	go func() {
		for s := range caught {
			for _, relay := range relays {
				if len(relay) < cap(relay) {
					relay <- s
				}
			}
		}
	}()
	tasks.Wait()
	return cmp.Or(results...)
}

func (l *launcher) runOn(host string, t *task.Task) (err error) {
	var code int
	if host == l.ownHost {
		code = t.Run()
	} else if code, err = t.RunThrough(l, l.channel(host, false)); err != nil {
		fmt.Fprintf(l.stderr, "blaunch: the task on %s has failed: %v\n", host, err)
		code = failure
	}
	if code == 0 {
		return nil
	}
	return status(code)
}
