package wire_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/test/golden"
	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const rangeLength = 300

func element(i int) model.RunID { return model.RunID{Job: 7, Index: model.Index(1 + i), Attempt: 1} }

// eachFieldChanged visits a value once for each of the named fields, with another value in that.
func eachFieldChanged[T any](usual T, names []string, visit func(name string, changed T)) {
	other := reflect.ValueOf(golden.Filled[T](""))
	for _, name := range names {
		changed := usual
		reflect.ValueOf(&changed).Elem().FieldByName(name).Set(other.FieldByName(name))
		visit(name, changed)
	}
}

// fieldsOf leaves out the ones that are named.
func fieldsOf[T any](except ...string) (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		if !slices.Contains(except, field.Name) {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestAssignmentsAreStoredAsRanges(t *testing.T) {
	batch := wire.Batch{}
	for i := range rangeLength {
		assigned := model.RunAssigned{Run: element(i), Host: "h", Slots: 2}
		batch.Records = append(batch.Records, model.Record{At: model.Time(1 + i/200), Event: assigned})
	}
	encode := func(b wire.Batch) []byte { return wire.AppendBatch(nil, b) }
	roundTrip(t, batch, encode, wire.DecodeBatch)
	if size := len(encode(batch)); size > rangeLength/3 {
		t.Errorf("they take %d bytes", size)
	}
	usual := batch.Records[5].Event.(model.RunAssigned)
	eachFieldChanged(usual, fieldsOf[model.RunAssigned](), func(name string, changed model.RunAssigned) {
		batch.Records[5].Event = changed
		t.Run(name, func(t *testing.T) { roundTrip(t, batch, encode, wire.DecodeBatch) })
	})
}

func TestStartsAreSentAsRanges(t *testing.T) {
	job := &model.Job{ID: 7}
	var d wire.Dispatch
	for i := range rangeLength {
		d.Orders = append(d.Orders, model.Order{Kind: model.OrderStart, Run: element(i), Job: job, Slots: 2})
	}
	if size := len(wire.AppendDispatch(nil, d)); size > rangeLength/3 {
		t.Errorf("they take %d bytes", size)
	}
	if size := len(wire.AppendDispatchWithoutRanges(nil, d)); size < rangeLength {
		t.Errorf("without ranges they take only %d bytes", size)
	}
	// The rest do not travel, or are never of a start.
	ofStarts := fieldsOf[model.Order]("Session", "Kind", "Run", "Job", "Pause", "Reason", "Signal", "Serial", "Limits",
		"Files")
	eachFieldChanged(d.Orders[5], ofStarts, func(name string, changed model.Order) {
		d.Orders[5] = changed
		got, err := wire.DecodeDispatch(wire.AppendDispatch(nil, d))
		if diff := cmp.Diff(d.Orders, got.Orders); err != nil || diff != "" {
			t.Errorf("%s: error %v (-encoded +decoded):\n%s", name, err, diff)
		}
	})
}
