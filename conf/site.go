package conf

import (
	"math"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// commandKeys are read by the commands, from the lsf.conf that is published.
var commandKeys = []string{
	"BJOBS_W_DISPLAY_MEM_SWAP_PIDS", "LSB_API_VERBOSE", "LSB_BHIST_HOURS", "LSB_BHOSTS_FORMAT",
	"LSB_BJOBS_CONSISTENT_EXIT_CODE", "LSB_BJOBS_FORMAT", "LSB_BQUEUES_FORMAT", "LSB_BUSERS_FORMAT",
	"LSB_DISPLAY_YEAR", "LSB_ESUB_METHOD", "LSB_HMS_TIME_FORMAT", "LSB_JOBID_DISP_LENGTH", "LSB_JOB_REPORT_MAIL",
	"LSB_NTRIES", "LSB_SHORT_HOSTLIST", "LSF_LSHOSTS_FORMAT", "LSF_LSLOAD_FORMAT", "LSF_NIOS_PEND_TIMEOUT",
	"LSB_BJOBS_PENDREASON_LEVEL", "LSB_UNIT_FOR_JOBS_DISPLAY",
}

// readSiteConf reads lsf.conf, and returns its settings.
func (p *parser) readSiteConf() []syntax.Setting {
	settings := syntax.Settings(p.lines("lsf.conf"), &p.Problems)
	var units unitSettings
	p.config.Mailer = model.Mailer{To: "!U", MostOutput: model.MB}
	perJob := true
	needsDir := true
	known := keys{
		honoured: handlers{
			"LSB_JOB_MEMLIMIT":     p.flag(&perJob),
			"LSB_MEMLIMIT_ENFORCE": p.flag(new(bool)), // it always is
			"LSB_RESOURCE_ENFORCE": p.readEnforcement,
			"LSF_STRIP_DOMAIN":     p.readDomains,
			"LSF_SERVERDIR": func(s syntax.Setting) {
				p.config.ServerDir = strings.ToValidUTF8(bare(s), "\ufffd")
			},
			"RESOURCE_RESERVE_PER_TASK": p.flag(&p.config.ReservePerSlot),
			"LSB_MAILPROG":              p.shellLine(&p.config.Mailer.Program),
			"LSB_MAILTO":                p.shellLine(&p.config.Mailer.To),
			"LSB_MAILSIZE_LIMIT": func(s syntax.Setting) {
				var kilobytes int
				integer(p, &kilobytes, 1, math.MaxInt32)(s)
				p.config.Mailer.MostOutput = model.Bytes(kilobytes) * model.KB
			},
			"LSB_EXIT_IF_CWD_NOTEXIST": p.flag(&needsDir),
			"EGO_DEFINE_NCPUS":         p.readCPUUnit,
			"LSF_ROOT_USER":            p.flag(&p.config.RemoteRoot),
		},
		lsf: lsfSection("lsf.conf", ""),
	}
	for _, key := range commandKeys {
		known.honoured[key] = func(syntax.Setting) {}
	}
	p.honourUnits(&units, settings, known.honoured)
	p.apply(known, settings)
	p.chooseUnits(units)
	p.config.MemoryPerProcess = !perJob
	p.config.FallBackToTmp = !needsDir
	return settings
}

func (p *parser) readCPUUnit(s syntax.Setting) {
	units := map[string]model.CPUUnit{"procs": model.BySocket, "cores": model.ByCore, "threads": model.ByThread}
	unit, known := units[strings.ToLower(bare(s))]
	if !known {
		p.Errorf(s.Pos, "%s is %q; give procs, cores or threads", s.Key, s.Value)
	}
	p.config.CPUUnit = unit
}

// readDomains puts the longest first, since one may end in another.
func (p *parser) readDomains(s syntax.Setting) {
	for domain := range strings.FieldsFuncSeq(bare(s), func(r rune) bool { return r == ':' || r == ' ' }) {
		p.config.StripDomains = append(p.config.StripDomains, "."+strings.TrimPrefix(domain, "."))
	}
	slices.SortStableFunc(p.config.StripDomains, func(a, b string) int { return len(b) - len(a) })
}

// readEnforcement passes over memory, which always is.
func (p *parser) readEnforcement(s syntax.Setting) {
	for word := range strings.FieldsSeq(strings.ToLower(bare(s))) {
		switch word {
		case "cpu":
			p.config.Enforced.CPUs = true
		case "gpu":
			p.config.Enforced.GPUs = true
		case "memory":
		default:
			p.Warnf(s.Pos, "%s has %q, which is NOT enforced; this version knows cpu, gpu and memory", s.Key, word)
		}
	}
}
