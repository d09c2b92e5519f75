package retry_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/retry"
)

func TestPausesDoubleToTheLongestAndOnlyTheContextEndsThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		began := time.Now()
		var minutes []float64
		err := retry.Do(ctx, retry.Doubling(5*time.Minute, 15*time.Minute), func() error {
			minutes = append(minutes, time.Since(began).Minutes())
			if len(minutes) == 5 {
				cancel()
			}
			return io.EOF
		})
		if !slices.Equal(minutes, []float64{0, 5, 15, 30, 45}) || !errors.Is(err, context.Canceled) {
			t.Errorf("tried at minutes %v, and ended with %v", minutes, err)
		}
	})
}

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		began := time.Now()
		first := retry.Sleep(ctx, time.Minute)
		second := retry.Sleep(ctx, time.Minute)
		if took := time.Since(began); !first || second || took != 90*time.Second {
			t.Errorf("reported %v and then %v, after %v", first, second, took)
		}
	})
}
