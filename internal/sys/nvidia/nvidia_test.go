package nvidia

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/scoria-sched/scoria/scheduler/model"
)

var machine = fstest.MapFS{
	"dev/nvidiactl": {}, "dev/nvidia0": {},
	"proc/driver/nvidia/gpus/0000:3b:00.0/information": {Data: []byte("Model: \t Tesla T4\nDevice Minor: \t 1\n")},
	"proc/driver/nvidia/gpus/0000:af:00.0/information": {Data: []byte("Model: \t Tesla T4\nDevice Minor: \t 0\n")},
}

func TestGPUsAreCountedBeforeTheyHaveDeviceNodes(t *testing.T) {
	if got := Count(machine); got != 2 {
		t.Errorf("there are %d", got)
	}
}

func TestAGPUsDeviceNeedNotHaveItsNumber(t *testing.T) {
	if others := OtherMinors(machine, []int32{0}); others[0] != 0 || others[1] != 2 {
		t.Errorf("the others are %v", others)
	}
}

func TestOnlyATableIsTakenForAnAnswer(t *testing.T) {
	got, err := parse("NVIDIA A100-SXM4-80GB, 81920\nNVIDIA GB10, [N/A]\n")
	want := []model.GPU{{Name: "NVIDIA A100-SXM4-80GB", Memory: 81920 * model.MB}, {Name: "NVIDIA GB10"}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := parse("No devices were found\n"); err == nil {
		t.Errorf("got %v", got)
	}
}
