package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// parts has at least this host's, which is the first.
func (r *Run) parts() []model.Part {
	if len(r.Parts) == 0 {
		return []model.Part{{Host: r.Site.Host, Slots: r.Slots}}
	}
	return r.Parts
}

// GPUs returns the numbers of its devices on this host.
func (r *Run) GPUs() []int32 { return r.parts()[0].GPUs }

// eachSlot names a host once for each of its slots, with an ending.
func (r *Run) eachSlot(ending string) string {
	var list strings.Builder
	for _, part := range r.parts() {
		list.WriteString(strings.Repeat(string(part.Host)+ending, int(part.Slots)))
	}
	return list.String()
}

// describeHosts adds the variables that say what the run has been given.
func (r *Run) describeHosts(own map[string]string) {
	var counts []string
	size := 0
	for _, part := range r.parts() {
		counts = append(counts, fmt.Sprintf("%s %d", part.Host, part.Slots))
		size += (len(part.Host) + 1) * int(part.Slots)
	}
	own[api.RunVariable], own[api.HostVariable] = r.ID.String(), string(r.parts()[0].Host)
	own["LSB_DJOB_HOSTFILE"], own["LSB_DJOB_RANKFILE"] = r.hostFile(), r.hostFile()
	own["LSB_HOSTS"], own["LSB_MCPU_HOSTS"] = "", ""
	// The kernel would refuse to start a process with a much longer variable.
	const longest = 120 << 10
	if list := strings.Join(counts, " "); len(list) < longest {
		own["LSB_MCPU_HOSTS"] = list
	}
	if size < longest/2 {
		own["LSB_HOSTS"] = strings.TrimSpace(r.eachSlot(" "))
	}
	own["LSB_BIND_CPU_LIST"] = r.CPUs.String()
	own[hostsGPUVariable] = ""
	if r.HasGPUs {
		r.describeGPUs(own)
	}
}

func (r *Run) describeGPUs(own map[string]string) {
	var onHost, fromZero []string
	for i, device := range r.GPUs() {
		onHost = append(onHost, strconv.Itoa(int(device)))
		fromZero = append(fromZero, strconv.Itoa(i))
	}
	own[gpuVariable] = strings.Join(onHost, ",")
	own[hostsGPUVariable] = own[gpuVariable]
	if r.SeesOnlyOwnGPUs {
		own[gpuVariable] = strings.Join(fromZero, ",")
	}
	// CUDA's own order, the fastest first, may differ between two processes.
	own["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
}

const hostsGPUVariable = "CUDA_VISIBLE_DEVICES_ORIG"

// gpuVariable is set even if it is empty: unset, it would allow every device.
const gpuVariable = "CUDA_VISIBLE_DEVICES"

func (s Site) ownHostFile(id model.RunID) string { return s.scriptPath(id) + ".hosts" }

// hostFile is shared by all runs that have as many slots on this host alone, so a start need not make a file.
func (r *Run) hostFile() string {
	if parts := r.parts(); len(parts) == 1 {
		return filepath.Join(r.Site.Spool, fmt.Sprintf("%s.%d.hosts", parts[0].Host, parts[0].Slots))
	}
	return r.Site.ownHostFile(r.ID)
}

func (r *Run) spoolHostFiles() error {
	if _, err := os.Stat(r.hostFile()); err == nil {
		return nil
	}
	err := statedir.WriteFile(r.hostFile(), []byte(r.eachSlot("\n")), 0o644)
	if err != nil || len(r.parts()) == 1 {
		return err
	}
	return statedir.WriteFile(r.hostFile()+slotsFileEnding, []byte(r.slotsByHost()), 0o644)
}
