package web

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/sys/ration"
)

// The time here is virtual.
func TestStalledReadersAreCutOffOnlyAsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var held atomic.Int32
		client := serveByPipes(t, open("GET", func(w http.ResponseWriter, _ *http.Request, _ service.Caller) error {
			held.Add(1)
			defer held.Add(-1)
			_, _ = w.Write(make([]byte, 100_000))
			return nil
		}))
		stall := func(user string, count int) (bodies []io.Reader) {
			for range count {
				answer, err := ask(t.Context(), client, http.MethodGet, user, nil)
				if err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { _ = answer.Body.Close() })
				bodies = append(bodies, answer.Body)
			}
			time.Sleep(2 * ration.StalledAfter)
			return bodies
		}
		expectHeld := func(want int32) {
			t.Helper()
			if got := held.Load(); got != want {
				t.Errorf("%d answers are held, and not %d", got, want)
			}
		}
		pager := stall("bo", 1)[0]
		first := stall("ana", 1)[0]
		stall("ana", 40)
		expectHeld(1 + ration.StallsPerUser)
		if _, err := io.Copy(io.Discard, first); err == nil {
			t.Error("an answer that was cut off seems whole")
		}
		for i := range 10 {
			stall(fmt.Sprint("user", i), 5)
		}
		expectHeld(maxStalls)
		if n, err := io.Copy(io.Discard, pager); n != 100_000 || err != nil {
			t.Errorf("the user with one pager got %d bytes and %v", n, err)
		}
		time.Sleep(ration.LongestStall)
		expectHeld(0)
	})
}
