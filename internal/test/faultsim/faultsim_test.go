// Package faultsim_test runs a cluster under faults, in virtual time, and checks
// the promises of docs/promises.md.
//
// Real are the core, the store on a disk that can lose power, the master's
// sessions, the agents, and the transport down to its packets. Simulated are the
// network, the supervisors with their processes, and the pipeline, whose rounds
// are taken one step at a time so that a seed always tells the same story.
package faultsim_test

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

var (
	seeds = flag.Uint64("seeds", 300, "how many seeds to try")
	seed  = flag.Uint64("seed", 0, "replay this seed alone, and print its story")
)

// simulate returns the world at its end.
func simulate(t *testing.T, seed uint64, flaw flaw) (w *world) {
	outside, stop := newOutside()
	defer stop()
	synctest.Test(t, func(*testing.T) {
		w = newWorld(seed, flaw, outside)
		w.run()
	})
	return w
}

func TestThePromisesHoldUnderFaults(t *testing.T) {
	if *seed != 0 {
		w := simulate(t, *seed, sound)
		t.Log("\n" + w.story.String())
		if w.broken != nil {
			t.Error(w.broken)
		}
		return
	}
	if testing.Short() {
		*seeds = min(*seeds, 10)
	}
	var next atomic.Uint64
	byWorker := make([]counters, runtime.GOMAXPROCS(0))
	t.Run("workers", func(t *testing.T) {
		for i := range byWorker {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				byWorker[i] = counters{}
				for seed := next.Add(1); seed <= *seeds && !t.Failed(); seed = next.Add(1) {
					w := simulate(t, seed, sound)
					byWorker[i].add(w.counters)
					if w.broken != nil {
						t.Errorf("%v\nreplay it with: go test ./internal/test/faultsim -run Promises -seed %d",
							w.broken, seed)
					}
				}
			})
		}
	})
	for _, other := range byWorker[1:] {
		byWorker[0].add(other)
	}
	t.Log(byWorker[0])
	for _, happening := range strings.Split(
		"master crashed,crashed in a sync,checkpoint,agent crashed,partition,reboot,disk wiped,"+
			"packet lost,packet repeated,submission repeated,TERM_HOST_SILENT,TERM_HOST_REBOOT,TERM_REQUEUE_ADMIN,"+
			"run unknown,run revoked,older attempt killed,ended while unheard", ",") {
		if byWorker[0][happening] == 0 && *seeds >= 100 {
			t.Errorf("no seed had %q", happening)
		}
	}
}

func TestASeedAlwaysTellsTheSameStory(t *testing.T) {
	if testing.Short() {
		t.Skip("it tests the simulation itself")
	}
	for seed := uint64(1); seed <= 10; seed++ {
		first, second := simulate(t, seed, sound), simulate(t, seed, sound)
		if first.story.String() != second.story.String() {
			t.Errorf("seed %d told two", seed)
		}
	}
}

// flaw is a fault built in on purpose: the test above means something only if it can tell.
type flaw string

const (
	sound            flaw = ""
	answerBeforeSync flaw = "the master answers and orders before it syncs"
	forgetfulHost    flaw = "a host's journal loses ended runs when its agent dies"
	hastyMaster      flaw = "the master's grace is half of what is promised"
	deafHost         flaw = "hosts do not kill what the master has given up"
)

func TestEachFlawIsNoticed(t *testing.T) {
	if testing.Short() {
		t.Skip("it tests the simulation itself")
	}
	for _, flaw := range []flaw{answerBeforeSync, forgetfulHost, hastyMaster, deafHost} {
		var broken error
		for seed := uint64(1); seed <= 200 && broken == nil; seed++ {
			broken = simulate(t, seed, flaw).broken
		}
		t.Logf("%s: %v", flaw, broken)
		if broken == nil {
			t.Errorf("not noticed: %s", flaw)
		}
	}
}

// counters counts what happened, to show that the seeds reach it.
type counters map[string]int

func (c counters) add(other counters) {
	for happening, count := range other {
		c[happening] += count
	}
}

// newOutside returns a way to call Pebble from outside the bubble of virtual
// time. Its pooled objects and its goroutines do not belong to any one.
func newOutside() (call func(func()), stop func()) {
	calls := make(chan func())
	done := make(chan struct{})
	go func() {
		for do := range calls {
			do()
			done <- struct{}{}
		}
	}()
	return func(do func()) {
		calls <- do
		<-done
	}, func() { close(calls) }
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
