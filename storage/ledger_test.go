package storage

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

var someDay = model.TimeOf(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC))

func charged(id model.JobID, index model.Index, begin, end model.Time) model.Outcome {
	return model.Outcome{
		Job: &model.Job{ID: id, User: "ana"}, Run: model.Run{ID: model.RunID{Job: id, Index: index}},
		Exit: model.Exit{At: end},
		Charge: model.Charge{
			Account: model.Account{Queue: "normal"}, Begin: begin,
			Stretches: []model.Stretch{{Length: end.Sub(begin), Slots: 1}},
		},
	}
}

func file(s *Store, at model.Time, round model.Round) {
	round.Records = []model.Record{{At: at, Event: model.JobIDsUsed{}}}
	must(0, s.Append(round)())
}

// ledgerOf returns the runs that meet a period, and how many were read to find them.
func ledgerOf(s *Store, since, until model.Time) (runs []model.RunID, read int) {
	must(0, s.Ledger(since, until, func(outcomes []model.Outcome) error {
		for i := range outcomes {
			if from, to := outcomes[i].Extent(); from < until && to >= since {
				runs = append(runs, outcomes[i].Run.ID)
			}
		}
		read += len(outcomes)
		return nil
	}))
	slices.SortFunc(runs, model.RunID.Compare)
	return runs, read
}

func TestTheLedgerFindsEachRunOfAPeriodOnceAndReadsFewOthers(t *testing.T) {
	const rounds, gap = 1500, 5 * time.Hour
	s, _ := newStore(t)
	random := rand.New(rand.NewPCG(3, 4))
	var all []model.Outcome
	for i := range rounds {
		now := someDay.Add(time.Duration(i) * gap)
		ended := func(index model.Index) model.Outcome {
			length := time.Duration(math.Exp(15*random.Float64())) * time.Second // up to five weeks
			return charged(model.JobID(i+1), index, now.Add(-length), now)
		}
		round := model.Round{Outcomes: []model.Outcome{ended(1), ended(5000)}, Interim: []model.Outcome{ended(2)}}
		all = slices.Concat(all, round.Outcomes, round.Interim)
		file(s, now, round)
	}
	for range 20 {
		since := someDay.Add(time.Duration(random.Int64N(int64(rounds * gap))))
		until := since.Add(time.Duration(random.Int64N(int64(7 * 24 * time.Hour))))
		var want []model.RunID
		for i := range all {
			if from, to := all[i].Extent(); from < until && to >= since {
				want = append(want, all[i].Run.ID)
			}
		}
		slices.SortFunc(want, model.RunID.Compare)
		if got, read := ledgerOf(s, since, until); !slices.Equal(got, want) || read > len(all)/8 {
			t.Errorf("found %d runs of %d, by reading %d of %d", len(got), len(want), read, len(all))
		}
	}
	if got, _ := ledgerOf(s, 0, math.MaxInt64); len(got) != len(all) {
		t.Errorf("all time has %d runs of %d", len(got), len(all))
	}
}

func TestPruningLeavesNothingOfTheLedger(t *testing.T) {
	s, _ := newStore(t)
	later := someDay.Add(time.Hour)
	file(s, later, model.Round{Interim: []model.Outcome{charged(1, 0, someDay, later)}})
	file(s, later, model.Round{Outcomes: []model.Outcome{charged(1, 0, later, later)}})
	must(0, s.Prune(later.Add(time.Hour), func([]model.JobID) (map[model.JobID]bool, error) { return nil, nil }))
	for _, prefix := range []byte{ledgerPrefix, historyPrefix, interimPrefix} {
		must(0, scan(s.db, key(prefix), key(prefix+1), func(key, _ []byte) error {
			t.Errorf("%q is left", key)
			return nil
		}))
	}
	if stored := s.Stored("ana"); stored != 0 {
		t.Errorf("%d bytes still count", stored)
	}
}

func TestChargingFormat1GoesOnAfterAPowerCut(t *testing.T) {
	const elements = 6000 // of one job, which then takes more than a page
	s, disk := newStore(t)
	for index := range model.Index(elements) {
		old := charged(1+model.JobID(index/5000), index+1, someDay, someDay.Add(time.Minute))
		old.Charge = model.Charge{}
		at := entryRef{jobBlock: blockOf(&old), sequence: model.Sequence(index + 1)}
		must(0, s.db.Set(at.key(), wire.AppendOutcomes(nil, &old), pebble.NoSync))
	}
	s.durable.Store(elements)
	if !must(s.NeedsBeginCharging()) {
		t.Fatal("a store without charges needs none")
	}
	must(0, s.BeginCharging([]model.Outcome{charged(3, 0, someDay, someDay)}))

	charge := func(page []UnchargedEntry) error {
		for i := range page {
			o := &page[i].Outcomes[0]
			o.Charge = charged(0, 0, someDay, o.Exit.At).Charge
			page[i].Interim = []model.Outcome{*o}
		}
		return nil
	}
	if must(s.ChargeMore(charge)) {
		t.Fatal("one page had them all")
	}
	must(0, s.Sync())
	s, _, err := open(t, disk.CrashClone(vfs.CrashCloneCfg{}))
	for done := false; !done && err == nil; {
		done, err = s.ChargeMore(charge)
	}
	s.durable.Store(elements)
	runs, _ := ledgerOf(s, 0, math.MaxInt64)
	if needed, readErr := s.NeedsBeginCharging(); needed || cmp.Or(err, readErr) != nil || len(runs) != 2*elements+1 {
		t.Errorf("the ledger has %d runs, want %d (%v)", len(runs), 2*elements+1, cmp.Or(err, readErr))
	}
}

func TestAWithdrawnOutcomeIsNotReadAndIsPruned(t *testing.T) {
	s, _ := newStore(t)
	later := someDay.Add(time.Hour)
	bring := func(attempt model.Attempt, withdrawn map[model.Index]model.Time) {
		o := charged(1, 0, someDay, later)
		o.Job.Imported = true
		o.Run.ID.Attempt = attempt
		job := model.ImportedJob{ID: 1, Totals: model.Totals{Last: o, Done: 1}, HasSeveral: true, Withdrawn: withdrawn}
		file(s, later, model.Round{Imports: []model.Import{{
			Outcomes: []model.Outcome{o}, Jobs: []model.ImportedJob{job},
		}}})
	}
	bring(1, nil)
	bring(2, map[model.Index]model.Time{0: later})
	bring(3, map[model.Index]model.Time{0: later + 1})
	got, _ := ledgerOf(s, 0, math.MaxInt64)
	if want := []model.RunID{{Job: 1, Attempt: 2}, {Job: 1, Attempt: 3}}; !slices.Equal(got, want) {
		t.Errorf("the ledger has %v, want %v", got, want)
	}
	must(0, s.Prune(later.Add(time.Hour), func([]model.JobID) (map[model.JobID]bool, error) { return nil, nil }))
	must(0, scan(s.db, key(withdrawalPrefix), key(withdrawalPrefix+1), func(key, _ []byte) error {
		t.Errorf("%q is left", key)
		return nil
	}))
}

func TestAMergedJobIsNotReadAndIsPruned(t *testing.T) {
	s, _ := newStore(t)
	later := someDay.Add(time.Hour)
	const id = model.Lap + 1
	o := charged(id, 0, someDay, later)
	o.Job.Imported = true
	outcomes := []model.Outcome{o}
	job := model.ImportedJob{ID: id, Totals: model.Totals{Last: o, Done: 1}}
	file(s, later, model.Round{Imports: []model.Import{{Outcomes: outcomes, Jobs: []model.ImportedJob{job}}}})
	file(s, later, model.Round{Imports: []model.Import{{Merged: outcomes}}})
	if got, _ := ledgerOf(s, 0, math.MaxInt64); len(got) > 0 {
		t.Errorf("the ledger has %v", got)
	}
	must(0, s.Finished(0, id+1, func(model.Totals) bool {
		t.Error("it is among the finished jobs")
		return false
	}))
	must(0, s.Prune(later.Add(time.Hour), func([]model.JobID) (map[model.JobID]bool, error) { return nil, nil }))
	for _, prefix := range []byte{historyPrefix, timePrefix, withdrawalPrefix} {
		must(0, scan(s.db, key(prefix), key(prefix+1), func(key, _ []byte) error {
			t.Errorf("%q is left", key)
			return nil
		}))
	}
	if pruned := must(get(s.db, userKey(prunedPrefix, o.Job.User))); !slices.Equal(pruned, numbers(0)) {
		t.Errorf("its user is credited with %x bytes that it never counted for", pruned)
	}
}

func TestADamagedImportKeepsNoOtherFromBeingPruned(t *testing.T) {
	s, _ := newStore(t)
	later := someDay.Add(time.Hour)
	for id := model.JobID(1); id <= 2; id++ {
		o := charged(id, 0, someDay, later)
		o.Job.Imported = true
		job := model.ImportedJob{ID: id, Totals: model.Totals{Last: o, Done: 1}}
		past := model.Import{Outcomes: []model.Outcome{o}, Jobs: []model.ImportedJob{job}}
		file(s, later, model.Round{Imports: []model.Import{past}})
	}
	must(0, s.db.Set(key(interimPrefix, 1, 0, 0), []byte("damaged"), nil))
	err := s.Prune(later.Add(time.Hour), func([]model.JobID) (map[model.JobID]bool, error) { return nil, nil })
	var left []model.JobID
	must(0, s.Finished(0, 3, func(totals model.Totals) bool {
		left = append(left, totals.Last.Job.ID)
		return true
	}))
	if err == nil || !slices.Equal(left, []model.JobID{1}) {
		t.Errorf("jobs %v are left, with the error %v", left, err)
	}
}
