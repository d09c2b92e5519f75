package master

import (
	"log/slog"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

func TestAMailIsKeptUntilItIsTakenOrTooOld(t *testing.T) {
	store, err := storage.Open(filepath.Join(t.TempDir(), "store"), storage.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if _, err := store.Replay(func([]model.Record) error { return nil }); err != nil {
		t.Fatal(err)
	}
	now := model.TimeOf(time.Now())
	round := model.Round{Records: []model.Record{{At: now, Event: model.JobIDsUsed{}}}}
	for i, end := range []model.Time{now, now.Add(-mailLifetime), now, now} {
		job := &model.Job{User: "ana", Extras: &model.Extras{Mail: model.Mail{AtEnd: true}}}
		job.ID = model.JobID(i + 1)
		round.Outcomes = append(round.Outcomes, model.Outcome{
			Job: job, Unstarted: model.Indices(0), Exit: model.Exit{At: end, Code: model.NoExitCode},
		})
	}
	if err := store.Append(round)(); err != nil {
		t.Fatal(err)
	}

	// The program takes the mail of job 3 alone.
	config := &model.Config{Mailer: model.Mailer{Program: `sh -c 'cat; test $LSB_JOBID = 3' mail`, To: "!U"}}
	m := &mailer{store: store, config: func() *model.Config { return config }, log: slog.New(slog.DiscardHandler)}
	if _, err := m.sendAfter(t.Context(), storage.MailID{}); err == nil {
		t.Error("no failure is reported, so nothing would be tried again")
	}

	var left []model.JobID
	id, o, err := store.NextMail(storage.MailID{})
	for ; o != nil; id, o, err = store.NextMail(id) {
		left = append(left, o.Job.ID)
	}
	if want := []model.JobID{1, 4}; err != nil || !slices.Equal(left, want) {
		t.Errorf("the mails of jobs %v are left (error %v), want %v", left, err, want)
	}
}
