package faultsim_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

const (
	grace      = 10 * time.Second
	faultsFor  = 2 * time.Minute
	maxTransit = 4 * time.Second
	// silenceLimit is how long the transport takes to give a silent stream up.
	silenceLimit = 15 * time.Second
)

var quiet = slog.New(slog.DiscardHandler)

type world struct {
	clock
	dice    dice
	flaw    flaw
	outside func(func())
	network transport.MemNetwork
	hosts   []*host
	master  *master // nil while there is none
	checker checker

	// How the network treats packets, while faults last.
	faulty        bool
	loss, repeats float64

	mu       sync.Mutex
	story    strings.Builder
	counters counters
	broken   error
}

func newWorld(seed uint64, flaw flaw, outside func(func())) *world {
	w := &world{
		clock: clock{origin: time.Now(), sooner: make(chan struct{}, 1)}, dice: dice{rand.New(rand.NewPCG(seed, 0))},
		flaw: flaw, outside: outside, counters: counters{}, faulty: true,
	}
	w.network.Carry = w.carry
	w.checker = newChecker(w)
	w.loss, w.repeats = w.dice.Float64()*w.dice.Float64()*0.4, w.dice.Float64()*0.2
	for i := range 2 + w.dice.IntN(3) {
		w.hosts = append(w.hosts, newHost(w, model.HostName(fmt.Sprint("h", i))))
	}
	return w
}

func (w *world) run() {
	w.startMaster(nil)
	for _, h := range w.hosts {
		w.after(w.dice.upTo(time.Second), h.startAgent)
	}
	for range 3 + w.dice.IntN(12) {
		w.after(w.dice.upTo(faultsFor), w.injectFault)
	}
	users := users{w, w.dice.split()}
	users.plan()
	w.patrol()
	isBroken := func() bool { return w.broken != nil }
	w.runUntil(faultsFor, isBroken)

	// Outages that have begun run their course. Then there is time to rejoin.
	w.faulty = false
	w.runUntil(w.now()+longestOutage+2*silenceLimit+2*maxTransit, isBroken)
	w.checker.checkNoStrays()
	w.runUntil(w.now()+3*time.Hour, func() bool { return isBroken() || w.settled() })
	w.checker.checkEnd()

	for _, h := range w.hosts {
		h.killAgent()
	}
	w.crashMaster()
}

// patrol checks what should have happened by itself.
func (w *world) patrol() {
	if w.master != nil {
		w.checker.checkHosts(w.master)
	}
	w.after(w.dice.upTo(4*time.Second), w.patrol)
}

func (w *world) settled() bool {
	for _, h := range w.hosts {
		if len(h.journal.Runs) > 0 {
			return false
		}
	}
	return w.master != nil && w.master.core.LiveCount() == 0 && len(w.master.unsynced) == 0 && w.checker.unanswered == 0
}

const longestOutage = 2 * (silenceLimit + grace)

func (w *world) injectFault() {
	h := w.hosts[w.dice.IntN(len(w.hosts))]
	outage := w.dice.upTo(longestOutage)
	if w.dice.chance(0.3) {
		outage = w.dice.upTo(time.Second)
	}
	switch kind := w.dice.IntN(10); {
	case kind < 3 && w.master != nil:
		w.master.cutPower(outage)
	case kind < 5 && h.stopAgent != nil:
		w.note("agent crashed", h.name)
		h.killAgent()
		w.after(outage, h.startAgent)
	case kind == 5 && h.stopAgent != nil:
		h.killAgent()
		h.reboot(w.dice.chance(0.3))
		w.after(outage, h.startAgent)
	case kind == 6:
		w.note("directory down", h.name)
		h.directoryDownUntil = w.now() + outage
	case !h.up.cut && !h.down.cut:
		ways := 1 + w.dice.IntN(3)
		w.note("partition", h.name, ways, outage)
		h.partition(ways&1 != 0, ways&2 != 0)
		w.after(outage, func() { h.partition(false, false) })
	}
}

// link is one direction between the master and a host.
type link struct {
	sync.Mutex
	dice
	cut bool
}

func (w *world) carry(name model.HostName, toMaster bool, deliver func()) {
	w.catchUp()
	h := w.host(name)
	l := &h.down
	senderIsDead := w.master == nil
	if toMaster {
		l = &h.up
		senderIsDead = h.stopAgent == nil
	}
	if senderIsDead || l.cut {
		return
	}
	l.Lock()
	defer l.Unlock()
	if !w.faulty {
		w.after(l.upTo(time.Millisecond), deliver)
		return
	}
	if l.chance(w.loss) {
		w.count("packet lost")
		return
	}
	w.after(l.delay(20*time.Millisecond, maxTransit), deliver)
	if l.chance(w.repeats) {
		w.count("packet repeated")
		w.after(l.upTo(maxTransit), deliver)
	}
}

func (w *world) host(name model.HostName) *host { return w.hosts[name[1]-'0'] }

func (w *world) count(happening string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counters[happening]++
}

// note adds to the story. Only the clock's goroutine calls it.
func (w *world) note(happening string, details ...any) {
	w.count(happening)
	fmt.Fprintf(&w.story, "%14.9f %s %v\n", w.now().Seconds(), happening, details)
}

// breach keeps the first.
func (w *world) breach(promise int, format string, args ...any) {
	if w.broken == nil {
		w.broken = fmt.Errorf("at %v, promise %d is broken: %s", w.now(), promise, fmt.Sprintf(format, args...))
	}
}
