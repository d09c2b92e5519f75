package process

import (
	"os"
	"testing"
)

func TestAStartTimeIsWhatProcfsReads(t *testing.T) {
	name, err := os.ReadFile("/proc/self/comm")
	if err != nil {
		t.Fatal(err)
	}
	defer os.WriteFile("/proc/self/comm", name[:len(name)-1], 0) //nolint:errcheck // only ps would notice
	if err := os.WriteFile("/proc/self/comm", []byte("a) 1 (b c"), 0); err != nil {
		t.Fatal(err)
	}
	stat, err := statOf(os.Getpid())
	if got := startOf(os.Getpid()); err != nil || got == 0 || got != stat.Starttime {
		t.Errorf("got %d, want %d (%v)", got, stat.Starttime, err)
	}
}
