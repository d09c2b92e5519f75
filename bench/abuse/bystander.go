package abuse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// A bsub begins every bsubEvery, whether or not the last has returned, so that a stall counts for its whole length.
const (
	bsubEvery = 25 * time.Millisecond
	mostBsubs = 64
	idleBsubs = 21
)

// Latency is that of the bystander's bsub: its median on the idle master, and how it was during a case.
type Latency struct {
	Idle  time.Duration `json:"idle_median_ns"`
	P99   time.Duration `json:"p99_ns"`
	Worst time.Duration `json:"worst_ns"`
	Count int           `json:"count"`
}

func (l Latency) delay() float64 { return float64(l.P99) / float64(l.Idle) }

// bystander is another user, who runs the real bsub.
type bystander struct {
	program, stateDir string
	uid               uint32
	idle              time.Duration
}

func (b *bystander) bsub(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, b.program, "-o", "/dev/null", "true")
	cmd.Dir = "/"
	cmd.Env = []string{"SCORIA_DIR=" + b.stateDir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: b.uid, Gid: b.uid}}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("the bystander's bsub: %w: %s", err, output)
	}
	return nil
}

// keepSubmitting goes on for as long as more says, and returns the times in order.
func (b *bystander) keepSubmitting(ctx context.Context, more func(begun int) bool) ([]time.Duration, error) {
	var mu sync.Mutex
	var times []time.Duration
	group, going := errgroup.WithContext(ctx)
	group.SetLimit(mostBsubs)
	ticker := time.NewTicker(bsubEvery)
	defer ticker.Stop()
	for begun := 0; more(begun) && going.Err() == nil; begun++ {
		due := time.Now()
		group.Go(func() error {
			err := b.bsub(going)
			mu.Lock()
			defer mu.Unlock()
			times = append(times, time.Since(due))
			return err
		})
		<-ticker.C
	}
	err := group.Wait()
	slices.Sort(times)
	return times, cmp.Or(err, ctx.Err())
}

func (b *bystander) measureIdle(ctx context.Context) error {
	times, err := b.keepSubmitting(ctx, func(begun int) bool { return begun < idleBsubs })
	if err == nil {
		b.idle = times[len(times)/2]
	}
	return err
}

// during submits at least once.
func (b *bystander) during(ctx context.Context, do func() error) (Latency, error) {
	var over atomic.Bool
	var doing errgroup.Group
	doing.Go(func() error {
		defer over.Store(true)
		return do()
	})
	times, err := b.keepSubmitting(ctx, func(begun int) bool { return begun == 0 || !over.Load() })
	if err := errors.Join(err, doing.Wait()); err != nil {
		return Latency{}, err
	}
	n := len(times)
	return Latency{Idle: b.idle, P99: times[(99*n+99)/100-1], Worst: times[n-1], Count: n}, nil
}
