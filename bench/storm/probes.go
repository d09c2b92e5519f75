package storm

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/transport"
)

// The probes have a process and a submit host of their own. Among a thousand simulated hosts, they would mostly time
// their own wait for a processor.

// probeEvery is the gap between two probes of a kind, in real time.
const probeEvery = 200 * time.Millisecond

// The storm sends a probePlan, and then a probeTarget for each batch that is accepted. When it has closed its end, the
// answer is a probeResult.
type (
	probePlan struct {
		Masters []string
		Token   string
		Chaos   bool
	}
	probeTarget struct {
		User string
		// Its jobs have the ids from First on, and so many Elements each.
		First          api.JobID
		Jobs, Elements int
	}
	probeResult struct{ Bjobs, Bqueues Latency }
)

// probes is the storm's end.
type probes struct {
	cmd     *exec.Cmd
	input   io.Closer
	results *gob.Decoder

	mu      sync.Mutex
	targets *gob.Encoder
}

// startProbes returns once they have reached the master. They begin with the first target.
func startProbes(ctx context.Context, s *storm) (*probes, error) {
	token, err := s.masters.token(ctx, "probe")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, s.Program, "bench", "storm-probes")
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		return nil, err
	}
	p := &probes{cmd: cmd, input: input, targets: gob.NewEncoder(input), results: gob.NewDecoder(output)}
	plan := probePlan{Masters: s.masters.addresses().Addresses, Token: token.Text(), Chaos: s.Chaos}
	if err := errors.Join(p.targets.Encode(plan), p.results.Decode(new(bool))); err != nil {
		_, stopErr := p.stop()
		return nil, errors.Join(err, stopErr)
	}
	return p, nil
}

func (p *probes) add(b acceptedBatch) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.targets.Encode(probeTarget{
		User: userName(b.user), First: b.ids[0], Jobs: len(b.ids), Elements: b.size / len(b.ids),
	})
}

func (p *probes) stop() (result probeResult, _ error) {
	if err := errors.Join(p.input.Close(), p.results.Decode(&result), p.cmd.Wait()); err != nil {
		return result, fmt.Errorf("the probes failed: %w", err)
	}
	return result, nil
}

// Probe is the life of the probes' process, which talks with the storm by in and out.
func Probe(ctx context.Context, in io.Reader, out io.Writer) error {
	targets, results := gob.NewDecoder(in), gob.NewEncoder(out)
	var plan probePlan
	if err := targets.Decode(&plan); err != nil {
		return err
	}
	token, err := transport.ParseToken(plan.Token)
	if err != nil {
		return err
	}
	masters := transport.Masters{Addresses: plan.Masters}
	link, err := transport.Connect(ctx, masters, token, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer link.Close()
	p := &prober{client: api.NewClient(link.Dial), chaos: plan.Chaos, bjobs: newHistogram(), bqueues: newHistogram()}
	if err := results.Encode(true); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if p.receive(targets) {
		go func() {
			defer stop()
			for p.receive(targets) {
			}
		}()
		err = p.run(ctx)
	}
	if err != nil {
		return err
	}
	return results.Encode(probeResult{Bjobs: p.bjobs.summary(), Bqueues: p.bqueues.summary()})
}

type prober struct {
	client         *api.Client
	chaos          bool
	bjobs, bqueues *histogram

	mu      sync.Mutex
	targets []probeTarget
}

// receive reports false once the storm is over.
func (p *prober) receive(from *gob.Decoder) bool {
	var target probeTarget
	if from.Decode(&target) != nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.targets = append(p.targets, target)
	return true
}

func (p *prober) anyTarget() probeTarget {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.targets[rand.N(len(p.targets))]
}

// run asks what bjobs and bqueues would, at a fixed rate, until ctx ends. Each
// is timed from when it was due, so one slow answer cannot hide the next.
func (p *prober) run(ctx context.Context) error {
	group, probing := errgroup.WithContext(ctx)
	group.SetLimit(maxInFlight)
	timed := func(due time.Time, into *histogram, ask func() error) {
		group.Go(func() error {
			err := ask()
			if err == nil {
				into.record(time.Since(due))
			} else if ctx.Err() != nil || p.chaos && api.CodeOf(err) == api.Unavailable {
				return nil
			}
			return err
		})
	}
	for due := time.Now(); sleepUntil(probing, due); due = due.Add(probeEvery) {
		timed(due, p.bqueues, func() error {
			_, err := p.client.For(userName(0)).Queues(probing, false)
			return err
		})
		timed(due, p.bjobs, func() error { return p.findJob(probing, p.anyTarget()) })
	}
	return group.Wait()
}

// findJob lists one of a batch's ids, and checks that every element is there once.
func (p *prober) findJob(ctx context.Context, t probeTarget) error {
	id := t.First + api.JobID(rand.N(t.Jobs))
	query := api.JobQuery{JobFilter: api.JobFilter{Jobs: []api.JobRef{{ID: id}}}}
	listed := 0
	err := p.client.For(t.User).Jobs(ctx, query, func(e api.Entry) error {
		if e.Job != nil {
			listed += max(1, len(e.Job.Indices))
		}
		return nil
	})
	if err == nil && listed != t.Elements {
		return fmt.Errorf("job %d has %d elements, and %d were listed", id, t.Elements, listed)
	}
	return err
}
