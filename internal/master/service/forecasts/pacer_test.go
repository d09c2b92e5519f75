package forecasts

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAForecastGivesWayButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		behindFor := time.Second
		p := newPacer(func() bool { return time.Since(began) < behindFor })
		p.pause()
		if waited := time.Since(began); waited != behindFor || p.worked() != 0 {
			t.Errorf("it waited for %v, and has worked for %v", waited, p.worked())
		}

		behindFor = time.Hour
		for range 100 {
			time.Sleep(lookEvery)
			p.pause()
		}
		if took := time.Since(began); took != mostPaused+100*lookEvery || p.worked() != 100*lookEvery {
			t.Errorf("it took %v, and has worked for %v", took, p.worked())
		}
	})
}

func TestABudgetKeepsWorkToItsPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(trialsShare)
		began := time.Now()
		for range 100 {
			_, _ = b.spend(t.Context(), func() (time.Duration, error) { // which cannot fail
				time.Sleep(time.Second)
				return time.Second, nil
			})
		}
		if took, want := time.Since(began), 100*trialsShare*time.Second; took < want-3*mostSaved || took > want {
			t.Errorf("100 s of work took %v", took)
		}
	})
}
