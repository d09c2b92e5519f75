package wire_test

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/test/golden"
	"github.com/scoria-sched/scoria/internal/wire"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func roundTrip[T any](t *testing.T, want T, encode func(T) []byte, decode func([]byte) (T, error)) {
	t.Helper()
	data := encode(want)
	got, err := decode(data)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v (-encoded +decoded):\n%s", err, diff)
	}
	if _, err := decode(data[:len(data)-1]); err == nil {
		t.Error("a message cut short was decoded")
	}
}

const latin1 = "\xe9"

var everyEvent = []model.Event{
	golden.Filled[model.Configured]("é"), golden.Filled[model.HostRegistered](""),
	golden.Filled[model.HostSwitched](""),
	model.HostSwitched{Host: "open"}, golden.Filled[model.QueueSwitched](latin1),
	golden.Filled[model.JobSubmitted](latin1),
	golden.Filled[model.Receipt](latin1), golden.Filled[model.JobControlled](""), golden.Filled[model.RunAssigned](""),
	golden.Filled[model.RunStarted](latin1), golden.Filled[model.RunSampled](""), golden.Filled[model.RunEnded](latin1),
	golden.Filled[model.JobState](""), golden.Filled[model.PastUsage](latin1), golden.Filled[model.JobIDsUsed](""),
	golden.Filled[model.RunRequeued](""), golden.Filled[model.RunRevoked](""),
	golden.Filled[model.RunMarkedUnknown](""),
	golden.Filled[model.RunPaused](""), golden.Filled[model.HoldingsLapsed](""), golden.Filled[model.PartReported](""),
	golden.Filled[model.RunEnding](latin1), golden.Filled[model.ConsumableSet]("é"), golden.Filled[model.LabelSet](""),
	golden.Filled[model.ResourceRemoved](""), golden.Filled[model.ReservationAdded]("é"),
	golden.Filled[model.ReservationRemoved](""),
	golden.Filled[model.JobsControlled](""), golden.Filled[model.JobModified](latin1),
	golden.Filled[model.JobsReordered](""), golden.Filled[model.JobsAnnounced](""),
	golden.Filled[model.JobsEntered](""),
	golden.Filled[model.JobReleased](""), golden.Filled[model.JobRecalled](""), golden.Filled[model.HostRemoved](""),
	golden.Filled[model.RosterExtended](""), golden.Filled[model.RosterCut](""),
	golden.Filled[model.CredentialIssued](""), golden.Filled[model.CredentialsRevoked](""),
	golden.Filled[model.InstanceSet](""),
	golden.Filled[model.InstanceEnded](""), golden.Filled[model.PoolSet](""), golden.Filled[model.UserTokenIssued](""),
	golden.Filled[model.UserTokenRevoked](""), golden.Filled[model.RunSignalled](""),
	golden.Filled[model.RunRefunded](""), golden.Filled[model.JobRerun](""),
	golden.Filled[model.RunResized](""), golden.Filled[model.JobCommented](latin1),
	golden.Filled[model.MessagePosted](latin1),
	golden.Filled[model.JobGroupSet](latin1), golden.Filled[model.JobGroupRemoved](latin1),
	golden.Filled[model.JobWithheld](""), golden.Filled[model.UsageImported](latin1),
	golden.Filled[model.HostUnheard](""),
}

func TestNoKindOfEventIsLeftOut(t *testing.T) {
	source, err := os.ReadFile("../../scheduler/model/event.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []string
	listed := []string{"SingleJobAdded"} // it is read back in either form, and has a test of its own
	for _, m := range regexp.MustCompile(`(\w+)\) isEvent\(`).FindAllSubmatch(source, -1) {
		declared = append(declared, string(m[1]))
	}
	for _, event := range everyEvent {
		listed = append(listed, reflect.TypeOf(event).Name())
	}
	slices.Sort(declared)
	slices.Sort(listed)
	if diff := cmp.Diff(declared, slices.Compact(listed)); diff != "" {
		t.Errorf("(-declared +in everyEvent):\n%s", diff)
	}
}

func TestEveryEventSurvives(t *testing.T) {
	batch := wire.Batch{Epoch: 3, Previous: 4, PreviousEpoch: 2}
	for i, event := range everyEvent {
		batch.Records = append(batch.Records, model.Record{At: model.Time(1e18 + i/2), Event: event})
	}
	roundTrip(t, batch, encodeBatch, wire.DecodeBatch)
}

func TestEveryEventIsReadAsItWasWritten(t *testing.T) {
	for _, event := range everyEvent {
		batch := wire.Batch{Epoch: 3, Previous: 4, PreviousEpoch: 2, Records: []model.Record{{At: 5, Event: event}}}
		golden.Keep(t, reflect.TypeOf(event).Name(), batch, encodeBatch, wire.DecodeBatch)
	}
}

func TestOutcomesSurvive(t *testing.T) {
	outcomes := golden.Filled[[]model.Outcome]("")
	outcomes[1].Job = outcomes[0].Job
	outcomes[0].Job.Dependency.Condition = model.Condition{}
	roundTrip(t, outcomes, encodeOutcomes, decodeOutcomes)
	golden.Keep(t, "outcomes", outcomes, encodeOutcomes, decodeOutcomes)
}

func TestMessagesSurvive(t *testing.T) {
	roundTrip(t, golden.Filled[model.Update](""), encodeUpdate, wire.DecodeUpdate)
	golden.Keep(t, "update", golden.Filled[model.Update](""), encodeUpdate, wire.DecodeUpdate)

	d := golden.Filled[wire.Dispatch]("")
	for i := range d.Orders {
		o := &d.Orders[i]
		o.Session = 0
		o.Kind = model.OrderStart
		o.Run.Job = o.Job.ID
		o.Job.Dependency = nil
		o.Job.Request = &model.Request{Resources: o.Job.Request.Resources, Exclusive: o.Job.Request.Exclusive}
	}
	roundTrip(t, d, encodeDispatch, wire.DecodeDispatch)
	golden.Keep(t, "dispatch", d, encodeDispatch, wire.DecodeDispatch)
}

func encodeBatch(b wire.Batch) []byte       { return wire.AppendBatch(nil, b) }
func encodeUpdate(u model.Update) []byte    { return wire.AppendUpdate(nil, u) }
func encodeDispatch(d wire.Dispatch) []byte { return wire.AppendDispatch(nil, d) }

func decodeOutcomes(data []byte) ([]model.Outcome, error) { return wire.DecodeOutcomes(nil, data) }

func encodeOutcomes(outcomes []model.Outcome) []byte {
	each := make([]*model.Outcome, len(outcomes))
	for i := range outcomes {
		each[i] = &outcomes[i]
	}
	return wire.AppendOutcomes(nil, each...)
}

// inLongForm has whole jobs, whichever way they were written.
func inLongForm(b wire.Batch) wire.Batch {
	b.Records = slices.Clone(b.Records)
	for i, r := range b.Records {
		if single, isShort := r.Event.(model.SingleJobAdded); isShort {
			b.Records[i].Event = single.Whole()
		}
	}
	return b
}

func TestLikeJobsSurviveInLessSpace(t *testing.T) {
	pattern := golden.Filled[model.Job]("")
	pattern.Array = nil
	pattern.Dependency = nil
	other := pattern
	other.Priority++
	decode := func(data []byte) (wire.Batch, error) {
		b, err := wire.DecodeBatch(data)
		return inLongForm(b), err
	}
	for kind, isNew := range map[string]bool{"log": true, "checkpoint": false} {
		var row wire.Batch
		apart := 0
		for i := range 100 {
			// Texts come and go, so that one left over from an earlier job would show.
			e := model.SingleJobAdded{Like: &pattern, IsNew: isNew != (i == 70)}
			e.Own = model.PerJobFields{ID: model.JobID(i + 1), SubmittedAt: model.Time(i * i % 7)}
			for field := range e.Own.Texts {
				if (i+field)%5 != 0 {
					e.Own.Texts[field] = fmt.Sprint(latin1, field, i/3)
				}
			}
			if i%3 == 0 {
				e.Like = &other
			}
			row.Records = append(row.Records, model.Record{At: model.Time(i), Event: e})
			apart += len(encodeBatch(wire.Batch{Records: row.Records[i:]}))
		}
		roundTrip(t, inLongForm(row), func(wire.Batch) []byte { return encodeBatch(row) }, decode)
		if together := len(encodeBatch(row)); together > apart/4 {
			t.Errorf("%s: %d bytes in a row, and %d apart", kind, together, apart)
		}

		pair := wire.Batch{Records: []model.Record{
			{At: 1, Event: model.SingleJobAdded{Like: &pattern, Own: pattern.PerJobFields(), IsNew: isNew}},
			{At: 2, Event: model.SingleJobAdded{
				Like: &pattern, Own: golden.Filled[model.PerJobFields](latin1), IsNew: isNew,
			}},
		}}
		golden.Keep(t, "row-in-"+kind, pair, encodeBatch, decode)
	}
}
