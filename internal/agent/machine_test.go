package agent

import (
	"fmt"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"
)

func TestCoresAreCountedApartFromThreads(t *testing.T) {
	// Two sockets of two cores, whose second threads are CPUs 4 to 7.
	root := fstest.MapFS{}
	for cpu := range 8 {
		topology := fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/", cpu)
		root[topology+"thread_siblings_list"] = &fstest.MapFile{Data: fmt.Appendf(nil, "%d,%d\n", cpu%4, cpu%4+4)}
		root[topology+"physical_package_id"] = &fstest.MapFile{Data: fmt.Appendln(nil, cpu%4/2)}
	}
	for _, c := range []struct {
		allowed        []int
		cores, sockets int32
	}{
		{[]int{0, 1, 2, 3, 4, 5, 6, 7}, 4, 2},
		{[]int{1, 4, 5}, 2, 1},
		{[]int{0, 8}, 0, 0},
	} {
		var allowed unix.CPUSet
		for _, cpu := range c.allowed {
			allowed.Set(cpu)
		}
		if cores, sockets := countCores(root, &allowed); cores != c.cores || sockets != c.sockets {
			t.Errorf("CPUs %v have %d cores and %d sockets", c.allowed, cores, sockets)
		}
	}
}

func TestGPUsAreCountedBeforeTheyHaveDeviceNodes(t *testing.T) {
	root := fstest.MapFS{
		"dev/nvidiactl": {}, "dev/nvidia0": {},
		"proc/driver/nvidia/gpus/0000:3b:00.0/information": {}, "proc/driver/nvidia/gpus/0000:af:00.0/information": {},
	}
	if got := countGPUs(root); got != 2 {
		t.Errorf("there are %d", got)
	}
}
