package lsf

import (
	"strconv"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
)

// hostGPU is a line of bhosts -gpu or lshosts -gpu.
type hostGPU struct {
	Host string `json:"host"`
	api.GPU
}

func gpuOption(wanted *bool) option.Option { return option.Flag("gpu", "a line for each GPU", wanted) }

func gpuFields() tabular.Fields[hostGPU] {
	field := tabular.Text[hostGPU]
	// Each is one job's alone.
	ifIn := func(states ...api.State) func(hostGPU) int {
		return func(g hostGPU) (jobs int) {
			for _, state := range states {
				if g.Holder == state {
					jobs++
				}
			}
			return jobs
		}
	}
	return tabular.Fields[hostGPU]{
		field("host_name", 0, func(g hostGPU) string { return g.Host }),
		field("gpu_id", 0, func(g hostGPU) string { return strconv.Itoa(int(g.Number)) }),
		field("model gpu_model", 0, func(g hostGPU) string { return string(g.Model) }),
		field("mtotal gpu_mtotal", 0, func(g hostGPU) string {
			if g.Memory == 0 {
				return ""
			}
			return strconv.FormatUint(g.Memory>>20, 10) + "M"
		}),
		countField("njobs", ifIn(api.Running, api.Suspended, api.Paused, api.Unknown)),
		countField("run", ifIn(api.Running, api.Unknown)),
		countField("susp", ifIn(api.Suspended, api.Paused)),
	}
}

// printGPUs has a format of its own, but the options of the command's.
func (c *invocation) printGPUs(choice hostChoice, ofHosts *format[api.Host], layout string) error {
	f := format[hostGPU]{counted: "GPUS", fields: gpuFields(), given: ofHosts.given, noHeader: ofHosts.noHeader}
	chosen, err := f.columns(c, true)
	if err != nil {
		return err
	}
	hosts, err := c.chooseHosts(choice)
	if err != nil {
		return err
	}
	gpus := []hostGPU{}
	for _, h := range hosts {
		for _, g := range h.Devices {
			gpus = append(gpus, hostGPU{h.Name, g})
		}
	}
	return f.print(c, gpus, chosen, f.fields.Layout(layout))
}
