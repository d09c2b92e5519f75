package supervisor

import (
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/journal"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/pinning"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestWhatANewSupervisorMakesOfAnEarlierOnesRuns(t *testing.T) {
	sleeper := func() *process.Child {
		child, err := process.Start(process.Spec{
			Shell: "/bin/sh", Script: "exec sleep 1000", Env: []string{"PATH=/usr/bin:/bin"},
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { child.Reap() })
		return child
	}
	// The bystander has the id, and even the start time, of a process of another boot.
	bystander, overdue, unseen := sleeper(), sleeper(), sleeper()
	beforeReboot, ended := bystander.Family, process.Family{Leader: bystander.Leader}
	beforeReboot.Leader.Boot = "earlier"
	ended.Leader.Started--
	longAgo := model.Report{Launch: model.Launch{At: model.TimeOf(time.Now().Add(-time.Hour))}}
	entries := map[model.EndReason]journal.Entry{
		model.HostRebooted:    {Family: beforeReboot},
		model.Lost:            {Family: ended},
		model.HostUnable:      {Family: process.Family{Leader: process.Identity{Boot: process.Boot()}}},
		model.RunLimitReached: {Family: overdue.Family, Report: longAgo, Limits: model.Limits{Run: time.Minute}},
	}

	dir := t.TempDir()
	j, err := journal.Open(filepath.Join(dir, "journal"))
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	s := &supervisor{
		journal: j, log: slog.New(slog.DiscardHandler), attempts: map[model.RunID]*attempt{}, leaving: true,
		pins: pinning.NewMap(nil),
	}
	s.site.Spool = dir
	s.news = mailbox.New[update]()
	for want, entry := range entries {
		s.newAttempt(entry).adopt()
		news := s.news.Take()
		if got := news[len(news)-1].Reports[0].Exit; got.Reason != want || got.Code != model.NoExitCode {
			t.Errorf("got %+v, want %v", got, want)
		}
	}
	// Its supervisor died before it saw the command begin.
	limits := model.Limits{Run: time.Minute}
	s.newAttempt(journal.Entry{Family: unseen.Family, Limits: limits, Presumed: longAgo.Launch}).adopt()
	news := s.news.Take()
	first, last := news[0].Reports[0], news[len(news)-1].Reports[0]
	if first.Launch != longAgo.Launch || first.Ended() || last.Exit.Reason != model.RunLimitReached {
		t.Errorf("of one that began unseen, the first report is %+v and the last %+v", first, last)
	}
	if !bystander.Leader.Alive() || overdue.Leader.Alive() {
		t.Error("the wrong process was killed")
	}
}
