package storm

import (
	"testing"
	"time"
)

func TestEveryKindOfBreachIsCounted(t *testing.T) {
	w := newWorkload(Options{Speedup: 1, Hosts: 1, Mixed: true}) // with one of each licence
	first := &batch{class: class{slots: 60, memory: 60 * memoryPerSlot, licence: "a"}}
	for name, second := range map[string]*batch{
		"slots":      {number: 1, class: class{slots: 41}},
		"memory":     {number: 1, class: class{memory: 41 * memoryPerSlot}},
		"licence":    {number: 1, class: class{licence: "a"}},
		"dependency": {number: 1, after: first},
	} {
		for start, want := range map[time.Duration]int{9: 1, 10: 0} {
			spans := []span{
				{batch: first, host: hostName(0), run: 10}, {batch: second, host: hostName(0), start: start, run: 10},
			}
			if got := w.breaches(spans); got != want {
				t.Errorf("%s, from %d: %d breaches", name, start, got)
			}
		}
	}
}
