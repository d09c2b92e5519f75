package conf

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/internal/text"
)

// clientFiles writes lsf.conf and lsb.params as they are in effect, for the
// programs that read them to learn a cluster's units and defaults.
func (p *parser) clientFiles(site []syntax.Setting) map[string][]byte {
	c := &p.config
	queues := text.Convert[string](c.DefaultQueues)
	// With LSF's own units the key is left out, as it is there: from KB, clients would take rusage to be in KB too.
	var unit string
	if c.LimitUnit == 0 {
		unit = unitName(c.Unit)
	}
	// Clients look for these in either file.
	both := []syntax.Setting{
		setting(unitKey, unit),
		flagSetting("LSB_JOB_MEMLIMIT", !c.MemoryPerProcess),
		flagSetting("RESOURCE_RESERVE_PER_TASK", c.ReservePerSlot),
	}
	params := []syntax.Setting{
		setting("DEFAULT_QUEUE", strings.Join(queues, " ")), setting("DEFAULT_PROJECT", c.DefaultProject),
		setting("MAX_JOB_ARRAY_SIZE", c.MaxArraySize), setting("MAX_USER_PRIORITY", c.MaxUserPriority),
		setting("MAX_JOB_REQUEUE", p.mostRequeues),
		setting("MAX_PEND_JOBS", c.MaxPending), setting("MAX_USER_PEND_JOBS", c.MaxUserPending),
		setting("MAX_USER_REQUEST_RATE", c.MaxUserRate), setting("MAX_USER_STORAGE", int(c.MaxUserStorage>>20)),
		setting("MBD_SLEEP_TIME", c.SleepTime.Seconds()), setting("JOB_ACCEPT_INTERVAL", "0"),
		flagSetting("JOB_DEP_LAST_SUB", c.DependOnLast),
		setting("CLEAN_PERIOD", c.CleanPeriod.Seconds()), setting("HISTORY_PERIOD", c.HistoryPeriod.Hours()/24),
		setting("JOB_TERMINATE_INTERVAL", c.TerminateInterval.Seconds()),
		setting("JOB_POSTPROC_TIMEOUT", c.HookTimeout.Minutes()),
		setting("HOST_GRACE", c.HostGrace.Seconds()), setting("CHECKOUT_TIME", c.CheckoutTime.Seconds()),
		setting("HIST_HOURS", p.factors.History.Hours()), flagSetting("ENABLE_HIST_RUN_TIME", p.factors.KeepRunTime),
	}
	if f := p.factors; f.Formula {
		params = append(params, setting("CPU_TIME_FACTOR", f.CPUTime), setting("RUN_TIME_FACTOR", f.RunTime),
			setting("RUN_JOB_FACTOR", f.RunJob))
	}
	const heading = "# The settings in effect. Changes made here are overwritten.\n"
	batch := []byte(heading + "Begin Parameters\n" + render("%s = %s\n", params, both) + "End Parameters\n")
	return map[string][]byte{
		"lsf.conf": []byte(heading + render("%s=%s\n", both, site)), "lsb.params": batch,
		path.Join("lsbatch", c.Cluster, "configdir", "lsb.params"): batch,
	}
}

// setting has no value for a count of zero, which stands for no bound.
func setting[T string | int | int32 | float64](key string, value T) syntax.Setting {
	switch v := any(value).(type) {
	case float64:
		return syntax.Setting{Key: key, Value: strconv.FormatFloat(v, 'f', -1, 64)}
	case string:
		return syntax.Setting{Key: key, Value: v}
	}
	return syntax.Setting{Key: key, Value: strings.TrimPrefix(fmt.Sprint(value), "0")}
}

func flagSetting(key string, on bool) syntax.Setting {
	if on {
		return setting(key, "Y")
	}
	return setting(key, "N")
}

// render writes the settings that have a value, and of a repeated key the first.
func render(format string, settings ...[]syntax.Setting) string {
	var lines strings.Builder
	written := map[string]bool{"": true}
	for _, s := range slices.Concat(settings...) {
		if s.Value != "" && !written[s.Key] {
			written[s.Key] = true
			fmt.Fprintf(&lines, format, s.Key, s.Value)
		}
	}
	return lines.String()
}
