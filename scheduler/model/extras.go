package model

import "time"

// Extras is what few jobs ask for.
type Extras struct {
	// JobGroup is a path such as "/regress/nightly".
	JobGroup, Description string
	Application           ApplicationName
	// Esubs is as bsub -a has it, for bmod to run them again.
	Esubs string
	// Estimate is of the run time. The job may backfill by it, and is not killed for it.
	Estimate time.Duration
	// EndIfOrphaned has an element killed as soon as its dependency can never be met.
	EndIfOrphaned bool

	// Input is a file, as in an OutputFile. LoginShell sets up the environment.
	Input, LoginShell string
	// PreExec and PostExec are shell lines.
	PreExec, PostExec string
	Interaction       Interaction
	Mail              Mail
	Warning           Warning

	// OutputDir is made for the job. It is as a Job's WorkDir.
	OutputDir      string
	LicenseProject string
	// MemoryPerHost holds the job's processes on a host to Limits.Memory together, in spite of MemoryPerProcess.
	MemoryPerHost bool
	// RequeueCodes is for ParseRequeuePolicy, and SuccessCodes for ParseExitCodes.
	RequeueCodes, SuccessCodes string
}

var noExtras Extras

// More returns the job's Extras, or empty ones. The caller must not change them.
func (j *Job) More() *Extras {
	if j.Extras == nil {
		return &noExtras
	}
	return j.Extras
}

// Interaction says how a job is attached to whoever submitted it. The values are stored.
type Interaction uint8

// The ways.
const (
	Unattached Interaction = iota
	ByPipes
	ByTerminal
)

// Mail says who is told of a job, and when. With no To it is the site's choice.
type Mail struct {
	To             string
	AtStart, AtEnd bool
	// OnlyFailure narrows AtEnd.
	OnlyFailure bool
}

// Tells reports whether mail is asked for of a job that has ended so.
func (m Mail) Tells(exit Exit) bool { return m.AtEnd && (!m.OnlyFailure || !exit.Succeeded()) }

// Warning is a signal for a job that nears its run limit.
type Warning struct {
	Signal Signal
	Before time.Duration
}

// LimitSet has a bit for each field of Limits, in their order. The values are stored.
type LimitSet uint8

// The limits that can change while a job runs.
const (
	RunLimit LimitSet = 1 << iota
	CPULimit
	MemoryLimit
)

// ApplicationName names an Application.
type ApplicationName string

// Application is a section of lsb.applications. Its word counts before a queue's.
type Application struct {
	Name          ApplicationName `json:"name"`
	Description   string          `json:"description,omitempty"`
	Requirement   string          `json:"requirement,omitempty"`
	Rerunnable    bool            `json:"rerunnable,omitempty"`
	DefaultLimits Limits          `json:"default_limits,omitzero"`
	MaxLimits     Limits          `json:"max_limits,omitzero"`
	Hooks         Hooks           `json:"hooks,omitzero"`
	Protection    Protection      `json:"protection,omitzero"`
	// Estimate is the run time of a job that gives none.
	Estimate time.Duration  `json:"estimate,omitempty"`
	Requeue  *RequeuePolicy `json:"requeue,omitempty"`
}

// ExpectedRunTime returns the job's own run limit, or else the shorter of its estimate and the limit that it was
// given. It is zero if nothing tells.
func (c *Config) ExpectedRunTime(j *Job) time.Duration {
	limit := j.Limits.Run
	if j.Extras == nil || limit != 0 && j.Inherited&RunLimit == 0 {
		return limit
	}
	estimate := j.Extras.Estimate
	if app := c.Application(j.Extras.Application); estimate == 0 && app != nil {
		estimate = app.Estimate
	}
	if estimate == 0 || limit != 0 && limit < estimate {
		return limit
	}
	return estimate
}

// Application returns the one of that name, or nil.
func (c *Config) Application(name ApplicationName) *Application {
	for i := range c.Applications {
		if c.Applications[i].Name == name {
			return &c.Applications[i]
		}
	}
	return nil
}

// Hooks are what a queue or an application has hosts do for each of its jobs.
type Hooks struct {
	PreExec  string `json:"pre_exec,omitempty"`
	PostExec string `json:"post_exec,omitempty"`
	// HostPreExec and HostPostExec run on each of a job's hosts, and the two above only on the first.
	HostPreExec  string `json:"host_pre_exec,omitempty"`
	HostPostExec string `json:"host_post_exec,omitempty"`
	// Starter goes before the job's command, or around it if it has %USRCMD.
	Starter string `json:"starter,omitempty"`
	Nice    int32  `json:"nice,omitempty"`
	// Env has NAME=value.
	Env []string `json:"env,omitempty"`
	// WorkDir is as in a Job, for one that has none.
	WorkDir string `json:"work_dir,omitempty"`
	// Container, if set, is what the command runs in.
	Container *Container `json:"container,omitempty"`
	// Unsupported names a key, such as EXEC_DRIVER, that wraps jobs in something which hosts cannot provide.
	// No job runs without it.
	Unsupported string `json:"unsupported,omitempty"`
	// SuccessCodes are the exit codes, beside 0, with which a job is DONE.
	SuccessCodes []int32 `json:"success_codes,omitempty"`

	Suspend   Action `json:"suspend,omitzero"`
	Resume    Action `json:"resume,omitzero"`
	Terminate Action `json:"terminate,omitzero"`
}

// Container is an image for Apptainer.
type Container struct {
	// Program is "apptainer", or its earlier name.
	Program string `json:"program"`
	// Image and Options are shell text, which may have the job's variables.
	Image   string `json:"image"`
	Options string `json:"options,omitempty"`
}

// Action takes the place of the usual signal: another, or a shell line.
type Action struct {
	Signal  Signal `json:"signal,omitempty"`
	Command string `json:"command,omitempty"`
}

// Mailer is how hosts send mail. With no Program they send none.
type Mailer struct {
	Program string `json:"program,omitempty"`
	// In To, !U stands for the job's user and !H for the host that it came from.
	To string `json:"to,omitempty"`
	// MostOutput bounds the output in one mail.
	MostOutput Bytes `json:"most_output,omitempty"`
}

// Execution is all that a site has hosts do around jobs. It is sent under its JSON names.
type Execution struct {
	Queues       map[QueueName]Hooks       `json:"queues,omitempty"`
	Applications map[ApplicationName]Hooks `json:"applications,omitempty"`
	// QueueLimits and ApplicationLimits are their maximums, and Requeues and ApplicationRequeues their policies.
	QueueLimits         map[QueueName]Limits              `json:"queue_limits,omitempty"`
	ApplicationLimits   map[ApplicationName]Limits        `json:"application_limits,omitempty"`
	Requeues            map[QueueName]RequeuePolicy       `json:"requeues,omitempty"`
	ApplicationRequeues map[ApplicationName]RequeuePolicy `json:"application_requeues,omitempty"`

	Mailer Mailer `json:"mailer,omitzero"`
	// HookTimeout bounds each command that runs beside a job or after it.
	HookTimeout time.Duration `json:"hook_timeout,omitempty"`
	// WorkDir is as in a Job, for one that has none, not even from its application.
	WorkDir string `json:"work_dir,omitempty"`
	// FallBackToTmp has a job run in /tmp if its host cannot enter its directory.
	FallBackToTmp bool        `json:"fall_back_to_tmp,omitempty"`
	Enforced      Enforcement `json:"enforced,omitzero"`
}

// Execution gathers that from the configuration.
func (c *Config) Execution() Execution {
	e := Execution{
		Queues: map[QueueName]Hooks{}, QueueLimits: map[QueueName]Limits{}, Requeues: map[QueueName]RequeuePolicy{},
		Applications: map[ApplicationName]Hooks{}, ApplicationLimits: map[ApplicationName]Limits{},
		ApplicationRequeues: map[ApplicationName]RequeuePolicy{}, Enforced: c.Enforced,
		Mailer: c.Mailer, HookTimeout: c.HookTimeout, WorkDir: c.WorkDir, FallBackToTmp: c.FallBackToTmp,
	}
	for _, q := range c.Queues {
		e.Queues[q.Name] = q.Hooks
		e.QueueLimits[q.Name] = q.MaxLimits
		if q.Requeue != nil {
			e.Requeues[q.Name] = *q.Requeue
		}
	}
	for _, app := range c.Applications {
		e.Applications[app.Name] = app.Hooks
		e.ApplicationLimits[app.Name] = app.MaxLimits
		if app.Requeue != nil {
			e.ApplicationRequeues[app.Name] = *app.Requeue
		}
	}
	return e
}
