package wire_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scoria-sched/scoria/internal/test/golden"
	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// stable checks that what decodes at all is unchanged by being encoded and decoded again.
func stable[T any](
	t *testing.T, data []byte, encode func(T) []byte, decode func([]byte) (T, error), options ...cmp.Option,
) {
	t.Helper()
	first, err := decode(data)
	if err != nil {
		return
	}
	second, err := decode(encode(first))
	if diff := cmp.Diff(first, second, cmpopts.EquateEmpty(), cmpopts.EquateNaNs(), cmp.Options(options)); err != nil ||
		diff != "" {
		t.Errorf("error %v (-first +second):\n%s", err, diff)
	}
}

// Only the log keeps them whole.
var withoutDependencies = cmpopts.IgnoreTypes(&model.Dependency{})

func FuzzStoredValues(f *testing.F) {
	for _, event := range everyEvent {
		f.Add(encodeBatch(wire.Batch{Records: []model.Record{{At: 1, Event: event}}}))
	}
	f.Add(encodeOutcomes(golden.Filled[[]model.Outcome]("")))
	f.Fuzz(func(t *testing.T, data []byte) {
		stable(t, data, encodeBatch, wire.DecodeBatch)
		stable(t, data, encodeOutcomes, decodeOutcomes, withoutDependencies)
	})
}

func FuzzMessages(f *testing.F) {
	f.Add(encodeUpdate(golden.Filled[model.Update]("")))
	f.Add(encodeDispatch(golden.Filled[wire.Dispatch]("")))
	f.Fuzz(func(t *testing.T, data []byte) {
		stable(t, data, encodeUpdate, wire.DecodeUpdate)
		stable(t, data, encodeDispatch, wire.DecodeDispatch, withoutDependencies)
	})
}
