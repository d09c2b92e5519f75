package topology_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/internal/sys/topology"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestCoresAreCountedApartFromThreads(t *testing.T) {
	// Two sockets of two cores, whose second threads are CPUs 4 to 7. Each core is a NUMA node.
	root := fstest.MapFS{}
	for cpu := range 8 {
		dir := fmt.Sprintf("sys/devices/system/cpu/cpu%d/", cpu)
		root[dir+"topology/thread_siblings_list"] = &fstest.MapFile{Data: fmt.Appendf(nil, "%d,%d\n", cpu%4, cpu%4+4)}
		root[dir+"topology/physical_package_id"] = &fstest.MapFile{Data: fmt.Appendln(nil, cpu%4/2)}
		root[fmt.Sprint(dir, "node", cpu%4)] = &fstest.MapFile{}
	}
	for want, cpus := range map[[3]int32][]int{
		{4, 2, 4}: {0, 1, 2, 3, 4, 5, 6, 7},
		{2, 1, 2}: {1, 4, 5},
		{2, 1, 1}: {8, 9}, // of which the kernel tells nothing
	} {
		var allowed unix.CPUSet
		for _, cpu := range cpus {
			allowed.Set(cpu)
		}
		all := topology.Read(root, &allowed)
		if got := [3]int32{all.Count(model.ByCore), all.Count(model.BySocket), all.Count(model.ByNUMA)}; got != want {
			t.Errorf("CPUs %v have %v cores, sockets and nodes, want %v", cpus, got, want)
		}
	}
}
