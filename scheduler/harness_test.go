package scheduler_test

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/depend"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a core with a log, a history and hosts around it.
type world struct {
	t    failer
	core *scheduler.Cluster
	now  model.Time

	// log holds encoded rounds, after the parts of the last checkpoint.
	log      [][]byte
	blobs    map[model.Digest]bool
	outcomes []model.Outcome
	// filed has the interim ones too, and is never emptied.
	filed    []model.Outcome
	assigned []model.RunAssigned
	follower follower

	hosts       map[model.HostName]*fakeHost
	lastSession model.SessionID
	// deaf makes the hosts lose all orders.
	deaf       bool
	starts     map[part]int
	companions map[part]bool
	// witness, if set, sees each order that a host gets.
	witness func(*fakeHost, model.Order)
}

// part is a run on one of its hosts.
type part struct {
	run  model.RunID
	host model.HostName
}

type fakeHost struct {
	info    model.Host
	session model.SessionID
	journal map[model.RunID]model.Report
	// stranger is a user whose runs it declines.
	stranger model.UserName
	// failure, if set, is how its runs end before their commands begin.
	failure model.Exit
	// pooled makes it kill any run that is disowned.
	pooled bool
	// staged are the orders that wait for a slot, and slots has those of each run that it has started.
	staged []model.Order
	slots  map[model.RunID]int32
}

func newWorld(t failer) *world {
	w := &world{
		t: t, core: scheduler.New(), blobs: map[model.Digest]bool{},
		hosts: map[model.HostName]*fakeHost{}, starts: map[part]int{}, companions: map[part]bool{},
	}
	w.advance(50 * 365 * 24 * time.Hour)
	return w
}

// advance keeps every deadline on the way, as a master that is awake does.
func (w *world) advance(d time.Duration) {
	end := w.now.Add(d)
	for next := w.core.Deadline(); next != 0 && next < end; next = w.core.Deadline() {
		w.jump(max(0, next.Sub(w.now)))
		if w.core.Deadline() == next {
			w.core.Schedule(math.MaxInt)
		}
	}
	w.jump(end.Sub(w.now))
}

func (w *world) jump(d time.Duration) {
	w.now = w.now.Add(d)
	w.core.Advance(w.now)
}

// join connects a host, which keeps its runs if its journal is the one it had.
func (w *world) join(info model.Host) error {
	h := w.hosts[info.Name]
	if h == nil || h.info.Journal != info.Journal {
		h = &fakeHost{journal: map[model.RunID]model.Report{}, slots: map[model.RunID]int32{}}
	}
	h.staged = nil
	w.lastSession++
	reports := slices.SortedFunc(maps.Values(h.journal), func(a, b model.Report) int { return a.Run.Compare(b.Run) })
	if err := w.core.Join(w.lastSession, info, reports); err != nil {
		return err
	}
	h.info = info
	h.session = w.lastSession
	w.hosts[info.Name] = h
	maps.DeleteFunc(h.journal, func(_ model.RunID, r model.Report) bool { return r.Ended() })
	return nil
}

// rebootHost joins a host again, whose supervisor has found its processes gone. It may have a new journal.
func (w *world) rebootHost(name model.HostName, journal model.JournalID) error {
	h := w.hosts[name]
	for run, report := range h.journal {
		report.Exit = model.Exit{At: w.now, Code: model.NoExitCode, Reason: model.HostRebooted}
		h.journal[run] = report
	}
	info := h.info
	info.Boot += "+"
	info.Journal = cmp.Or(journal, info.Journal)
	return w.join(info)
}

func (w *world) leave(name model.HostName) {
	w.core.Leave(name, w.hosts[name].session, "it has left")
	w.hosts[name].session = 0
}

// commit ends a round as the master does, and returns its orders.
func (w *world) commit() []model.Order {
	round, orders := w.core.Take()
	w.log = append(w.log, wire.AppendBatch(nil, wire.Batch{Records: round.Records}))
	w.outcomes = append(w.outcomes, round.Outcomes...)
	w.filed = append(append(w.filed, round.Interim...), round.Outcomes...)
	w.follower.unread = append(w.follower.unread, round.Transitions...)
	for _, r := range round.Records {
		if e, is := r.Event.(model.RunAssigned); is {
			w.assigned = append(w.assigned, e)
		}
	}
	for _, blob := range round.Blobs {
		w.blobs[blob.Digest] = true
	}
	for _, digest := range round.Unneeded {
		delete(w.blobs, digest)
	}
	for _, order := range orders {
		if h := w.hostOf(order.Session); h != nil && !w.deaf {
			w.obey(h, order)
		}
	}
	if w.core.Untaken() > 0 {
		orders = append(orders, w.commit()...)
	}
	return orders
}

func (w *world) obey(h *fakeHost, order model.Order) {
	if w.witness != nil {
		w.witness(h, order)
	}
	switch {
	case order.SlotLimit > 0:
		h.staged = append(h.staged, order)
	case !w.handBack(h, func(run model.RunID) bool { return order.Kind == model.OrderRecall || run == order.Run }):
		w.execute(h, order)
	}
	w.startStaged(h)
}

// execute starts runs, and kills task hosts. Other runs end when a test says so.
func (w *world) execute(h *fakeHost, order model.Order) {
	here := part{order.Run, h.info.Name}
	report, known := h.journal[order.Run]
	switch {
	case order.Kind == model.OrderStart && order.Job.User == h.stranger:
		report = model.Report{Run: order.Run, Exit: model.Exit{At: w.now, Reason: model.UserUnknown}}
	case order.Kind == model.OrderStart && h.failure != model.Exit{}:
		report = model.Report{Run: order.Run, Exit: h.failure}
		report.Exit.At = w.now
	case order.Kind == model.OrderStart:
		w.starts[here]++
		report = model.Report{Run: order.Run, Launch: model.Launch{At: w.now, PID: 1}}
		h.journal[order.Run] = report
		h.slots[order.Run] = order.OwnSlots()
		w.companions[here] = order.IsTaskHost
	case order.Kind == model.OrderKill && order.Reason.Abandons() && known && (w.companions[here] || h.pooled):
		report.Exit = model.Exit{At: w.now, Code: 137, Reason: order.Reason}
		delete(h.journal, order.Run)
	default:
		return
	}
	w.send(h, report)
}

func (w *world) send(h *fakeHost, report model.Report) {
	if h.session != 0 {
		w.core.Report(h.info.Name, []model.Report{report})
	}
}

func partsOf(run model.Run) []model.Part {
	if run.Allocation != nil {
		return run.Allocation.Parts
	}
	return []model.Part{{Host: run.Host, Slots: run.Slots}}
}

func (w *world) hostOf(session model.SessionID) *fakeHost {
	for _, h := range w.hosts {
		if h.session == session {
			return h
		}
	}
	return nil
}

func (w *world) schedule() []model.Order {
	w.core.Schedule(math.MaxInt)
	return w.commit()
}

// end ends a run on its host, which tells the master if it can.
func (w *world) end(run model.Run, code int32, cpu time.Duration) {
	h := w.hosts[run.Host]
	report, known := h.journal[run.ID]
	if !known {
		return
	}
	report.Usage.CPU = cpu
	report.Exit = model.Exit{At: w.now, Code: code, Reason: run.Killed}
	h.journal[run.ID] = report
	if h.session != 0 {
		w.core.Report(run.Host, []model.Report{report})
		delete(h.journal, run.ID)
	}
	w.startStaged(h)
}

func (w *world) replayed() *scheduler.Cluster {
	core := scheduler.New()
	for _, data := range w.log {
		batch, err := wire.DecodeBatch(data)
		if err == nil {
			err = core.Replay(batch.Records)
		}
		if err != nil {
			w.t.Fatalf("replay: %v", err)
		}
	}
	core.Advance(w.now)
	return core
}

// restart replaces the core with one rebuilt from the log, to which no host is connected.
func (w *world) restart() {
	w.commit()
	w.core = w.replayed()
	w.core.ExpectHosts()
	for _, h := range w.hosts {
		h.session = 0
	}
}

// submitAll looks up names and history for dependencies, as the master does.
func (w *world) submitAll(s scheduler.Submission) (model.Receipt, error) {
	receipt, err := w.accept(s)
	if err == nil {
		w.core.LetEnter(receipt, math.MaxInt)
	}
	return receipt, err
}

// accept may leave the jobs of a large submission yet to enter.
func (w *world) accept(s scheduler.Submission) (receipt model.Receipt, err error) {
	s.Lookup = depend.Lookup{User: s.User, Ends: map[model.JobID]*model.Ends{}}
	for ready := false; !ready; ready = w.supply(s.Lookup, err) {
		receipt, err = w.core.Submit(s)
	}
	return receipt, err
}

// supply gives a request what its error says that it lacks, and reports whether it was ready.
func (w *world) supply(lookup depend.Lookup, err error) (wasReady bool) {
	unready, isUnready := errors.AsType[*depend.Unready](err)
	if !isUnready {
		return true
	}
	w.commit()
	for _, id := range unready.LacksEnds {
		lookup.Ends[id] = w.endsOf(id)
	}
	var names []depend.Named
	for _, o := range slices.Backward(w.outcomes) {
		id := o.Job.ID
		if o.Job.User == unready.LacksNamesOf && o.Job.Name != "" {
			names = append(names, depend.Named{Job: id, Name: o.Job.Name, FinishedAt: o.Exit.At})
		}
	}
	if unready.LacksNamesOf != "" {
		w.core.Dependencies().RecallNames(unready.LacksNamesOf, names, true)
	}
	return false
}

func elementsOf(o model.Outcome) model.IndexSet {
	if o.Unstarted.Empty() {
		return model.Indices(o.Run.ID.Index)
	}
	return o.Unstarted
}

// endsOf returns how each of a job's elements last ended, or nil if none has.
func (w *world) endsOf(id model.JobID) (ends *model.Ends) {
	for _, o := range w.outcomes {
		if o.Job.ID == id {
			ends = cmp.Or(ends, new(model.Ends))
			ends.Remove(elementsOf(o))
			ends.Add(elementsOf(o), o.Exit)
		}
	}
	return ends
}

// variants returns a view of each that has elements.
func (w *world) variants() (all []query.JobView) {
	for _, view := range w.jobs() {
		for part := range view.Each {
			all = append(all, *part)
		}
	}
	return all
}

func (w *world) jobs() []query.JobView {
	jobs, _ := w.core.Query().Jobs(query.JobQuery{Explain: true}, 0, math.MaxInt)
	return jobs
}

func (w *world) runs() (runs []model.Run) {
	for _, job := range w.jobs() {
		runs = append(runs, job.Runs...)
	}
	return runs
}

// check asserts all that must hold between rounds.
func (w *world) check() {
	w.t.Helper()
	if !jobs.SharedAreBlank() {
		w.t.Fatalf("a job's past was changed before it had its own")
	}
	w.checkCounts()
	w.checkBlobs()
	w.checkTransitions()
	w.checkStats()
	for run, count := range w.starts {
		if count > 1 {
			w.t.Fatalf("run %v was started %d times", run, count)
		}
	}
	live, replayed := durableState(w.core), durableState(w.replayed())
	// Diff is slow, so it is spared the records that are plainly equal.
	for i := range min(len(live.Records), len(replayed.Records)) {
		if reflect.DeepEqual(live.Records[i], replayed.Records[i]) {
			live.Records[i], replayed.Records[i] = model.Record{}, model.Record{}
		}
	}
	if diff := gocmp.Diff(live, replayed, cmpopts.EquateEmpty(), cmpopts.EquateApprox(1e-9, 1e-9)); diff != "" {
		w.t.Fatalf("replaying the log gives another state (-live +replayed):\n%s", diff)
	}
}

// checkCounts counts again from the jobs what the core keeps running totals of.
func (w *world) checkCounts() {
	w.t.Helper()
	want := map[string]model.SlotCounts{}
	add := func(run *model.Run, slots int, keys ...string) {
		for _, key := range keys {
			sum := want[key]
			switch {
			case slots == 0:
				continue
			case run == nil:
				sum.Pending += slots
			case run.Suspended:
				sum.Suspended += slots
			case run.Paused != model.NotPaused:
				sum.Paused += slots
			default:
				sum.Running += slots
			}
			want[key] = sum
		}
	}
	for _, view := range w.variants() {
		user, queue := "user "+string(view.Job.User), "queue "+string(view.Job.Queue)
		add(nil, (view.Pending.Len()+view.Held.Len())*int(view.Job.MinSlots), user, queue)
		for _, run := range scheduler.Staged(w.core) { // until it is handed back, one keeps the size that it had
			if index := run.ID.Index; run.ID.Job == view.Job.ID && (view.Pending.Has(index) || view.Held.Has(index)) {
				add(nil, int(run.Slots-view.Job.MinSlots), user, queue)
			}
		}
		for _, run := range view.Runs {
			for _, part := range partsOf(run) {
				add(&run, int(part.Slots), user, queue, "host "+string(part.Host))
			}
		}
	}
	got := map[string]model.SlotCounts{}
	for user, slots := range w.core.Query().Users() {
		got["user "+string(user)] = slots
	}
	for _, q := range w.core.Query().Queues(false) {
		got["queue "+string(q.Name)] = q.Slots
	}
	for _, h := range w.core.Query().Hosts() {
		got["host "+string(h.Name)] = h.InUse
	}
	withoutReserved(got)
	maps.DeleteFunc(got, func(_ string, slots model.SlotCounts) bool { return slots == model.SlotCounts{} })
	if diff := gocmp.Diff(want, got); diff != "" {
		w.t.Fatalf("slot counts (-from the jobs +kept):\n%s", diff)
	}
}

// withoutReserved drops the reserved slots, which are neither a job's nor durable.
func withoutReserved[K comparable](counts map[K]model.SlotCounts) map[K]model.SlotCounts {
	for key, slots := range counts {
		slots.Reserved = 0
		counts[key] = slots
	}
	return counts
}

func (w *world) checkBlobs() {
	w.t.Helper()
	needed := map[model.Digest]bool{}
	for _, view := range w.jobs() {
		needed[view.Job.Script] = true
		needed[view.Job.Env] = true
	}
	delete(needed, model.Digest{})
	if !maps.Equal(needed, w.blobs) {
		w.t.Fatalf("%d blobs are stored, and live jobs need %d", len(w.blobs), len(needed))
	}
}

type state struct {
	Records []model.Record
	Users   map[model.UserName]model.SlotCounts
	Limits  []query.LimitUsage
	// Accounts has the slots, CPU time and run time of each account in use.
	Accounts map[string][3]float64
}

// durableState is what a checkpoint would hold, and what follows from it.
func durableState(core *scheduler.Cluster) state {
	s := state{
		Users: withoutReserved(core.Query().Users()), Limits: core.Query().LimitUsages(),
		Accounts: map[string][3]float64{}, Records: scheduler.Snapshot(core),
	}
	for _, q := range core.Query().Queues(true) {
		for path, account := range accounts(string(q.Name), q.Standings) {
			if used := [3]float64{
				float64(account.Slots), account.CPUSeconds, account.RunSeconds,
			}; used != [3]float64{} {
				s.Accounts[path] = used
			}
		}
	}
	return s
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
