package wire

import (
	"time"

	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func encodeExtras(m *pb.Extras, e *model.Extras) *pb.Extras {
	*m = pb.Extras{
		JobGroup: view(e.JobGroup), Description: view(e.Description), Application: view(e.Application),
		Estimate: int64(e.Estimate), Esubs: view(e.Esubs), EndIfOrphaned: e.EndIfOrphaned,
		Input: view(e.Input), LoginShell: view(e.LoginShell), PreExec: view(e.PreExec), PostExec: view(e.PostExec),
		Interaction: uint32(e.Interaction),
		MailTo:      view(e.Mail.To), MailAtStart: e.Mail.AtStart, MailAtEnd: e.Mail.AtEnd,
		WarningSignal: view(e.Warning.Signal), WarningBefore: int64(e.Warning.Before),
		MailOnlyFailure: e.Mail.OnlyFailure, OutputDir: view(e.OutputDir), LicenseProject: view(e.LicenseProject),
		MemoryPerHost: e.MemoryPerHost, RequeueCodes: view(e.RequeueCodes), SuccessCodes: view(e.SuccessCodes),
	}
	return m
}

func (d *decoder) extras(m *pb.Extras) *model.Extras {
	if m == nil {
		return nil
	}
	return &model.Extras{
		JobGroup: shared[string](m.JobGroup), Description: shared[string](m.Description),
		Application: shared[model.ApplicationName](m.Application), Estimate: time.Duration(m.Estimate),
		EndIfOrphaned: m.EndIfOrphaned,
		Input:         shared[string](m.Input), LoginShell: shared[string](m.LoginShell),
		PreExec: shared[string](m.PreExec), PostExec: shared[string](m.PostExec),
		Interaction: model.Interaction(m.Interaction),
		Mail: model.Mail{
			To: shared[string](m.MailTo), AtStart: m.MailAtStart, AtEnd: m.MailAtEnd, OnlyFailure: m.MailOnlyFailure,
		},
		Warning: model.Warning{Signal: model.Signal(m.WarningSignal), Before: time.Duration(m.WarningBefore)},
		Esubs:   shared[string](m.Esubs), MemoryPerHost: m.MemoryPerHost,
		OutputDir: shared[string](m.OutputDir), LicenseProject: shared[string](m.LicenseProject),
		RequeueCodes: shared[string](m.RequeueCodes), SuccessCodes: shared[string](m.SuccessCodes),
	}
}

func encodeNote(n model.Note) *pb.Note {
	return &pb.Note{
		At: int64(n.At), Kind: uint32(n.Kind), Detail: []byte(n.Detail), Elements: encodeIndices(n.Elements),
		Slots: n.Slots, Holdings: new(arenas).encodeHoldings(n.Holdings), By: encodePreemptor(n.By),
	}
}

func (d *decoder) note(m *pb.Note) model.Note {
	return model.Note{
		At: model.Time(m.At), Kind: model.NoteKind(m.Kind), Detail: shared[string](m.Detail),
		Elements: d.indices(m.Elements), Slots: m.Slots, Holdings: each(m.Holdings, decodeHolding),
		By: decodePreemptor(m.By),
	}
}

func encodePreemptor(p *model.Preemptor) *pb.Preemptor {
	if p == nil {
		return nil
	}
	return &pb.Preemptor{Job: uint64(p.Job), User: []byte(p.User), Group: []byte(p.Group), Queue: []byte(p.Queue)}
}

func decodePreemptor(m *pb.Preemptor) *model.Preemptor {
	if m == nil {
		return nil
	}
	return &model.Preemptor{
		Job: model.JobID(m.Job), User: model.UserName(m.User), Group: model.GroupName(m.Group),
		Queue: model.QueueName(m.Queue),
	}
}
