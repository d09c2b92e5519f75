package cgroup

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"testing"
)

func TestEitherVersionDeniesJustTheDevicesThatItIsTold(t *testing.T) {
	const memoryDevices, zero = 1, 5
	own := Writable()
	for version, parent := range map[string]Parent{"1": {Devices: own.Devices}, "2": {Unified: own.Unified}} {
		t.Run(version, func(t *testing.T) {
			if os.Geteuid() != 0 || parent == (Parent{}) {
				t.Skip("it needs root, and that version")
			}
			g := parent.Group("scoria-test-"+rand.Text(), Needs{Devices: true})
			t.Cleanup(func() { _ = g.Remove() })
			err := errors.Join(g.Create(0), g.Deny(memoryDevices, []uint32{zero}))
			if errors.Is(err, os.ErrPermission) {
				t.Skip(err)
			} else if err != nil {
				t.Fatal(err)
			}
			const script = `echo $$ >"$0/cgroup.procs" && head -c1 /dev/urandom && ! head -c1 /dev/zero`
			said, err := exec.CommandContext(t.Context(), "sh", "-c", script, g.container()).CombinedOutput()
			if err != nil {
				t.Errorf("%v: %q", err, said)
			}
		})
	}
}
