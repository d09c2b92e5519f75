package conf

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	// maxArraySize bounds MAX_JOB_ARRAY_SIZE.
	maxArraySize = 10_000_000
	day          = 24 * time.Hour
)

// readParams reads lsb.params.
func (p *parser) readParams() {
	c := &p.config
	c.DefaultProject = "default"
	c.MaxArraySize = 1_000_000
	c.CleanPeriod = time.Hour
	c.TerminateInterval = 10 * time.Second
	c.HostGrace = 5 * time.Minute
	c.HistoryPeriod = 400 * day
	c.MaxUserPending = 10_000_000
	c.MaxUserRate = 2000
	c.SleepTime = time.Minute
	c.CheckoutTime = 30 * time.Second
	p.mostRequeues = model.DefaultMaxRequeues
	c.HookTimeout, c.ReleaseTime = 10*time.Minute, 30*time.Second
	p.factors = model.Factors{CPUTime: 0.7, RunTime: 0.7, RunJob: 3, History: 5 * time.Hour}

	var lines []syntax.Line
	for _, section := range p.sections("lsb.params", "Parameters") {
		lines = append(lines, section.Lines...)
	}
	settings := syntax.Settings(lines, &p.Problems)
	var jobInfo jobInfoSettings
	p.apply(keys{
		honoured: p.withFactors(&p.factors, p.withProtection(&c.Protection, handlers{
			"PREEMPTABLE_RESOURCES":     keep(&p.preemptable),
			"DEFAULT_QUEUE":             keep(&p.defaultQueue),
			"DEFAULT_APPLICATION":       keep(&p.defaultApplication),
			"DEFAULT_JOB_CWD":           p.shellLine(&c.WorkDir),
			"PREEMPTION_WAIT_TIME":      p.duration(&c.ReleaseTime, time.Second, "seconds"),
			"DEFAULT_PROJECT":           name(p, &c.DefaultProject),
			"MAX_JOB_ARRAY_SIZE":        p.readArraySize,
			"MAX_USER_PRIORITY":         integer(p, &c.MaxUserPriority, 1, math.MaxInt32),
			"CLEAN_PERIOD":              p.duration(&c.CleanPeriod, time.Second, "seconds"),
			"JOB_TERMINATE_INTERVAL":    p.duration(&c.TerminateInterval, time.Second, "seconds"),
			"JOB_POSTPROC_TIMEOUT":      p.duration(&c.HookTimeout, time.Minute, "minutes"),
			"JOB_DEP_LAST_SUB":          p.flag(&c.DependOnLast),
			"ENABLE_USER_RESUME":        p.flag(&c.UserResume),
			"MBD_SLEEP_TIME":            p.duration(&c.SleepTime, time.Second, "seconds"),
			"CHECKOUT_TIME":             p.duration(&c.CheckoutTime, time.Second, "seconds"),
			"MAX_JOB_REQUEUE":           integer(p, &p.mostRequeues, 1, math.MaxInt32),
			"RESOURCE_RESERVE_PER_TASK": p.flag(&c.ReservePerSlot),
			"RESOURCE_RESERVE_PER_SLOT": p.flag(&c.ReservePerSlot),
			"HOST_GRACE":                p.duration(&c.HostGrace, time.Second, "seconds"),
			"HISTORY_PERIOD":            p.duration(&c.HistoryPeriod, day, "days"),
			"MAX_PEND_JOBS":             integer(p, &c.MaxPending, 1, math.MaxInt32),
			"MAX_USER_PEND_JOBS":        integer(p, &c.MaxUserPending, 1, math.MaxInt32),
			"MAX_USER_REQUEST_RATE":     integer(p, &c.MaxUserRate, 1, 1_000_000),
			"MAX_USER_STORAGE":          p.readUserStorage,

			"ORPHAN_JOB_TERM_GRACE_PERIOD":  p.readOrphanGrace,
			"SECURE_JOB_INFO_LEVEL":         keep(&jobInfo.level),
			"ENABLE_JOB_INFO_BY_ADMIN_ROLE": keep(&jobInfo.adminRoles),
			"SECURE_INFODIR_USER_ACCESS":    keep(&jobInfo.history),
		})),
		lsf: lsfSection("lsb.params", "Parameters"),
	}, settings)
	c.JobInfo = p.jobInfoPolicy(jobInfo)
}

// withFactors adds the fairshare keys, which lsb.params and each queue both have.
func (p *parser) withFactors(f *model.Factors, honoured handlers) handlers {
	factor := func(into *float64) func(syntax.Setting) {
		return func(s syntax.Setting) {
			f.Formula = true
			p.factor(into)(s)
		}
	}
	honoured["CPU_TIME_FACTOR"] = factor(&f.CPUTime)
	honoured["RUN_TIME_FACTOR"] = factor(&f.RunTime)
	honoured["RUN_JOB_FACTOR"] = factor(&f.RunJob)
	honoured["HIST_HOURS"] = p.history(&f.History)
	honoured["ENABLE_HIST_RUN_TIME"] = p.flag(&f.KeepRunTime)
	return honoured
}

// history also takes zero, with which usage does not decay.
func (p *parser) history(into *time.Duration) func(syntax.Setting) {
	return func(s syntax.Setting) {
		if hours, err := strconv.ParseFloat(bare(s), 64); err == nil && hours == 0 {
			*into = 0
			return
		}
		p.duration(into, time.Hour, "hours")(s)
	}
}

// readArraySize takes the far larger values that LSF allows, which sites set to mean no limit.
func (p *parser) readArraySize(s syntax.Setting) {
	integer(p, &p.config.MaxArraySize, 1, math.MaxInt32)(s)
	if p.config.MaxArraySize > maxArraySize {
		p.config.MaxArraySize = maxArraySize
		p.Warnf(s.Pos, "%s is %s, and this version allows at most %d elements", s.Key, s.Value, maxArraySize)
	}
}

// readOrphanGrace also takes zero.
func (p *parser) readOrphanGrace(s syntax.Setting) {
	p.config.OrphanGrace = new(time.Duration)
	if bare(s) != "0" {
		p.duration(p.config.OrphanGrace, time.Second, "seconds")(s)
	}
}

// readUserStorage takes a bare number for MB, whatever the unit of jobs' limits.
func (p *parser) readUserStorage(s syntax.Setting) {
	size, err := model.ParseSize(bare(s), 1<<20)
	if err != nil || size < 1<<20 {
		p.Errorf(s.Pos, "%s is %q; give a size of at least 1MB, such as 50GB", s.Key, s.Value)
		return
	}
	p.config.MaxUserStorage = size
}

// jobInfoLevels has the meaning of each SECURE_JOB_INFO_LEVEL.
var jobInfoLevels = map[string]model.JobInfoPolicy{
	"0": {SameGroup: model.VisibleInFull, Others: model.VisibleInFull},
	"1": {SameGroup: model.VisibleInFull, Others: model.VisibleSummary},
	"2": {SameGroup: model.VisibleInFull, Others: model.Invisible},
	"3": {SameGroup: model.VisibleSummary, Others: model.Invisible},
	"4": {SameGroup: model.Invisible, Others: model.Invisible},
	"5": {SameGroup: model.VisibleSummary, Others: model.VisibleSummary},
}

// jobInfoSettings are the keys of lsb.params that say who sees whose jobs.
type jobInfoSettings struct {
	level, adminRoles, history syntax.Setting
}

// jobInfoPolicy reads the keys together, since the default for administrators depends on whether a level is set.
func (p *parser) jobInfoPolicy(s jobInfoSettings) model.JobInfoPolicy {
	var policy model.JobInfoPolicy
	if s.level.Value != "" {
		oneOf(p, &policy, jobInfoLevels)(s.level)
		// A site that sets a level expects, as in LSF, that it binds administrators whom no role exempts.
		policy.PrimaryAdminOnly = policy.Others != model.VisibleInFull
	}
	for _, role := range words(s.adminRoles) {
		switch strings.ToLower(role) {
		case "cluster":
			policy.PrimaryAdminOnly = false
		case "queue":
			policy.QueueAdmins = true
		case "usergroup":
			policy.GroupAdmins = true
		default:
			p.Errorf(s.adminRoles.Pos, "%s has %q; give any of cluster, queue and usergroup", s.adminRoles.Key, role)
		}
	}
	if s.history.Value != "" {
		// The level always binds history here, which LSF's G asks for, so N opens nothing.
		oneOf(p, &policy.PrivateHistory, map[string]bool{"Y": true, "G": false, "N": false})(s.history)
	}
	return policy
}
