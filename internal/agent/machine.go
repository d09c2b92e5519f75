package agent

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// DescribeMachine describes this machine, with one slot for each CPU. Unless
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
	host.GPUs = CountGPUs()
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) == nil {
		host.Cores, host.Sockets = countCores(os.DirFS("/"), &allowed)
	}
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

// CountGPUs counts those that this machine has just now.
func CountGPUs() int32 { return countGPUs(os.DirFS("/")) }

// countCores returns the cores and the sockets of the CPUs that this process may use, or zeros if the kernel does not
// tell. Root is the file system's.
func countCores(root fs.FS, allowed *unix.CPUSet) (cores, sockets int32) {
	seenCores, seenSockets := map[string]bool{}, map[string]bool{}
	for cpu, left := 0, allowed.Count(); left > 0; cpu++ {
		if !allowed.IsSet(cpu) {
			continue
		}
		left--
		topology := fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/", cpu)
		threads, threadsErr := fs.ReadFile(root, topology+"thread_siblings_list")
		socket, socketErr := fs.ReadFile(root, topology+"physical_package_id")
		if threadsErr != nil || socketErr != nil {
			return 0, 0
		}
		seenCores[string(threads)] = true
		seenSockets[string(socket)] = true
	}
	return int32(len(seenCores)), int32(len(seenSockets))
}

// countGPUs counts NVIDIA's. After a boot the driver knows of them before anything has made their device nodes.
func countGPUs(root fs.FS) int32 {
	nodes, _ := fs.Glob(root, "dev/nvidia[0-9]*") // the patterns are sound
	known, _ := fs.Glob(root, "proc/driver/nvidia/gpus/*")
	return int32(max(len(nodes), len(known)))
}
