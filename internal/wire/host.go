package wire

import (
	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func encodeHost(h *model.Host) *pb.Host {
	return &pb.Host{
		Name: string(h.Name), Slots: h.Slots, Cpus: h.CPUs, Cores: h.Cores, Sockets: h.Sockets,
		NumaNodes: h.NUMANodes, GpuModels: each(h.GPUModels, encodeGPU),
		Gpus: h.GPUs, Memory: uint64(h.Memory), Swap: uint64(h.Swap),
		Arch: h.Arch, OnlyUser: []byte(h.OnlyUser), Journal: string(h.Journal), Boot: string(h.Boot),
	}
}

func decodeHost(m *pb.Host) model.Host {
	return model.Host{
		Name: model.HostName(m.Name), Slots: m.Slots, CPUs: m.Cpus, Cores: m.Cores, Sockets: m.Sockets,
		NUMANodes: m.NumaNodes, GPUModels: each(m.GpuModels, decodeGPU),
		GPUs: m.Gpus, Memory: model.Bytes(m.Memory), Swap: model.Bytes(m.Swap),
		Arch: m.Arch, OnlyUser: model.UserName(m.OnlyUser), Journal: model.JournalID(m.Journal),
		Boot: model.BootID(m.Boot),
	}
}

func encodeGPU(g model.GPU) *pb.GPU { return &pb.GPU{Name: []byte(g.Name), Memory: uint64(g.Memory)} }

func decodeGPU(m *pb.GPU) model.GPU {
	return model.GPU{Name: string(m.Name), Memory: model.Bytes(m.Memory)}
}

func encodeLoad(l *model.Load) *pb.Load {
	m := &pb.Load{
		Queue_15S: l.Queue15s, Queue_1M: l.Queue1m, Queue_15M: l.Queue15m, Utilisation: l.Utilisation, Paging: l.Paging,
		Io:       l.IO,
		FreeTemp: uint64(l.FreeTemp), FreeSwap: uint64(l.FreeSwap), FreeMemory: uint64(l.FreeMemory),
		Failure: []byte(l.Failure), Unreported: each(l.Unreported, convertName[string]),
	}
	for _, r := range l.External {
		m.External = append(m.External, &pb.Reading{
			Resource: string(r.Resource), Value: []byte(r.Value), At: int64(r.At),
		})
	}
	return m
}

// decodeLoad lets no host's figures be ones that JSON cannot hold.
func decodeLoad(m *pb.Load) *model.Load {
	sound := func(x float64) float64 {
		if x >= 0 && x < 1e18 {
			return x
		}
		return 0
	}
	l := &model.Load{
		Queue15s: sound(m.Queue_15S), Queue1m: sound(m.Queue_1M), Queue15m: sound(m.Queue_15M),
		Utilisation: sound(m.Utilisation), Paging: sound(m.Paging), IO: sound(m.Io),
		FreeTemp: model.Bytes(m.FreeTemp), FreeSwap: model.Bytes(m.FreeSwap), FreeMemory: model.Bytes(m.FreeMemory),
		Failure: string(m.Failure), Unreported: each(m.Unreported, convertName[model.ResourceName]),
	}
	for _, r := range m.External {
		l.External = append(l.External, model.Reading{
			Resource: model.ResourceName(r.Resource), Value: string(r.Value), At: model.Time(r.At),
		})
	}
	return l
}

func encodeCredential(c model.Credential) *pb.Credential {
	return &pb.Credential{
		Serial: string(c.Serial), Host: string(c.Host), OnlyUser: []byte(c.OnlyUser), At: int64(c.IssuedAt),
	}
}

func decodeCredential(m *pb.Credential) model.Credential {
	return model.Credential{
		Serial: model.Serial(m.Serial), Host: model.HostName(m.Host), OnlyUser: model.UserName(m.OnlyUser),
		IssuedAt: model.Time(m.At),
	}
}

func encodeHostSwitch(e model.HostSwitched) *pb.HostSwitched {
	c := e.Closure
	if c == nil {
		return &pb.HostSwitched{Host: string(e.Host)}
	}
	return &pb.HostSwitched{
		Host: string(e.Host), Closed: true, By: []byte(c.By), At: int64(c.At), Comment: []byte(c.Comment),
	}
}

func decodeHostSwitch(m *pb.HostSwitched) model.HostSwitched {
	e := model.HostSwitched{Host: model.HostName(m.Host)}
	if m.Closed {
		e.Closure = &model.Closure{By: model.UserName(m.By), At: model.Time(m.At), Comment: string(m.Comment)}
	}
	return e
}
