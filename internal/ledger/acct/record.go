package acct

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// record says what the fields mean.
func (f *finish) record(config *model.Config) (Record, error) {
	elements := f.elements()
	if err := f.check(elements); err != nil {
		return Record{}, err
	}
	r := Record{IsExact: strings.HasPrefix(f.additionalInfo, exactMark), WasHeld: f.options2&sub2Hold != 0}
	r.Job = f.job(config, elements)
	r.Exit = f.exit()
	r.Charge.Account = f.account()
	if f.options&subUserGroup != 0 {
		r.Job.Group = r.Charge.Account.Group
	}

	var err error
	if f.startTime == 0 {
		r.Unstarted = elements
	} else if r.Run, err = f.run(); err != nil {
		return Record{}, err
	}
	if r.IsExact {
		err = f.readExact(&r.Outcome)
	} else {
		err = f.infer(&r, config)
	}
	if err != nil {
		return Record{}, err
	}
	noteHoldings(&r.Outcome)
	return r, nil
}

func (f *finish) check(elements model.IndexSet) error {
	switch {
	case f.userName == "" || len(f.userName) > api.MaxNameBytes || strings.ContainsRune(f.userName, 0):
		return fmt.Errorf("userName is %.20q, which names no user", f.userName)
	case f.queue == "":
		return errors.New("queue is empty")
	case (f.jStatus&statusDone == 0) == (f.jStatus&statusExit == 0):
		return fmt.Errorf("jStatus is %d, which is neither EXIT (32) nor DONE (64)", f.jStatus)
	case f.startTime > f.eventTime:
		return errors.New("the job ends before it starts")
	case f.cpuTime >= time.Duration(math.MaxInt64).Seconds():
		return errors.New("its CPU time is over the limit of 292 years")
	case elements.Empty():
		return fmt.Errorf("idx is -1, and the ranges of indices are missing or have over %d", mostElements)
	case f.idx == severalElements && f.startTime != 0:
		return errors.New("idx is -1, though the job has started")
	}
	return nil
}

var arraySpec = regexp.MustCompile(`\[[\d ,:-]+\](?:%(\d{1,9}))?$`)

func (f *finish) job(config *model.Config, elements model.IndexSet) *model.Job {
	slots := max(1, f.numProcessors)
	j := &model.Job{
		ID: model.JobID(f.jobID), User: model.UserName(f.userName), Queue: model.QueueName(f.queue),
		Name: f.jobName, Project: f.projectName, Command: f.command, Imported: true,
		SubmitHost: model.HostName(f.fromHost), SubmittedAt: timeAt(f.submitTime), SubmitDir: cmp.Or(f.subcwd, f.cwd),
		Stdout: model.OutputFile{Path: f.outFile}, Stderr: model.OutputFile{Path: f.errFile},
		MinSlots: int32(slots), MaxSlots: int32(min(max(slots, f.maxNumProcessors), api.MaxSlots)),
		Limits: model.Limits{Run: duration(f.runLimit)}, Rerunnable: f.options&subRerunnable != 0,
		BeginAt: timeAt(f.beginTime), EndBy: timeAt(f.termTime), Request: f.request(config), Extras: f.extras(),
	}
	if f.options&subJobName == 0 && strings.HasPrefix(f.command, f.jobName) {
		j.Name = "" // anybody sees a name, and the command is not for all
	}
	if f.dependCond != "" {
		j.Dependency = &model.Dependency{Text: f.dependCond}
	}
	if f.idx == 0 {
		return j
	}
	j.Array = &model.Array{Spec: fmt.Sprintf("[%d]", elements.Max())}
	if m := arraySpec.FindStringSubmatch(j.Name); m != nil {
		limit, _ := strconv.Atoi(m[1]) // none is zero
		j.Array = &model.Array{Spec: m[0], Limit: int32(limit)}
		j.Name = strings.TrimSuffix(j.Name, m[0])
	}
	return j
}

func (f *finish) request(config *model.Config) *model.Request {
	r := model.Request{
		Resources: strings.TrimSpace(f.resReq), Hosts: model.HostList(strings.Join(f.askedHosts, " ")),
		Exclusive: f.options&subExclusive != 0, ServiceClass: model.ServiceClassName(f.sla),
	}
	if r == (model.Request{}) {
		return nil
	}
	r.Unit = config.Unit
	r.TempUnit = config.TempUnit
	return &r
}

func (f *finish) extras() *model.Extras {
	e := model.Extras{
		JobGroup: f.jobGroupName, Description: f.jobDescription, Application: model.ApplicationName(f.app),
		Estimate: duration(f.runtimeEstimation), Input: f.inFile, PreExec: f.preExecCmd, PostExec: f.postExecCmd,
		LicenseProject: f.licenseProject,
	}
	if f.options&subInteractive != 0 {
		e.Interaction = model.ByPipes
	}
	if e == (model.Extras{}) {
		return nil
	}
	return &e
}

// account has the share, and the nearest group in its path.
func (f *finish) account() model.Account {
	a := model.Account{Share: strings.TrimPrefix(f.chargedSAAP, "/")}
	for name := range strings.SplitSeq(a.Share, "/") {
		if name != f.userName && name != "others" && name != "default" {
			a.Group = model.GroupName(name)
		}
	}
	return a
}

func (f *finish) run() (model.Run, error) {
	parts, slots, err := partsOf(f.execHosts)
	r := model.Run{
		ID:    model.RunID{Job: model.JobID(f.jobID), Index: model.Index(f.idx), Attempt: 1},
		Slots: cmp.Or(slots, int32(f.numProcessors), 1), AssignedAt: timeAt(f.startTime),
		Launch: model.Launch{At: timeAt(f.startTime), Dir: f.cwd}, Requirement: strings.TrimSpace(f.effectiveResReq),
		Usage: model.Usage{
			CPU:       time.Duration(math.Round(f.cpuTime*1e6)) * time.Microsecond,
			MaxMemory: size(f.maxRMem), MaxSwap: size(f.maxRSwap), AverageMemory: size(f.avgMem),
		},
	}
	if len(parts) > 0 {
		r.Host = parts[0].Host
	}
	if len(parts) > 1 {
		r.Allocation = &model.Allocation{Parts: parts}
	}
	return r, err
}

// partsOf reads a list that has a host for each slot, or in the short form items such as "16*host".
func partsOf(hosts []string) (parts []model.Part, slots int32, _ error) {
	positions := map[string]int{}
	for _, item := range hosts {
		count, host, isShort := strings.Cut(item, "*")
		if !isShort {
			count, host = "1", item
		}
		n, err := strconv.ParseInt(count, 10, 32)
		if err != nil || n < 1 || host == "" {
			return nil, 0, fmt.Errorf("%.40q is not a host, or a number of slots and a host such as 16*h1", item)
		} else if int64(slots)+n > api.MaxSlots {
			return nil, 0, fmt.Errorf("its slots are over the limit of %d", api.MaxSlots)
		}
		if _, seen := positions[host]; !seen {
			positions[host] = len(parts)
			parts = append(parts, model.Part{Host: model.HostName(host)})
		}
		parts[positions[host]].Slots += int32(n)
		slots += int32(n)
	}
	return parts, slots, nil
}

// Parts returns where a run had its slots.
func Parts(r *model.Run) []model.Part {
	if r.Allocation != nil && len(r.Allocation.Parts) > 0 {
		return r.Allocation.Parts
	} else if r.Host == "" {
		return nil
	}
	return []model.Part{{Host: r.Host, Slots: r.Slots}}
}

// noteHoldings has a run show what its charge began with.
func noteHoldings(o *model.Outcome) {
	if len(o.Charge.Stretches) == 0 || len(o.Charge.Stretches[0].Held) == 0 {
		return
	}
	allocation := &model.Allocation{Parts: Parts(&o.Run)}
	for _, q := range o.Charge.Stretches[0].Held {
		holding := model.Holding{Resource: q.Resource, Host: o.Run.Host, Amount: q.Amount}
		allocation.Holdings = append(allocation.Holdings, holding)
	}
	o.Run.Allocation = allocation
}

func duration(seconds int64) time.Duration { return time.Duration(max(0, seconds)) * time.Second }

func size(kb int64) model.Bytes { return model.Bytes(max(0, kb)) * model.KB }
