// Package topology tells how a machine's processors are grouped.
package topology

import (
	"fmt"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// CPU is a hardware thread. Its other fields name what it is a part of, and are empty if the kernel does not tell.
type CPU struct {
	Number             int
	Core, Socket, NUMA string
}

// Topology has CPUs by rising number.
type Topology []CPU

// Own returns those that this process may use.
func Own() Topology {
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed) // or none is known
	return Read(os.DirFS("/"), &allowed)
}

// Read describes some CPUs. Root is the file system's.
func Read(root fs.FS, allowed *unix.CPUSet) (t Topology) {
	for number := 0; len(t) < allowed.Count(); number++ {
		if !allowed.IsSet(number) {
			continue
		}
		dir := fmt.Sprintf("sys/devices/system/cpu/cpu%d/", number)
		threads, _ := fs.ReadFile(root, dir+"topology/thread_siblings_list") // each may be unknown
		socket, _ := fs.ReadFile(root, dir+"topology/physical_package_id")
		cpu := CPU{Number: number, Core: string(threads), Socket: string(socket)}
		if nodes, _ := fs.Glob(root, dir+"node[0-9]*"); len(nodes) > 0 {
			cpu.NUMA = path.Base(nodes[0])
		}
		t = append(t, cpu)
	}
	return t
}

func (c CPU) in(unit model.CPUUnit) string {
	switch {
	case unit == model.BySocket:
		return c.Socket
	case unit == model.ByNUMA:
		return c.NUMA
	case unit == model.ByCore && c.Core != "":
		return c.Core
	}
	return fmt.Sprint("cpu", c.Number)
}

// Units groups the CPUs, in the order of each unit's first.
func (t Topology) Units(unit model.CPUUnit) (units []Topology) {
	position := map[string]int{}
	for _, cpu := range t {
		at, seen := position[cpu.in(unit)]
		if !seen {
			at = len(units)
			position[cpu.in(unit)] = at
			units = append(units, nil)
		}
		units[at] = append(units[at], cpu)
	}
	return units
}

// Count returns how many units there are.
func (t Topology) Count(unit model.CPUUnit) int32 { return int32(len(t.Units(unit))) }
