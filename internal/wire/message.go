package wire

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/spare"
	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Dispatch is a model.Dispatch as it travels: with only those blobs that the
// agent does not have yet.
type Dispatch struct {
	Epoch       model.Epoch
	Recorded    uint64
	Settings    *model.Settings
	Orders      []model.Order
	ForgetBlobs bool
	NewBlobs    [][]byte
}

// OrdersThatFit returns how many of the first orders one Dispatch can have. It has one job for each id, and so only one
// variant of an array.
func OrdersThatFit(orders []model.Order) int {
	variants := map[model.JobID]model.Variant{}
	for i := range orders {
		j := orders[i].Job
		if j == nil || j.Array == nil || i > 0 && j == orders[i-1].Job {
			continue
		} else if earlier, has := variants[j.ID]; has && earlier != j.Variant {
			return i
		}
		variants[j.ID] = j.Variant
	}
	return len(orders)
}

// AppendDispatch encodes d, each job once however many of its elements start.
func AppendDispatch(b []byte, d Dispatch) []byte { return appendDispatch(b, d, continuesStart) }

// AppendDispatchWithoutRanges is AppendDispatch for an agent of protocol 1.
func AppendDispatchWithoutRanges(b []byte, d Dispatch) []byte {
	return appendDispatch(b, d, func(_, _ *model.Order) bool { return false })
}

func appendDispatch(b []byte, d Dispatch, continues func(earlier, later *model.Order) bool) []byte {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	m := &pb.Dispatch{Epoch: uint64(d.Epoch), Recorded: d.Recorded, ForgetBlobs: d.ForgetBlobs, Blobs: d.NewBlobs}
	if s := d.Settings; s != nil {
		m.Settings = &pb.Settings{
			Cluster: s.Cluster, TerminateInterval: int64(s.TerminateInterval), ClientFiles: s.ClientFiles,
			ServerDir: []byte(s.ServerDir), Master: string(s.Master), Execution: must(json.Marshal(s.Execution)),
			Dynamic: each(s.Dynamic, convertName[string]),
		}
	}
	b = appendMessage(b, m)
	included := map[model.JobID]bool{}
	// Of a job that has been modified meanwhile, the newest version goes.
	for i := range slices.Backward(d.Orders) {
		if j := d.Orders[i].Job; j != nil && !included[j.ID] {
			included[j.ID] = true
			b = appendItem(b, dispatchJobs, s.jobForHost(j))
		}
	}
	order := &s.order
	for i := 0; i < len(d.Orders); i += 1 + int(order.Following) {
		o := &d.Orders[i]
		s.reset()
		*order = pb.Order{
			Kind: uint32(o.Kind), Job: uint64(o.Run.Job), Index: uint32(o.Run.Index), Attempt: uint32(o.Run.Attempt),
			Slots: o.Slots, Reason: uint32(o.Reason), Signal: string(o.Signal), Serial: uint32(o.Serial),
			Parts: s.encodeParts(o.Parts), Companion: o.IsTaskHost, HasGpus: o.HasGPUs,
			Requirement: view(o.Requirement), Holdings: s.encodeHoldings(o.Holdings), Failures: o.Failures,
			Pause: uint32(o.Pause), SlotLimit: o.SlotLimit, Following: following(d.Orders[i:], continues),
			PinnedUnit: string(o.Pinning.Unit), PinnedCount: o.Pinning.Count, PinnedShared: o.Pinning.Shared,
		}
		if o.Limits != nil {
			order.Limits = encodeLimits(new(pb.Limits), o.Limits)
		}
		if f := o.Files; f != nil {
			order.Files = &pb.OutputFiles{
				User: []byte(f.User), UnixGroup: []byte(f.UnixGroup), Dir: []byte(f.Dir), Stdout: []byte(f.Stdout),
				Stderr: []byte(f.Stderr), Kept: []byte(f.Kept),
			}
		}
		b = appendItem(b, dispatchOrders, order)
	}
	return b
}

// DecodeDispatch undoes AppendDispatch.
func DecodeDispatch(data []byte) (Dispatch, error) {
	var m pb.Dispatch
	orders, err := split(data, dispatchOrders, &m)
	if err != nil {
		return Dispatch{}, err
	}
	out := Dispatch{Epoch: model.Epoch(m.Epoch), Recorded: m.Recorded, ForgetBlobs: m.ForgetBlobs, NewBlobs: m.Blobs}
	var d decoder
	if s := m.Settings; s != nil {
		out.Settings = &model.Settings{
			Cluster: s.Cluster, TerminateInterval: time.Duration(s.TerminateInterval), ClientFiles: s.ClientFiles,
			ServerDir: string(s.ServerDir), Master: model.HostName(s.Master),
			Execution: fromJSON[model.Execution](&d, s.Execution),
			Dynamic:   each(s.Dynamic, convertName[model.ResourceName]),
		}
	}
	jobs := map[uint64]*model.Job{}
	for _, j := range m.Jobs {
		jobs[j.Id] = d.job(j)
	}
	out.Orders = SpareOrders.Get(orders.count)
	var o pb.Order
	for _, item := range orders.all {
		o = pb.Order{}
		d.fail(o.UnmarshalVT(item))
		order := model.Order{
			Kind:  model.OrderKind(o.Kind),
			Run:   model.RunID{Job: model.JobID(o.Job), Index: model.Index(o.Index), Attempt: model.Attempt(o.Attempt)},
			Slots: o.Slots, Reason: model.EndReason(o.Reason), Signal: model.Signal(o.Signal),
			Serial: model.SignalSerial(o.Serial),
			Parts:  each(o.Parts, decodePart), IsTaskHost: o.Companion, HasGPUs: o.HasGpus,
			Requirement: shared[string](o.Requirement), Holdings: each(o.Holdings, decodeHolding),
			Failures: o.Failures, Pause: model.Pause(o.Pause), SlotLimit: o.SlotLimit,
			Pinning: model.Pinning{Unit: model.CPUUnit(o.PinnedUnit), Count: o.PinnedCount, Shared: o.PinnedShared},
		}
		if o.Limits != nil {
			order.Limits = new(decodeLimits(o.Limits))
		}
		if f := o.Files; f != nil {
			order.Files = &model.OutputFiles{
				User: model.UserName(f.User), UnixGroup: model.UnixGroup(f.UnixGroup), Dir: string(f.Dir),
				Stdout: string(f.Stdout), Stderr: string(f.Stderr), Kept: string(f.Kept),
			}
		}
		if order.Kind == model.OrderStart {
			order.Job = jobs[o.Job]
			if order.Job == nil {
				d.fail(fmt.Errorf("run %v is to start, but its job is missing", order.Run))
			}
		}
		out.Orders = d.appendStarts(out.Orders, order, o.Following)
	}
	return out, d.err
}

// AppendUpdate encodes u.
func AppendUpdate(b []byte, u model.Update) []byte {
	m := &pb.Update{Successors: u.Successors}
	if u.Host != nil {
		m.Host = encodeHost(u.Host)
	}
	if u.Load != nil {
		m.Load = encodeLoad(u.Load)
	}
	if h := u.Health; h != nil {
		m.Health = &pb.Health{Fault: []byte(h.Fault), Since: int64(h.Since)}
	}
	b = appendMessage(b, m)
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	for _, r := range u.Reports {
		b = appendItem(b, updateReports,
			encodeRun(&s.run, &model.Run{ID: r.Run, Launch: r.Launch, Usage: r.Usage}, r.Exit))
	}
	return b
}

// DecodeUpdate undoes AppendUpdate.
func DecodeUpdate(data []byte) (model.Update, error) {
	var m pb.Update
	reports, err := split(data, updateReports, &m)
	if err != nil {
		return model.Update{}, err
	}
	u := model.Update{Reports: SpareReports.Get(reports.count)[:reports.count], Successors: m.Successors}
	if m.Host != nil {
		u.Host = new(decodeHost(m.Host))
	}
	if m.Load != nil {
		u.Load = decodeLoad(m.Load)
	}
	if h := m.Health; h != nil {
		u.Health = &model.Health{Fault: string(h.Fault), Since: model.Time(h.Since)}
	}
	var d decoder
	for i, item := range reports.all {
		report := d.nextRun(item)
		r := d.run(report)
		u.Reports[i] = model.Report{Run: r.ID, Launch: r.Launch, Usage: r.Usage, Exit: decodeExit(report)}
	}
	return u, d.err
}

// These take back the lists of decoded messages, once they have been dealt with.
var (
	SpareOrders  spare.Slices[model.Order]
	SpareReports spare.Slices[model.Report]
)
