package agent

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func runOutbox(t *testing.T, runs int) (*outbox, <-chan model.Update) {
	sent := make(chan model.Update, 1)
	box := newOutbox(func(u model.Update) {
		u.Reports = slices.Clone(u.Reports)
		sent <- u
	})
	box.runs = runs
	go func() { _ = box.run(t.Context()) }() // it does not fail
	return box, sent
}

func TestHowLongAnEndWaitsForCompany(t *testing.T) {
	for name, c := range map[string]struct {
		runs, ends int
		ran, want  time.Duration
	}{
		"on an idle host":     {1, 1, time.Hour, 0},
		"after a brief run":   {101, 1, time.Millisecond, 5 * time.Millisecond},
		"after a longer one":  {101, 1, 2560 * time.Millisecond, 10 * time.Millisecond},
		"after a long one":    {101, 1, time.Hour, 40 * time.Millisecond},
		"with enough others":  {101, enoughEnds, time.Hour, 5 * time.Millisecond},
		"on the largest host": {100_000, 1, time.Hour, holdFactor * maxEndHold},
	} {
		synctest.Test(t, func(t *testing.T) {
			box, sent := runOutbox(t, c.runs)
			var news model.Update
			for range c.ends {
				news.Reports = append(news.Reports, model.Report{
					Launch: model.Launch{At: 1}, Exit: model.Exit{At: model.Time(1).Add(c.ran)},
				})
			}
			began := time.Now()
			box.add(news)
			if update := <-sent; time.Since(began) != c.want || len(update.Reports) != c.ends {
				t.Errorf("%s: %d ends left after %v, want %d after %v", name, len(update.Reports), time.Since(began),
					c.ends, c.want)
			}
		})
	}
}

func TestEndsWaitLongerWhileStagedRunsTakeTheirSlots(t *testing.T) {
	holds := map[time.Duration]time.Duration{time.Hour: lead / 2, answerPartOfRunTime * lead / 4: lead / 4}
	for ran, want := range holds {
		synctest.Test(t, func(t *testing.T) {
			box, sent := runOutbox(t, 100)
			began := time.Now()
			box.setStocked(true)
			box.add(model.Update{Reports: []model.Report{
				{Launch: model.Launch{At: 1}, Exit: model.Exit{At: model.Time(1 + ran)}},
			}})
			<-sent
			if got := time.Since(began); got != want {
				t.Errorf("the end of a run of %v waited %v, want %v", ran, got, want)
			}
		})
	}
}

func TestEndsWaitForTheAnswerToTheLastWithinBounds(t *testing.T) {
	for name, c := range map[string]struct{ ranFor, answerAfter, want time.Duration }{
		"a prompt master": {time.Hour, time.Millisecond, holdFactor * 100 * holdPerRun},
		"a slow one":      {time.Hour, 90 * time.Millisecond, 90 * time.Millisecond},
		"a silent one":    {time.Hour, time.Minute, answerFactor * 100 * holdPerRun},
		"a brief job":     {answerPartOfRunTime * 7 * time.Millisecond, time.Minute, 7 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			box, sent := runOutbox(t, 102)
			end := model.Update{Reports: []model.Report{
				{Launch: model.Launch{At: 1}, Exit: model.Exit{At: model.Time(1 + c.ranFor)}},
			}}
			box.add(end)
			<-sent
			began := time.Now()
			defer time.AfterFunc(c.answerAfter, func() { box.takeRecorded(1) }).Stop()
			box.add(end)
			<-sent
			if got := time.Since(began); got != c.want {
				t.Errorf("%s: it waited %v, want %v", name, got, c.want)
			}
		})
	}
}

func TestAnEndTakesThePlaceOfItsOwnStartAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, sent := runOutbox(t, 2)
		brief := model.Report{Run: model.RunID{Job: 1}, Launch: model.Launch{At: 1}}
		long := model.Report{Run: model.RunID{Job: 2}, Launch: model.Launch{At: 1}}
		box.add(model.Update{Reports: []model.Report{brief, long}})
		brief.Exit.At = 2
		box.add(model.Update{Reports: []model.Report{brief}})
		if diff := cmp.Diff([]model.Report{long, brief}, (<-sent).Reports); diff != "" {
			t.Error(diff)
		}
		if got := box.takeRecorded(1); !slices.Equal(got, []model.RunID{brief.Run}) {
			t.Errorf("%v are to be forgotten", got)
		}
	})
}

func TestALoadWaitsForTheBeatAndAStartDoesNot(t *testing.T) {
	for want, news := range map[time.Duration]model.Update{
		250 * time.Millisecond: {Load: &model.Load{}},
		167 * time.Millisecond: {Load: &model.Load{}, Reports: []model.Report{{Launch: model.Launch{At: 1}}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			box, sent := runOutbox(t, 1)
			beat := time.Now()
			time.Sleep(7 * time.Millisecond)
			box.add(news)
			<-sent
			if got := time.Since(beat); got != want {
				t.Errorf("it left %v after a beat, want %v", got, want)
			}
		})
	}
}
