package supervisor

import "github.com/scoria-sched/scoria/scheduler/model"

// These are the messages between an agent and its supervisor, which may be of the release before. Gob matches fields by
// name and drops the rest in silence, so testdata/schema.txt records every name that is sent, those of model's types
// too. To rename a field there, give its type a counterpart here that keeps the old name, as order does.

type hello struct {
	Protocol int
	Release  string
	// Program is the agent's. A supervisor that is not that file makes way when it has no job.
	Program string
	Site    Site
}

type welcome struct {
	Protocol int
	Release  string
	// UpToDate says that the supervisor is the agent's Program.
	UpToDate bool
	Journal  model.JournalID
	Health   model.Health
	// Reports cover every run in the journal.
	Reports []model.Report
}

type instruction struct {
	Dispatch dispatch
	Forget   []model.RunID
	// WantNews asks for one update, as soon as there is anything to tell, or at the next heartbeat.
	WantNews bool
}

// update is the part of a model.Update that a supervisor knows.
type update struct {
	Reports []model.Report
	Health  *model.Health
}

// dispatch is the part of a model.Dispatch that a supervisor needs.
type dispatch struct {
	Settings *model.Settings
	Orders   []order
	Blobs    map[model.Digest][]byte
}

func newDispatch(d model.Dispatch) dispatch {
	sent := dispatch{Settings: d.Settings, Orders: make([]order, len(d.Orders)), Blobs: d.Blobs}
	for i, o := range d.Orders {
		sent.Orders[i] = order{
			Kind: o.Kind, Run: o.Run, Job: o.Job, Slots: o.Slots, Parts: o.Parts, HasGPUs: o.HasGPUs,
			Requirement: o.Requirement, Holdings: o.Holdings, Failures: o.Failures, Companion: o.IsTaskHost,
			Pause: o.Pause, Reason: o.Reason, Signal: o.Signal, Serial: o.Serial, Limits: o.Limits, Pinning: o.Pinning,
			Files: o.Files,
		}
	}
	return sent
}

// order is a model.Order under the names that 0.1.0 gave its fields.
type order struct {
	Kind               model.OrderKind
	Run                model.RunID
	Job                *model.Job
	Slots, Failures    int32
	Parts              []model.Part
	Companion, HasGPUs bool
	Requirement        string
	Holdings           []model.Holding
	Pause              model.Pause
	Reason             model.EndReason
	Signal             model.Signal
	Serial             model.SignalSerial
	Limits             *model.Limits
	Pinning            model.Pinning
	Files              *model.OutputFiles
}

func (o order) toModel() model.Order {
	return model.Order{
		Kind: o.Kind, Run: o.Run, Job: o.Job, Slots: o.Slots, Parts: o.Parts, HasGPUs: o.HasGPUs,
		Requirement: o.Requirement, Holdings: o.Holdings, Failures: o.Failures, IsTaskHost: o.Companion,
		Pause: o.Pause, Reason: o.Reason, Signal: o.Signal, Serial: o.Serial, Limits: o.Limits, Pinning: o.Pinning,
		Files: o.Files,
	}
}
