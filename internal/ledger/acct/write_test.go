package acct_test

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func linesOf(o *model.Outcome) []string {
	var out strings.Builder
	must(0, acct.NewWriter(&out).Write(o))
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

// differences compares all that a report reads, and what names a run.
func differences(want, got *model.Outcome) string {
	essence := func(o *model.Outcome) []any {
		j, r := o.Job, &o.Run
		return []any{
			j.ID, j.User, j.Group, j.Name, j.Array, j.SubmittedAt, j.More().Application, o.Charge, o.Sequel, o.Exit,
			o.Unstarted, r.ID, r.Slots, r.AssignedAt, r.Launch.At, r.Requeued, r.Usage, acct.Parts(r),
		}
	}
	return cmp.Diff(essence(want), essence(got))
}

func drawText(t *rapid.T, least int) string {
	pieces := rapid.SampledFrom([]string{"a", " ", `"`, `""`, `" "`, "\n", "\r", "\t", "é", "\xff", "\\", "=", "%", "/"})
	return strings.Join(rapid.SliceOfN(pieces, least, 5).Draw(t, "text"), "")
}

func drawLength(t *rapid.T) time.Duration {
	return time.Duration(rapid.Int64Range(0, int64(100*time.Hour)).Draw(t, "length"))
}

func drawOutcome(t *rapid.T) *model.Outcome {
	coin := func() bool { return rapid.Bool().Draw(t, "coin") }
	reason := func() model.EndReason {
		return model.EndReason(rapid.IntRange(0, int(model.Orphaned)).Draw(t, "reason"))
	}
	o := &model.Outcome{Job: &model.Job{
		ID: model.JobID(rapid.Int64Range(1, 1e15).Draw(t, "id")), User: model.UserName(drawText(t, 1)),
		Group: model.GroupName(drawText(t, 0)), Name: drawText(t, 0), Command: drawText(t, 0), MinSlots: 1, MaxSlots: 1,
		SubmittedAt: model.Time(1e18).Add(drawLength(t)), SubmitDir: drawText(t, 0),
		Request: &model.Request{Resources: drawText(t, 0)},
		Extras:  &model.Extras{Application: model.ApplicationName(drawText(t, 0)), Description: drawText(t, 0)},
	}}
	var index model.Index
	if coin() {
		index = 7
		o.Job.Array = &model.Array{Spec: "[1-9:2]%3", Limit: 3}
	}
	c := &o.Charge
	c.Account = model.Account{
		Queue: model.QueueName(drawText(t, 1)), Project: drawText(t, 0), Group: model.GroupName(drawText(t, 0)),
		Share: drawText(t, 0),
	}
	c.HasRun = coin()
	c.Wait = drawLength(t)
	// A host's clock may be behind.
	o.Exit = model.Exit{
		At: o.Job.SubmittedAt.Add(drawLength(t) - time.Hour), Code: rapid.Int32Range(-1, 255).Draw(t, "code"),
		Reason: reason(), SuccessCode: coin(), PostFailed: coin(),
	}
	if coin() {
		o.Unstarted = model.Indices(index)
		return o
	}

	slots := rapid.SampledFrom([]int32{1, 3, 2000}).Draw(t, "slots")
	o.Run = model.Run{
		ID: model.RunID{Job: o.Job.ID, Index: index, Attempt: 3}, Host: "h1", Slots: slots + 1,
		AssignedAt: o.Job.SubmittedAt.Add(drawLength(t)), Earlier: model.Earlier{Requeued: reason()},
		Allocation: &model.Allocation{Parts: []model.Part{{Host: "h1", Slots: slots}, {Host: "h2", Slots: 1}}},
		Usage: model.Usage{
			CPU: drawLength(t), MaxMemory: model.Bytes(drawLength(t)), AverageMemory: model.Bytes(drawLength(t)),
		},
	}
	if coin() {
		o.Run.Launch.At = o.Run.AssignedAt.Add(drawLength(t))
	}
	c.Begin = o.Run.AssignedAt.Add(drawLength(t))
	c.Pool = drawText(t, 0)
	c.CPU = drawLength(t)
	c.HasRun = true
	c.IsFirst = coin()
	for range rapid.IntRange(1, 4).Draw(t, "stretches") {
		s := model.Stretch{Length: drawLength(t), Slots: slots, Suspended: coin()}
		for i := 0; !s.Suspended && i < 3 && coin(); i++ {
			s.Hold(model.ResourceName(drawText(t, 1)), model.Amount(rapid.Int64Range(1, 1e12).Draw(t, "amount")))
		}
		c.Stretches = append(c.Stretches, s)
	}
	o.Sequel = model.Sequel(rapid.IntRange(0, int(model.Continued)).Draw(t, "sequel"))
	if o.Sequel == model.Continued {
		o.Exit = model.Exit{}
	}
	return o
}

func TestWhatIsWrittenIsReadBackExactly(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := drawOutcome(t)
		lines := linesOf(want)
		got, err := acct.Parse(lines[0], config)
		if len(lines) != 1 || err != nil || !got.IsExact {
			t.Fatalf("%q: %v", lines, err)
		} else if diff := differences(want, &got.Outcome); diff != "" {
			t.Fatalf("%s\n(-written +read):\n%s", lines[0], diff)
		}

		// Other tools read the file as CSV, and find each field by its position.
		reader := csv.NewReader(strings.NewReader(lines[0]))
		reader.Comma = ' '
		fields, err := reader.Read()
		hosts := slices.Index(fields, "1.0") - 25
		if err != nil || len(fields) != 108+2*hosts {
			t.Fatalf("%s has %d fields with %d hosts: %v", lines[0], len(fields), hosts, err)
		}
	})
}

func TestOurLinesSayTheSameWithoutTheirDetails(t *testing.T) {
	original := must(acct.Parse(lsf10, config))
	line := linesOf(attributed(original))[0]
	from := strings.Index(line, "scoria=")
	plain := must(acct.Parse(line[:from]+line[from+strings.Index(line[from:], `"`):], config))
	for i := range original.Charge.Stretches {
		original.Charge.Stretches[i].Slots = original.Run.Slots // which hosts had the others is not kept
	}
	if diff := differences(&original.Outcome, &plain.Outcome); diff != "" || plain.IsExact {
		t.Errorf("(-LSF's +ours):\n%s", diff)
	}
}

func TestElementsThatNeverRanHaveALineEach(t *testing.T) {
	o := &model.Outcome{
		Job: &model.Job{
			ID: 2*model.Lap + 5, Imported: true, User: "ana", SubmittedAt: 1e9, Array: &model.Array{Spec: "[1-9]"},
		},
		Unstarted: model.Indices(2, 9), Exit: model.Exit{At: 2e9},
		Charge: model.Charge{Account: model.Account{Queue: "q"}},
	}
	var got []model.RunID
	for _, line := range linesOf(o) {
		r := must(acct.Parse(line, config))
		got = append(got, model.RunID{Job: r.Job.ID, Index: r.Unstarted.Min()})
	}
	if want := []model.RunID{{Job: 5, Index: 2}, {Job: 5, Index: 9}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
