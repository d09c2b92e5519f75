package agent

import (
	"log/slog"
	"testing"
	"unicode/utf8"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func FuzzElimLines(f *testing.F) {
	for _, line := range []string{"2 vcs 3 other x\xe9", "0", "-1", "1 vcs", "4611686018427387904 vcs"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		e := newElims(slog.New(slog.DiscardHandler))
		e.hear("elim.test", line, []model.ResourceName{"vcs"}, new(relevance))
		for name, reading := range e.readings {
			if name != "vcs" || reading.Value == "" || !utf8.ValidString(reading.Value) || len(e.failures) > 0 {
				t.Errorf("%s is %+v, with the failures %v", name, reading, e.failures)
			}
		}
	})
}
