package heap

import (
	"testing"
	"time"
)

func allocating(perSecond uint64, seconds int) *load {
	l := new(load)
	for second := range seconds {
		l.observe(time.Unix(int64(second), 0), l.total+perSecond, 0)
	}
	return l
}

func TestTheHeadroomStopsGrowing(t *testing.T) {
	busy := allocating(mostHeadroom, 300)
	for live, want := range map[uint64]int{
		0: most, leastHeadroom / 2: most, leastHeadroom: 100,
		mostForGarbage: 50, 4 * mostForGarbage: 25, 100 * mostForGarbage: least,
	} {
		if got := busy.percentFor(live); got != want {
			t.Errorf("with %d bytes live it is %d%%, want %d%%", live, got, want)
		}
	}
}

func TestTheHeadroomOfALargeBusyMasterGrowsWithIt(t *testing.T) {
	l := new(load)
	l.observe(time.Unix(0, 0), 0, mostHeadroom/perStart)
	for _, live := range []uint64{largeHeap, 10 * largeHeap} {
		if got := l.percentFor(live); got != 33 {
			t.Errorf("with %d bytes live it is %d%%, want 33%%", live, got)
		}
	}
}

func TestABurstGetsTheLeastHeadroom(t *testing.T) {
	if got := allocating(5*leastHeadroom, 3).percentFor(4 * leastHeadroom); got != 25 {
		t.Errorf("it is %d%%, want 25%%", got)
	}
}

func TestAMasterThatStartsManyJobsGetsTheMostHeadroomUntilItStops(t *testing.T) {
	l := new(load)
	l.observe(time.Unix(0, 0), 0, mostHeadroom/perStart)
	busy := l.percentFor(mostHeadroom)
	l.observe(time.Unix(60, 0), 0, 0)
	if calm := l.percentFor(mostHeadroom); busy != 100 || calm != least {
		t.Errorf("it is %d%%, and then %d%%", busy, calm)
	}
}

func TestAHurryTakesNoMultipleOfALargeHeap(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 100 << 20: 400, 768 << 20: 100, 8 << 30: 33} {
		if got := hurriedPercentFor(live); got != want {
			t.Errorf("with %d bytes live it is %d%%, want %d%%", live, got, want)
		}
	}
}
