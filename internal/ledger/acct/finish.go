package acct

import (
	"math"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// finish has those fields of a JOB_FINISH that are of use, under LSF's names. Times are in seconds, and sizes in KB.
type finish struct {
	jobID, idx, options, options2                         int64
	eventTime, submitTime, beginTime, termTime, startTime int64
	numProcessors, maxNumProcessors                       int64

	userName, queue, projectName, chargedSAAP, sla, app, licenseProject string
	jobName, jobGroupName, jobDescription, command                      string
	resReq, effectiveResReq, dependCond, preExecCmd, postExecCmd        string
	fromHost, cwd, subcwd, inFile, outFile, errFile                     string
	askedHosts, execHosts, allocSlots                                   []string
	additionalInfo                                                      string

	jStatus, exitStatus, exitInfo int64
	// These are negative or zero if they are not known.
	cpuTime                                                float64
	maxRMem, maxRSwap, avgMem, runLimit, runtimeEstimation int64
	// runTime is negative if it is not known.
	runTime int64
	// indexRanges are of a record whose idx is severalElements.
	indexRanges api.IndexList
	// isShort is of a record of LSF 9 or later that ends before its allocSlots.
	isShort bool
}

const severalElements = -1

// The bits of options and options2.
const (
	subJobName     = 1 << 0
	subQueue       = 1 << 1
	subHost        = 1 << 2
	subExclusive   = 1 << 6
	subUserGroup   = 1 << 9
	subRerunnable  = 1 << 14
	subDependCond  = 1 << 17
	subResReq      = 1 << 18
	subProjectName = 1 << 25
	subInteractive = 1 << 26
	// subPostExec is volclava's. In LSF the bit means something else.
	subPostExec = 1 << 30

	sub2Hold = 1 << 0
)

const (
	// rusageFields counts those from ru_utime on.
	rusageFields = 19
	mostKB       = 1 << 43
	// mostElements bounds those of one record.
	mostElements = 1_000_000
)

// finishReader knows the order of the fields. Each version of LSF has added some at the end.
type finishReader struct {
	fields
	finish
	// major is LSF's version, or zero for OpenLava's, which is a bare number.
	major int
}

func readFinish(line string) (*finish, error) {
	r := &finishReader{fields: fields{rest: line}, finish: finish{runTime: -1}}
	r.text("type")
	if major, _, isLSF := strings.Cut(r.text("version"), "."); isLSF {
		r.major, _ = strconv.Atoi(major) // one that is not known has the fields that all have
	}
	r.readSubmission()
	r.readRun()
	if r.major >= 6 {
		r.readLSF6()
	}
	if r.major >= 7 {
		r.readLSF7()
	}
	if r.major >= 9 {
		r.readLSF9()
		r.readAllocation()
	}
	r.skipRest()
	return &r.finish, r.err
}

// mayBeCutShort reports whether a line can be read, and yet lacks fields that count and that its version may have.
func mayBeCutShort(line string) bool {
	f, err := readFinish(line)
	return err == nil && f.isShort
}

func (r *finishReader) readSubmission() {
	r.eventTime = r.between("eventTime", 1, latest)
	r.jobID = r.between("jobId", 1, math.MaxInt64)
	r.number("userId")
	r.options = r.number("options")
	r.numProcessors = r.between("numProcessors", 0, api.MaxSlots)
	r.submitTime = r.between("submitTime", 1, latest)
	r.beginTime = r.time("beginTime")
	r.termTime = r.time("termTime")
	r.startTime = r.time("startTime")
	r.userName = r.text("userName")
	r.queue = r.text("queue")
	r.resReq = r.text("resReq")
	r.dependCond = r.text("dependCond")
	r.preExecCmd = r.text("preExecCmd")
	if r.major == 0 && r.options&subPostExec != 0 {
		r.postExecCmd = r.text("postExecCmd")
	}
	r.fromHost = r.text("fromHost")
	r.cwd = r.text("cwd")
	r.inFile = r.text("inFile")
	r.outFile = r.text("outFile")
	r.errFile = r.text("errFile")
	r.text("jobFile")
	r.askedHosts = r.texts("numAskedHosts", "askedHosts")
}

func (r *finishReader) readRun() {
	r.execHosts = r.texts("numExHosts", "execHosts")
	r.jStatus = r.number("jStatus")
	r.decimal("hostFactor")
	r.jobName = r.text("jobName")
	r.command = r.text("command")
	r.cpuTime = max(0, r.decimal("ru_utime"))
	r.cpuTime += max(0, r.decimal("ru_stime"))
	for range rusageFields - 2 {
		r.decimal("lsfRusage")
	}
	r.text("mailUser")
	r.projectName = r.text("projectName")
	r.exitStatus = r.number("exitStatus")
	r.maxNumProcessors = r.number("maxNumProcessors")
	r.text("loginShell")
	if r.major >= 6 || r.atText() { // OpenLava has none
		r.text("timeEvent")
	}
	r.idx = r.between("idx", severalElements, math.MaxInt32)
	r.maxRMem = r.between("maxRMem", math.MinInt32, mostKB)
	r.maxRSwap = r.between("maxRSwap", math.MinInt32, mostKB)
	r.text("inFileSpool")
	r.text("commandSpool")
}

func (r *finishReader) readLSF6() {
	r.text("rsvId")
	r.sla = r.text("sla")
	r.number("exceptMask")
	r.additionalInfo = r.text("additionalInfo")
	r.exitInfo = r.number("exitInfo")
	r.word("warningAction")
	r.word("warningTimePeriod")
	if r.major >= 7 || r.more() {
		r.chargedSAAP = r.text("chargedSAAP")
	}
	if r.major >= 7 || r.more() {
		r.licenseProject = r.text("licenseProject")
	}
}

// readLSF7 has fields that came one by one, with its updates.
func (r *finishReader) readLSF7() {
	for _, read := range [...]func(){
		func() { r.app = r.text("app") },
		func() { r.postExecCmd = r.text("postExecCmd") },
		func() { r.runtimeEstimation = r.between("runtimeEstimation", -1, latest) },
		func() { r.jobGroupName = r.text("jobGroupName") },
		func() { r.text("requeueEvalues") },
		func() { r.options2 = r.number("options2") },
		r.skipResizing,
		func() { r.jobDescription = r.text("jobDescription") },
		func() { r.skipPairs("submitEXT", "submitEXT") },
	} {
		if r.major >= 9 || r.more() {
			read()
		}
	}
}

// skipResizing passes over three fields that the records of lsb.stream lack.
func (r *finishReader) skipResizing() {
	ahead := r.fields
	ahead.word("")
	ahead.word("")
	if ahead.more() && !ahead.atText() {
		return
	}
	r.text("resizeNotifyCmd")
	r.number("lastResizeTime")
	if r.major >= 9 || r.more() {
		r.text("rsvId")
	}
}

func (r *finishReader) readLSF9() {
	r.each("numHostRusage", func() {
		r.word("hostRusage")
		for range 4 {
			r.decimal("hostRusage")
		}
		r.skipPairs("hostRusage", "hostRusage")
	})
	// In real logs it comes before options3, whatever the reference says.
	r.runLimit = r.between("runLimit", -1, latest)
	r.number("options3")
	r.avgMem = r.between("avgMem", math.MinInt32, mostKB)
	r.effectiveResReq = r.text("effectiveResReq")
	r.text("srcCluster")
	r.number("srcJobId")
	r.text("dstCluster")
	r.number("dstJobId")
	r.number("forwardTime")
	r.text("flow_id")
	if !r.atText() { // lsb.stream has neither
		r.number("acJobWaitTime")
		r.number("totalProvisionTime")
	}
	r.text("outdir")
	r.runTime = r.between("runTime", math.MinInt32, latest)
	r.subcwd = r.text("subcwd")
}

// readAllocation has fields that came with the updates of LSF 9 and 10.
func (r *finishReader) readAllocation() {
	if r.more() {
		r.skipPairs("num_network", "networkAlloc")
	}
	if r.atText() {
		r.text("affinity")
		const energyFigures = 5
		for i := 0; i < energyFigures && r.more(); i++ {
			r.decimal("energy")
		}
	}
	r.isShort = !r.more()
	if r.more() {
		r.allocSlots = r.texts("numAllocSlots", "allocSlots")
	}
	if r.idx == severalElements {
		r.number("ineligiblePendTime")
		r.each("indexRangeCnt", r.readIndexRange)
	}
}

func (r *finishReader) readIndexRange() {
	first := r.between("indexRangeStart", 1, math.MaxInt32)
	last := r.between("indexRangeEnd", first, math.MaxInt32)
	step := r.between("indexRangeStep", 1, math.MaxInt32)
	r.indexRanges = append(r.indexRanges, api.IndexRange{
		First: api.Index(first), Last: api.Index(last), Step: api.Index(step),
	})
}

// elements returns those that the record is of. It has none if they are too many, or are not told.
func (f *finish) elements() (set model.IndexSet) {
	if f.idx != severalElements {
		return model.Indices(model.Index(f.idx))
	} else if f.indexRanges.Count() > mostElements {
		return set
	}
	for _, r := range f.indexRanges {
		set.AddRange(model.Index(r.First), model.Index(r.Last), model.Index(r.Step))
	}
	return set
}
