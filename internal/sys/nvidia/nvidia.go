// Package nvidia tells of a machine's GPUs. They are numbered in the order of their PCI addresses, as by nvidia-smi.
package nvidia

import (
	"context"
	"encoding/csv"
	"fmt"
	"io/fs"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Major is the number of their character devices.
const Major = 195

// mostDevices is as many as the driver takes.
const mostDevices = 32

// Count asks no program. After a boot the driver knows of GPUs before anything has made their device nodes.
// Root is the file system's.
func Count(root fs.FS) int32 {
	nodes, _ := fs.Glob(root, "dev/nvidia[0-9]*") // the pattern is sound
	return int32(max(len(nodes), len(descriptions(root))))
}

// descriptions returns the driver's file for each, in their order.
func descriptions(root fs.FS) []string {
	files, _ := fs.Glob(root, "proc/driver/nvidia/gpus/*/information") // the pattern is sound
	return files
}

var deviceMinor = regexp.MustCompile(`Device Minor:\s*(\d{1,3})`)

// OtherMinors returns the minor numbers of the devices of all GPUs but some.
func OtherMinors(root fs.FS, gpus []int32) (others []uint32) {
	files := descriptions(root)
	own := slices.Clone(gpus)
	for i, number := range gpus {
		if int(number) >= len(files) {
			continue
		}
		text, _ := fs.ReadFile(root, files[number]) // or its number will have to do
		if m := deviceMinor.FindSubmatch(text); m != nil {
			minor, _ := strconv.Atoi(string(m[1])) // three digits always fit
			own[i] = int32(minor)
		}
	}
	for minor := range int32(mostDevices) {
		if !slices.Contains(own, minor) {
			others = append(others, uint32(minor))
		}
	}
	return others
}

// Describe asks nvidia-smi, which may take seconds.
func Describe(ctx context.Context) ([]model.GPU, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	query := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader,nounits")
	query.WaitDelay = time.Second
	answer, err := query.Output()
	if err != nil {
		return nil, err
	}
	return parse(string(answer))
}

func parse(answer string) (gpus []model.GPU, _ error) {
	table := csv.NewReader(strings.NewReader(answer))
	table.FieldsPerRecord = 2
	table.TrimLeadingSpace = true
	rows, err := table.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("nvidia-smi has printed %.80q", answer)
	}
	for _, row := range rows {
		mebibytes, _ := strconv.ParseUint(row[1], 10, 32) // "[N/A]" is none
		name := strings.ToValidUTF8(row[0], "?")
		gpus = append(gpus, model.GPU{Name: name, Memory: model.Bytes(mebibytes) * model.MB})
	}
	return gpus, nil
}
