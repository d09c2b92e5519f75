// Package cgroup gives a job control groups, below those of this process.
//
// Version 2 contains a job and counts its CPU time. Its memory is limited there
// too or, on a hybrid host, in version 1. Either may be missing.
package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// daemonsLeaf is where the daemons move to: version 2 hands controllers down
// only from a group that holds no process.
const daemonsLeaf = "scoria-daemons"

// Parent is where jobs' groups are made. Its zero value makes none.
type Parent struct {
	// Unified is a folder of version 2, and Memory one with that controller: the
	// same, or one of version 1.
	Unified, Memory string
	// CPUSet is likewise. Devices is only of version 1, since version 2 needs no controller for those.
	CPUSet, Devices string
}

// Discover returns what this process may use, and takes the memory controller of version 2 if it can.
func Discover() Parent {
	p := Writable()
	if p.Memory == "" && p.Unified != "" && handDownMemory(p.Unified, os.Getpid(), os.Getppid()) == nil {
		p.Memory = p.Unified
	}
	if p.CPUSet == "" && p.Memory == p.Unified && hasController(p.Unified, "cpuset") {
		p.CPUSet = p.Unified
	}
	return p
}

// Writable returns what this process may use without changing anything.
func Writable() Parent {
	self, selfErr := procfs.Self()
	mounts, mountErr := procfs.GetMounts()
	if errors.Join(selfErr, mountErr) != nil {
		return Parent{}
	}
	own, _ := self.Cgroups() // with none, nothing is found
	p := locate(mounts, own)
	for _, dir := range []*string{&p.Unified, &p.Memory, &p.CPUSet, &p.Devices} {
		if *dir != "" && errors.Join(unix.Access(*dir, unix.W_OK),
			unix.Access(filepath.Join(*dir, "cgroup.procs"), unix.W_OK)) != nil {
			*dir = ""
		}
	}
	return p
}

func locate(mounts []*procfs.MountInfo, own []procfs.Cgroup) (p Parent) {
	legacy := map[string]*string{"memory": &p.Memory, "cpuset": &p.CPUSet, "devices": &p.Devices}
	for _, group := range own {
		for _, mount := range mounts {
			below, err := filepath.Rel(mount.Root, group.Path)
			if err != nil || !filepath.IsLocal(below) {
				continue
			}
			dir := filepath.Join(mount.MountPoint, below)
			if mount.FSType == "cgroup2" && group.HierarchyID == 0 {
				p.Unified = strings.TrimSuffix(dir, "/"+daemonsLeaf)
			}
			for _, controller := range group.Controllers {
				_, has := mount.SuperOptions[controller]
				if has && mount.FSType == "cgroup" && legacy[controller] != nil {
					*legacy[controller] = dir
				}
			}
		}
	}
	return p
}

func hasController(dir, name string) bool {
	return dir != "" && slices.Contains(strings.Fields(read(dir, "cgroup.controllers")), name)
}

// handDownMemory moves no process but the daemons, so it fails in a group that
// they share with others.
func handDownMemory(dir string, daemons ...int) error {
	if !hasController(dir, "memory") {
		return errors.New("there is no memory controller")
	}
	if write(dir, "cgroup.subtree_control", "+memory") == nil {
		return nil
	}
	present := pids(dir)
	leaf := filepath.Join(dir, daemonsLeaf)
	if slices.ContainsFunc(present, func(pid int) bool { return !slices.Contains(daemons, pid) }) {
		return errors.New("other processes share the group")
	}
	err := os.MkdirAll(leaf, 0o755)
	for _, pid := range present {
		err = errors.Join(err, write(leaf, "cgroup.procs", pid))
	}
	return errors.Join(err, write(dir, "cgroup.subtree_control", "+memory"))
}

// Needs says what a job's groups are to limit.
type Needs struct{ Memory, CPUs, Devices bool }

// Group names a job's groups, and makes nothing yet. Joining one of version 1
// takes some 10 ms, so a job has that only for the sake of a limit.
func (p Parent) Group(name string, needs Needs) Group {
	below := func(dir string, needed bool) string {
		if dir == "" || !needed {
			return ""
		}
		return filepath.Join(dir, name)
	}
	return Group{
		Unified: below(p.Unified, true), Memory: below(p.Memory, needs.Memory || p.Memory == p.Unified),
		CPUSet: below(p.CPUSet, needs.CPUs), Devices: below(p.Devices, needs.Devices),
	}
}

// read returns nothing of a file that cannot be read. Package os would make three times
// the system calls, for every job.
func read(dir, file string) string {
	fd, err := unix.Open(dir+"/"+file, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = unix.Close(fd) }()
	var text strings.Builder
	for part := make([]byte, 2048); ; {
		if n, err := unix.Read(fd, part); n > 0 {
			text.Write(part[:n])
		} else if !errors.Is(err, unix.EINTR) {
			return text.String()
		}
	}
}

// number adds up what follows the keys in a file or, with the key "", returns its only number.
func number(dir, file string, keys ...string) (total uint64) {
	for line := range strings.Lines(read(dir, file)) {
		line = strings.TrimSpace(line)
		if key, _, _ := strings.Cut(line, " "); keys[0] == "" || slices.Contains(keys, key) {
			n, _ := strconv.ParseUint(line[strings.LastIndexByte(line, ' ')+1:], 10, 64)
			total += n
		}
	}
	return total
}

func pids(dir string) (list []int) {
	for word := range strings.FieldsSeq(read(dir, "cgroup.procs")) {
		// One in another namespace shows as 0, which to kill(2) would mean our own group.
		if pid, _ := strconv.Atoi(word); pid > 0 {
			list = append(list, pid)
		}
	}
	return list
}

func write[V ~string | ~int | ~uint64](dir, file string, value V) error {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(f, value)
	return errors.Join(err, f.Close())
}
