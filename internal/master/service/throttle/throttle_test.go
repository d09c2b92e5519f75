package throttle

import (
	"context"
	"errors"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
)

func TestWaitsAreSharedOutAndHoldNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := New()
		over := make(chan struct{})
		var mu sync.Mutex
		waiting := map[string]int{}
		var requests sync.WaitGroup
		wait := func(user string, request Request) {
			lane, _ := throttle.Enter(Key{User: user, Kind: Waiting}, 1_000_000)
			err := lane.Do(t.Context(), request, func(ctx context.Context) error {
				return Wait(ctx, func() {
					mu.Lock()
					waiting[user]++
					mu.Unlock()
					<-over
				})
			})
			if err != nil && !errors.Is(err, ErrBusy) {
				t.Error(err)
			}
		}
		flood := func(user string, count int, request Request) {
			for range count {
				requests.Go(func() { wait(user, request) })
				synctest.Wait()
			}
		}
		flood("ana", 2500, Request{})
		flood("bo", 2500, Request{})
		flood("cy", 10, Request{Bytes: 191 * bytesPerWait})
		flood("di", 1, Request{})
		flood("ed", 1, Request{NoWait: true})
		if want := map[string]int{"ana": 1536, "bo": 768, "cy": 2, "di": 1}; !maps.Equal(waiting, want) {
			t.Errorf("these wait: %v", waiting)
		}
		close(over)
		requests.Wait()
		if !throttle.waits.Take("fay", MaxWaits) {
			t.Error("not all room has come back")
		}
	})
}
