package limits

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/transport"
)

const (
	maxHosts, maxPerMessage = 10_000, 1000
	// stepTimeout bounds a handshake, and the last answers. Only a failure takes it.
	stepTimeout = time.Minute
)

func (o Options) check(perMessage int) error {
	switch {
	case perMessage < 1 || perMessage > maxPerMessage:
		return fmt.Errorf("a message cannot have %d jobs; give 1 to %d", perMessage, maxPerMessage)
	case o.Hosts < 1 || o.Hosts > maxHosts:
		return fmt.Errorf("there cannot be %d hosts; give 1 to %d", o.Hosts, maxHosts)
	case o.Duration <= 0:
		return fmt.Errorf("a measure cannot last %v", o.Duration)
	}
	return nil
}

// Pipeline measures how many jobs a second a server in another process can dispatch,
// hear the end of and acknowledge, with perMessage of them in every message.
//
// Each host has one message under way, and ends its jobs as soon as it gets them. An
// acknowledgement rides on the next dispatch, and neither leaves before it is synced.
// A commit is one value, with no key for each job. It fails unless the log holds every job's end.
func Pipeline(ctx context.Context, opts Options, perMessage int) (rate Rate, err error) {
	opts = opts.withDefaults()
	if err := opts.check(perMessage); err != nil {
		return rate, err
	}
	dir, err := os.MkdirTemp("", "scoria-limits-")
	if err != nil {
		return rate, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	config, err := makeAuthority(dir)
	if err != nil {
		return rate, err
	}
	logged, err := withServer(ctx, opts.Program, dir, func(address string) (err error) {
		rate, err = drive(ctx, opts, perMessage, address, config)
		return err
	})
	if ctx.Err() != nil {
		return rate, context.Cause(ctx)
	} else if err == nil && logged != rate.Jobs {
		return rate, fmt.Errorf("%d jobs were acknowledged, and the log has the ends of %d", rate.Jobs, logged)
	}
	rate.PerMessage = perMessage
	return rate, err
}

func makeAuthority(dir string) (*tls.Config, error) {
	authority, err := transport.NewAuthority()
	if err != nil {
		return nil, err
	}
	text, err := authority.MarshalText()
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, authorityFile), text, 0o600); err != nil {
		return nil, err
	}
	return authority.PeerTLS()
}

// withServer runs a server for as long as use does, and returns how many ends it logged.
func withServer(ctx context.Context, program, dir string, use func(address string) error) (logged int64, err error) {
	cmd := exec.CommandContext(ctx, program, "bench", "limits", "serve", dir)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	said := bufio.NewReader(stdout)
	var address string
	if _, err = fmt.Fscanln(said, &address); err == nil {
		err = use(address)
	}
	if err = errors.Join(err, stdin.Close()); err == nil {
		_, err = fmt.Fscanln(said, &logged)
	}
	_, _ = io.Copy(io.Discard, said) // Wait would close the pipe under it
	if failure := cmd.Wait(); failure != nil {
		return 0, fmt.Errorf("the server ended with %w:\n%s", failure, &stderr)
	}
	return logged, err
}

// drive times nothing until every host is connected.
func drive(ctx context.Context, opts Options, perMessage int, address string, config *tls.Config) (Rate, error) {
	hosts := make([]host, opts.Hosts)
	for i := range hosts {
		conn, err := nats.Connect(address, nats.Secure(config), nats.NoReconnect(), nats.Timeout(stepTimeout),
			nats.SyncQueueLen(1))
		if err != nil {
			return Rate{}, fmt.Errorf("connecting host %d of %d: %w", i+1, len(hosts), err)
		}
		defer conn.Close()
		answers, err := conn.SubscribeSync(downPrefix + strconv.Itoa(i))
		if err := errors.Join(err, conn.Flush(), ctx.Err()); err != nil {
			return Rate{}, err
		}
		hosts[i] = host{conn, upPrefix + strconv.Itoa(i), answers}
	}

	ctx, cancel := context.WithTimeout(ctx, opts.Duration+stepTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	var jobs atomic.Int64
	began := time.Now()
	for _, h := range hosts {
		group.Go(func() error {
			done, err := h.work(ctx, perMessage, began.Add(opts.Duration))
			jobs.Add(int64(done))
			return err
		})
	}
	err := group.Wait()
	return rateSince(began, jobs.Load()), err
}

type host struct {
	conn    *nats.Conn
	subject string
	answers *nats.Subscription
}

// work asks for jobs until a moment, and returns once all that it got are acknowledged.
func (h host) work(ctx context.Context, perMessage int, until time.Time) (acknowledged int, err error) {
	for sent := newMessage(perMessage, nil); ; {
		if err := h.conn.Publish(h.subject, sent); err != nil {
			return 0, err
		}
		received, err := h.answers.NextMsgWithContext(ctx)
		if err != nil {
			return 0, fmt.Errorf("waiting for the server: %w", err)
		}
		answer := message(received.Data)
		if answer.count() != sent.jobs() || answer.jobs() != sent.count() {
			return 0, fmt.Errorf("a host ended %d jobs and wanted %d; it had %d acknowledged and got %d", sent.jobs(),
				sent.count(), answer.count(), answer.jobs())
		}
		acknowledged += answer.count()
		if answer.jobs() == 0 {
			return acknowledged, nil
		}
		if time.Now().After(until) {
			perMessage = 0
		}
		sent = newMessage(perMessage, answer.records())
	}
}
