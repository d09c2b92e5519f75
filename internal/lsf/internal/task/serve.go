package task

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/scoria-sched/scoria/api"
)

// Serve runs the tasks that come on accepted connections, until accept fails.
func Serve(ctx context.Context, accept Dial) error {
	var links sync.Map // by id
	for {
		conn, err := accept(ctx)
		if err != nil {
			return err
		}
		go func() {
			var task id
			if _, err := io.ReadFull(conn, task[:]); err != nil {
				_ = conn.Close() // the other side tries again
				return
			}
			l, known := links.LoadOrStore(task, newLink())
			if !known {
				go l.(*link).serve()
			}
			l.(*link).carry(conn)
		}()
	}
}

// serve sees one task through. Its link stays known, so that a late connection starts nothing.
func (l *link) serve() {
	defer l.end(errOver)
	m, err := l.receive()
	var t Task
	if err != nil || m.kind != start || json.Unmarshal(m.data, &t) != nil {
		return
	}
	status := cannotRun
	signals := make(chan os.Signal, window)
	t.Env = localise(t.Env)
	t.Stdout = writer{l, output}
	t.Stderr = writer{l, errorOutput}
	t.Signals = signals
	if stdin, feed, err := os.Pipe(); err != nil {
		fmt.Fprintf(t.Stderr, "blaunch: %v\n", err)
	} else {
		go l.obey(feed, signals, func(Window) {})
		t.Stdin = stdin
		status = t.Run()
		_ = stdin.Close() // which ends any write to it
	}
	_ = l.sendStatus(status) // either way it is over
}

func (l *link) obey(feed io.WriteCloser, signals chan<- os.Signal, resize func(Window)) {
	defer feed.Close()
	for {
		switch m, err := l.receive(); {
		case err != nil:
			return
		case m.kind == signalled && len(m.data) == 1 && int(m.data[0]) < len(Relayed) && len(signals) < cap(signals):
			signals <- Relayed[m.data[0]]
		case m.kind == resized:
			resize(decodeWindow(m.data))
		case m.kind == input && len(m.data) == 0:
			_ = feed.Close()
		case m.kind == input:
			go func() {
				if _, err := feed.Write(m.data); err == nil {
					_ = l.send(inputTaken, nil) // it fails only once the task is over
				}
			}()
		}
	}
}

// hostsOwn are the variables that are true of one host only.
var hostsOwn = []string{
	api.DirVariable, api.HostVariable, "LSF_ENVDIR", "LSF_BINDIR", "LSB_DJOB_HOSTFILE", "LSB_DJOB_RANKFILE",
	"LS_JOBPID",
	"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
}

// localise gives another host's environment this host's values of those.
func localise(env []api.Text) []api.Text {
	env = slices.DeleteFunc(env, func(variable api.Text) bool {
		name, _, _ := strings.Cut(string(variable), "=")
		return slices.Contains(hostsOwn, name)
	})
	for _, name := range hostsOwn {
		if value, set := os.LookupEnv(name); set {
			env = append(env, api.Text(name+"="+value))
		}
	}
	return env
}
