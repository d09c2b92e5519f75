package agent

import (
	"bytes"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/internal/sys/topology"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// DescribeMachine describes this machine, with one slot for each CPU and no GPUs. Unless
// this process is root's, it can run only its own user's jobs.
func DescribeMachine() (model.Host, error) {
	var memory unix.Sysinfo_t
	if err := unix.Sysinfo(&memory); err != nil {
		return model.Host{}, err
	}
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return model.Host{}, err
	}
	host := model.Host{
		Slots: int32(runtime.NumCPU()), CPUs: int32(runtime.NumCPU()), Arch: unix.ByteSliceToString(system.Machine[:]),
		Memory: model.Bytes(memory.Totalram) * model.Bytes(memory.Unit),
		Swap:   model.Bytes(memory.Totalswap) * model.Bytes(memory.Unit),
	}
	cpus := topology.Own()
	host.Cores, host.Sockets = cpus.Count(model.ByCore), cpus.Count(model.BySocket)
	host.NUMANodes = cpus.Count(model.ByNUMA)
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, runs that a reboot ends are merely lost
	host.Boot = model.BootID(bytes.TrimSpace(boot))
	if uid := os.Geteuid(); uid != 0 {
		name, err := new(nss.Resolver).Name(uint32(uid))
		if err != nil {
			return model.Host{}, err
		}
		host.OnlyUser = model.UserName(name)
	}
	return host, nil
}
