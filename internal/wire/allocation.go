package wire

import (
	"time"

	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func encodeRequest(m *pb.Request, r *model.Request) *pb.Request {
	*m = pb.Request{
		Resources: view(r.Resources), Gpu: view(r.GPU), Unit: uint64(r.Unit), TempUnit: uint64(r.TempUnit),
		Hosts: view(r.Hosts), LocalType: view(r.LocalType), Exclusive: r.Exclusive, WholeHosts: r.WholeHosts,
		Reservation: view(r.Reservation), ReservationId: uint64(r.ReservationID),
		ServiceClass: view(r.ServiceClass), Attached: r.Attached, Application: view(r.Application),
	}
	return m
}

// request keeps one copy of each.
func (d *decoder) request(m *pb.Request) *model.Request {
	if m == nil {
		return nil
	}
	r := model.Request{
		Resources: shared[string](m.Resources), GPU: shared[string](m.Gpu), Unit: model.Bytes(m.Unit),
		Hosts: shared[model.HostList](m.Hosts), LocalType: shared[string](m.LocalType), Exclusive: m.Exclusive,
		Reservation:   shared[model.ReservationName](m.Reservation),
		ReservationID: model.ReservationID(m.ReservationId), Application: model.ApplicationName(m.Application),
		ServiceClass: model.ServiceClassName(m.ServiceClass), Attached: m.Attached,
		TempUnit: model.Bytes(m.TempUnit), WholeHosts: m.WholeHosts,
	}
	if d.requests[r] == nil {
		if d.requests == nil {
			d.requests = map[model.Request]*model.Request{}
		}
		d.requests[r] = new(r)
	}
	return d.requests[r]
}

func decodePart(m *pb.Part) model.Part {
	return model.Part{Host: model.HostName(m.Host), Slots: m.Slots, GPUs: m.Gpus}
}

func decodeHolding(m *pb.Holding) model.Holding {
	return model.Holding{
		Resource: model.ResourceName(m.Resource), Host: model.HostName(m.Host), Amount: model.Amount(m.Amount),
		Until: model.Time(m.Until), Release: m.Release,
	}
}

func decodeAllocation(m *pb.Allocation) *model.Allocation {
	if m == nil {
		return nil
	}
	return &model.Allocation{Parts: each(m.Parts, decodePart), Holdings: each(m.Holdings, decodeHolding)}
}

func encodePartState(s model.PartState) *pb.PartState {
	u := s.Usage
	return &pb.PartState{
		Host: string(s.Host), Ended: s.Ended, Cpu: int64(u.CPU), Memory: uint64(u.Memory), Swap: uint64(u.Swap),
		MaxMemory: uint64(u.MaxMemory), MaxSwap: uint64(u.MaxSwap), AverageMemory: uint64(u.AverageMemory),
		Threads: u.Threads,
	}
}

func decodePartState(m *pb.PartState) model.PartState {
	return model.PartState{Host: model.HostName(m.GetHost()), Usage: decodeUsage(m), Ended: m.GetEnded()}
}

// encodeRare returns nil for a run that has none of it.
func encodeRare(r *model.Run) *pb.Rare {
	if r.Others == nil && r.Ending == nil && r.Paused == 0 && r.StoppedAt == 0 && r.StoppedFor == 0 &&
		r.Failures == 0 && r.Avoid == "" && r.Notes == nil && r.Signals == nil && r.Origin == nil &&
		r.Meter == nil && r.RerunAt == 0 && r.FirstAssignedAt == 0 {
		return nil
	}
	m := &pb.Rare{
		Paused: uint32(r.Paused), StoppedAt: int64(r.StoppedAt), StoppedFor: int64(r.StoppedFor), Failures: r.Failures,
		Avoid: string(r.Avoid), Notes: each(r.Notes, encodeNote), Others: each(r.Others, encodePartState),
		Meter: encodeMeter(r.Meter), RerunAt: int64(r.RerunAt), FirstAssignedAt: int64(r.FirstAssignedAt),
	}
	for _, sent := range r.Signals {
		m.Signals = append(m.Signals, &pb.SentSignal{Signal: string(sent.Signal), Serial: uint32(sent.Serial)})
	}
	if o := r.Origin; o != nil {
		m.Origin = &pb.Origin{Queue: []byte(o.Queue), Group: []byte(o.Group), Project: []byte(o.Project)}
	}
	if e := r.Ending; e != nil {
		m.Ending = &pb.Exit{
			At: int64(e.At), Code: e.Code, Reason: uint32(e.Reason),
			Detail: []byte(e.Detail), PostFailed: e.PostFailed, Output: []byte(e.Output), SuccessCode: e.SuccessCode,
		}
	}
	return m
}

func (d *decoder) rare(m *pb.Rare, r *model.Run) {
	r.Paused = model.Pause(m.Paused)
	r.StoppedAt = model.Time(m.StoppedAt)
	r.StoppedFor = time.Duration(m.StoppedFor)
	r.Failures = m.Failures
	r.Avoid = model.HostList(m.Avoid)
	r.Notes = each(m.Notes, d.note)
	r.Others = each(m.Others, decodePartState)
	r.Meter = d.meter(m.Meter)
	r.RerunAt = model.Time(m.RerunAt)
	r.FirstAssignedAt = model.Time(m.FirstAssignedAt)
	for _, sent := range m.Signals {
		r.Signals = append(r.Signals, model.SentSignal{
			Signal: model.Signal(sent.Signal), Serial: model.SignalSerial(sent.Serial),
		})
	}
	if o := m.Origin; o != nil {
		r.Origin = &model.Origin{
			Queue: model.QueueName(o.Queue), Group: model.GroupName(o.Group), Project: string(o.Project),
		}
	}
	if e := m.Ending; e != nil {
		r.Ending = &model.Exit{
			At: model.Time(e.At), Code: e.Code, Reason: model.EndReason(e.Reason),
			Detail: string(e.Detail), PostFailed: e.PostFailed, Output: string(e.Output), SuccessCode: e.SuccessCode,
		}
	}
}
