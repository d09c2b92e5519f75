package cgroup

import (
	"errors"
	"fmt"
	"os"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"
)

// Deny keeps the group's processes from opening some character devices, for good. In version 2 only root may.
func (g Group) Deny(major uint32, minors []uint32) (err error) {
	if g.Devices == "" {
		return g.attach(deviceFilter(major, minors))
	}
	for _, minor := range minors {
		err = errors.Join(err, write(g.Devices, "devices.deny", fmt.Sprintf("c %d:%d rw", major, minor)))
	}
	return err
}

// deviceFilter is given the kernel's bpf_cgroup_dev_ctx, and returns 1 to allow.
func deviceFilter(major uint32, minors []uint32) asm.Instructions {
	const accessAndType, itsMajor, itsMinor = 0, 4, 8
	program := asm.Instructions{
		asm.LoadMem(asm.R2, asm.R1, accessAndType, asm.Word),
		asm.And.Imm(asm.R2, 0xffff),
		asm.JNE.Imm(asm.R2, unix.BPF_DEVCG_DEV_CHAR, "allow"),
		asm.LoadMem(asm.R2, asm.R1, itsMajor, asm.Word),
		asm.JNE.Imm(asm.R2, int32(major), "allow"),
		asm.LoadMem(asm.R2, asm.R1, itsMinor, asm.Word),
		asm.Mov.Imm(asm.R0, 0),
	}
	for _, minor := range minors {
		program = append(program, asm.JEq.Imm(asm.R2, int32(minor), "return"))
	}
	return append(program, asm.Mov.Imm(asm.R0, 1).WithSymbol("allow"), asm.Return().WithSymbol("return"))
}

// attach makes no link, which would end with this process.
func (g Group) attach(filter asm.Instructions) error {
	if g.Unified == "" {
		return errors.New("there is no control group")
	}
	dir, err := os.Open(g.Unified)
	if err != nil {
		return err
	}
	defer dir.Close()
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{Type: ebpf.CGroupDevice, Instructions: filter})
	if err != nil {
		return err
	}
	defer program.Close()
	return link.RawAttachProgram(link.RawAttachProgramOptions{
		Target: int(dir.Fd()), Program: program, Attach: ebpf.AttachCGroupDevice, Flags: unix.BPF_F_ALLOW_MULTI,
	})
}
