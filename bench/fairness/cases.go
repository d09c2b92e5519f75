package fairness

import (
	"fmt"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// The licences.
const (
	verilog model.ResourceName = "verilog"
	spice   model.ResourceName = "spice"
)

const third = 100.0 / 3

var (
	cases = slices.Concat(shareCases, treeCases, starvationCases, newcomerCases, gainCases, limitCases, idleCases)

	ana         = users{"ana"}
	halfOfSlots = share{of: slots, who: ana, percent: 50}
	noMoreSlots = share{of: slots, who: ana, bound: atMost, percent: 50}
	inTime      = startsInTime{who: ana}

	oneLicence = amounts{verilog: 1}
	oneGPU     = amounts{gpus: 1}
	longer     = bmodW(1000 * hour)
	// rival is a user who always has ordinary jobs waiting.
	rival = stream{user: "bo", length: 30 * minute}
)

// In each case the figure is that of ana, or of her group.
var shareCases = []benchCase{
	{"share/licence", "One licence, shares 2:1", share{of: verilog, who: ana, percent: 2 * third},
		scenario{licences: oneLicence, shares: "[ana,2] [bo,1]", streams: []stream{
			{user: "ana", asks: oneLicence, length: 30 * minute},
			{user: "bo", asks: oneLicence, length: 30 * minute},
		}}},
	{"share/licence-and-slots", "Two licences, for a user who also holds 3 ordinary slots",
		share{of: verilog, who: ana, percent: 50},
		scenario{licences: amounts{verilog: 2}, streams: []stream{
			{user: "ana", keeps: 3, length: day},
			{user: "ana", asks: oneLicence, length: 30 * minute},
			{user: "bo", asks: oneLicence, length: 30 * minute},
		}}},
	{"share/exclusive", "Four hosts, -x jobs against one-slot jobs", halfOfSlots,
		scenario{hosts: 4, streams: []stream{{user: "ana", exclusive: true, length: 30 * minute}, rival}}},
	{"share/memory", "Four hosts, jobs of a host's memory against jobs of an eighth",
		share{of: memoryGB, who: ana, percent: 50},
		scenario{hosts: 4, streams: []stream{
			{user: "ana", asks: amounts{memoryGB: hostMemoryGB}, length: 30 * minute},
			{user: "bo", asks: amounts{memoryGB: hostMemoryGB / 8}, length: 30 * minute},
		}}},
	{"share/gpus", "12 GPUs and 16 slots, jobs of 3 GPUs against jobs of 1", share{of: gpus, who: ana, percent: 50},
		scenario{hostSlots: 16, hostGPUs: 12, streams: []stream{
			{user: "ana", asks: amounts{gpus: 3}, length: 30 * minute},
			{user: "bo", asks: oneGPU, length: 30 * minute},
		}}},
	{"share/long-jobs", "48 slots, 24-hour jobs against 30-minute jobs", halfOfSlots,
		scenario{hosts: 6, lasts: 14 * day, streams: []stream{{user: "ana", length: day}, rival}}},
	{"share/staged", "96 slots whose host asks for 24 successors, 3-second jobs against 30-second jobs", halfOfSlots,
		scenario{hostSlots: 96, successors: 24, lasts: 10 * minute, streams: []stream{
			{user: "ana", length: 3 * time.Second},
			{user: "bo", length: 30 * time.Second},
		}}},
	{"share/one-slot", "Shares 1:2 on one slot", share{of: slots, who: ana, percent: third},
		scenario{hostSlots: 1, shares: "[ana,1] [bo,2]", streams: []stream{{user: "ana", length: 30 * minute}, rival}}},
	{"share/small", "Shares 1:10 on 8 slots", share{of: slots, who: ana, percent: 100.0 / 11},
		scenario{shares: "[ana,1] [bo,10]", streams: []stream{{user: "ana", length: 30 * minute}, rival}}},
	{"share/late-wide", "96 slots, the third user arrives late with -n 8 jobs",
		share{of: slots, who: ana, percent: third},
		scenario{hosts: 12, lasts: 4 * day, streams: []stream{
			{user: "ana", from: day, asks: amounts{slots: 8}, length: hour},
			{user: "bo", length: hour},
			{user: "cy", length: hour},
		}}},
	{"share/late-exclusive", "100 hosts, the second user arrives late with -x jobs", halfOfSlots,
		scenario{hosts: 100, lasts: 4 * day, streams: []stream{
			{user: "ana", from: day, exclusive: true, length: 2 * hour},
			{user: "bo", length: 2 * hour},
		}}},
	{"share/two-queues", "Two fairshare queues of equal priority, one user in each", halfOfSlots,
		scenario{otherQueue: "PRIORITY = 30", streams: []stream{{user: "ana", queue: "other", length: hour}, rival}}},
	{"share/sole-licence", "Slots of a user who holds the only copy of a licence", halfOfSlots,
		scenario{licences: oneLicence, streams: []stream{
			{user: "ana", asks: oneLicence, keeps: 1, length: 7 * day, exact: true},
			{user: "ana", length: 30 * minute},
			rival,
		}}},
	{"share/licence-when-full", "Four licences, shares 2:1, while others want every slot",
		share{of: verilog, who: ana, percent: 2 * third}, licencesWhenFull},
}

var licencesWhenFull = scenario{
	hosts: 4, licences: amounts{verilog: 4}, shares: "[ana,2] [default,1]",
	streams: []stream{
		{user: "ana", from: day, asks: oneLicence, length: 30 * minute},
		{user: "bo", from: day, asks: oneLicence, length: 30 * minute},
		{user: "cy", length: hour},
		{user: "di", length: hour},
	},
}

// A group whose dominant share is that of one member's GPUs would never get a slot for the other member.
// The GPUs' jobs hold too few slots to make up the group's share of those.
var treeCases = []benchCase{
	{"tree/sibling", "Slots of a group in which one member holds every GPU",
		share{of: slots, who: users{"ana", "bo"}, percent: 50},
		scenario{
			hosts: 4, hostGPUs: 1, shares: "[chip,1] [cy,1]", groups: "chip (ana bo) ([default,1])",
			streams: []stream{
				{user: "ana", asks: oneGPU, length: 4 * hour},
				{user: "bo", from: hour, length: hour},
				{user: "cy", from: hour, length: hour},
			},
		}},
	{"tree/contested-slots", "The same among three groups, while a fourth wants the GPUs",
		share{of: slots, who: users{"ana", "bo"}, among: users{"ana", "bo", "cy", "di"}, percent: third}, fourGroups},
	{
		"tree/contested-gpus", "GPUs of that group, against the fourth", share{of: gpus, who: ana, percent: 50},
		fourGroups,
	},
}

var fourGroups = scenario{
	hosts: 4, hostSlots: 24, hostGPUs: 1, shares: "[chip,1] [verif,1] [layout,1] [learn,1]",
	groups: `chip (ana bo) ([default,1])
		verif (cy) ([default,1])
		layout (di) ([default,1])
		learn (ed) ([default,1])`,
	streams: []stream{
		{user: "ana", asks: oneGPU, length: hour},
		{user: "bo", length: 2 * hour},
		{user: "cy", length: 2 * hour},
		{user: "di", length: 2 * hour},
		{user: "ed", asks: oneGPU, length: hour},
	},
}

var starvationCases = []benchCase{
	{"starve/wide", "-n 8 behind small jobs", inTime,
		scenario{streams: []stream{rival, daily(stream{asks: amounts{slots: 8}})}}},
	{"starve/exclusive", "-x behind small jobs", inTime,
		scenario{streams: []stream{rival, daily(stream{exclusive: true})}}},
	{"starve/memory", "Half the memory, behind small jobs", inTime,
		scenario{streams: []stream{
			{user: "bo", asks: amounts{memoryGB: hostMemoryGB / 8}, length: 30 * minute},
			daily(stream{asks: amounts{memoryGB: hostMemoryGB / 2}}),
		}}},
	{"starve/licences", "2 of 4 licences, behind jobs of 1", inTime, twoOfFour("")},
	{"starve/licences-reserve", "The same with SLOT_RESERVE=Y", inTime, twoOfFour("SLOT_RESERVE = Y")},
	{"starve/two-kinds", "Two kinds of licence, behind jobs of one kind", inTime, twoKinds("")},
	{"starve/two-kinds-reserve", "The same with SLOT_RESERVE=Y", inTime, twoKinds("SLOT_RESERVE = Y")},
	{"starve/extended", "-n 8, while a job backfilled with -W 4s is given -W 1000:00", inTime, extended("", longer)},
	{"starve/extended-reserve", "The same with SLOT_RESERVE=Y and BACKFILL=Y", inTime,
		extended("SLOT_RESERVE = Y\nBACKFILL = Y", longer)},
	{"starve/extended-above", "The same by way of a higher queue", inTime,
		extended("", bswitch("other"), longer, bswitch("normal"))},
	{"starve/extended-estimate", "The same with -We 1s -Wn", inTime, extended("", bmodWeWn(time.Second))},
}

// daily has ana submit one short job a day, which leaves her first in line each time.
func daily(s stream) stream {
	s.user = "ana"
	s.from = 6 * hour
	s.every = day
	s.length = 30 * minute
	return s
}

func twoOfFour(keys string) scenario {
	return scenario{keys: keys, licences: amounts{verilog: 4}, streams: []stream{
		{user: "bo", asks: oneLicence, length: 30 * minute},
		daily(stream{asks: amounts{verilog: 2}}),
	}}
}

func twoKinds(keys string) scenario {
	return scenario{keys: keys, licences: amounts{verilog: 2, spice: 2}, streams: []stream{
		{user: "bo", asks: amounts{verilog: 1}, length: 30 * minute},
		{user: "cy", asks: amounts{spice: 1}, length: 30 * minute},
		daily(stream{asks: amounts{verilog: 1, spice: 1}}),
	}}
}

func extended(keys string, then ...command) scenario {
	return scenario{keys: keys, otherQueue: "PRIORITY = 50", streams: []stream{
		{user: "bo", from: 6*hour - minute, every: day, asks: amounts{slots: 4}, runLimit: 2 * hour, length: hour},
		daily(stream{asks: amounts{slots: 8}}),
		{
			user: "bo", from: 6*hour + minute, every: day, runLimit: 4 * time.Second, length: 10 * hour, exact: true,
			then: then, thenAfter: time.Second,
		},
	}}
}

var newcomerCases = []benchCase{
	{"newcomer/first-job", "First jobs of users with 1 share, among users with 10, get the next room",
		startsInTime{who: users{"ana", "di", "ed"}, nextRoom: true},
		scenario{shares: "[bo,10] [cy,10] [default,1]", lasts: 4 * day, streams: []stream{
			rival,
			{user: "cy", length: 2 * hour},
			{user: "ana", from: day, every: 4 * day, length: hour},
			{user: "di", from: 2 * day, every: 4 * day, length: hour},
			{user: "ed", from: 3 * day, every: 4 * day, length: hour},
		}}},
	{"newcomer/one", "After a day alone, the first hour beside one newcomer",
		share{of: slots, who: ana, bound: atLeast, percent: 25}, afterADayAlone(1)},
	{"newcomer/three", "After a day alone, the first hour beside three newcomers",
		share{of: slots, who: ana, bound: atLeast, percent: 12.5}, afterADayAlone(3)},
	{"newcomer/staged", "1-second jobs on a host that asks for successors, beside a newcomer's 1-hour jobs",
		share{of: slots, who: ana, bound: atLeast, percent: 25},
		scenario{hostSlots: 96, successors: 96, lasts: 3 * minute, streams: []stream{
			{user: "ana", length: time.Second},
			{user: "bo", from: minute, length: hour},
		}}},
	{"newcomer/staged-change", "The same if the other user's jobs had been as short until then",
		share{of: slots, who: ana, bound: atLeast, percent: 25},
		scenario{hostSlots: 96, successors: 96, lasts: 3 * minute, streams: []stream{
			{user: "ana", length: time.Second},
			{user: "bo", length: time.Second},
			{user: "bo", from: minute, length: hour},
		}}},
	{"newcomer/after-wide", "The same after a day of jobs that took the whole cluster",
		share{of: slots, who: ana, bound: atLeast, percent: 12.5},
		scenario{hosts: 4, lasts: day + hour, streams: append(
			crowd(3, stream{from: day, length: 5 * minute}),
			stream{user: "ana", every: 2 * day, asks: amounts{slots: 32}, length: day, exact: true},
			stream{user: "ana", from: hour, length: 5 * minute},
		)}},
	{"newcomer/idle-room", "A first job, while a busy user's -x job waits beside idle slots",
		startsInTime{who: ana, atOnce: true},
		scenario{lasts: day, streams: []stream{
			{user: "bo", every: day, length: 10 * hour, exact: true},
			{user: "bo", from: minute, every: day, exclusive: true, length: hour},
			{user: "ana", from: hour, every: day, length: hour},
		}}},
}

// afterADayAlone has short jobs, so that those which ana already runs count for little.
func afterADayAlone(newcomers int) scenario {
	return scenario{hosts: 4, lasts: day + hour, streams: append(
		crowd(newcomers, stream{from: day, length: 5 * minute}),
		stream{user: "ana", length: 5 * minute},
	)}
}

// crowd gives each of n users the same stream.
func crowd(n int, s stream) []stream {
	streams := slices.Repeat([]stream{s}, n)
	for i := range streams {
		streams[i].user = model.UserName(fmt.Sprint("user", i+1))
	}
	return streams
}

var gainCases = []benchCase{
	{"gain/split", "Work split into 5-minute jobs, against 4-hour jobs", noMoreSlots,
		scenario{streams: []stream{{user: "ana", length: 5 * minute}, {user: "bo", length: 4 * hour}}}},
	{"gain/more-slots", "Asking for 3 slots where 1 would do", noMoreSlots,
		scenario{streams: []stream{{user: "ana", asks: amounts{slots: 3}, length: 30 * minute}, rival}}},
	{"gain/more-memory", "Asking for 10 GB where 1 would do", noMoreSlots,
		scenario{streams: []stream{
			{user: "ana", asks: amounts{memoryGB: 10}, length: 30 * minute},
			{user: "bo", asks: amounts{memoryGB: 1}, length: 30 * minute},
		}}},
	{"gain/spare-licence", "Asking for a licence that nobody needs", noMoreSlots,
		scenario{licences: amounts{verilog: 6}, streams: []stream{
			{user: "ana", asks: oneLicence, length: 30 * minute},
			rival,
		}}},
	{"gain/scarce-licence", "Asking for a licence that only the third user needs",
		share{of: slots, who: ana, bound: atMost, percent: third},
		scenario{hostSlots: 12, licences: amounts{verilog: 10}, streams: []stream{
			{user: "ana", asks: oneLicence, length: 30 * minute},
			rival,
			{user: "cy", asks: oneLicence, length: 30 * minute},
		}}},
	{"gain/exclusive-gpu", "Asking for one of a host's 4 GPUs with -x",
		share{of: gpus, who: ana, bound: atMost, percent: 20},
		scenario{hosts: 4, hostSlots: 32, hostGPUs: 4, streams: []stream{
			{user: "ana", asks: oneGPU, exclusive: true, length: 30 * minute},
			{user: "bo", asks: oneGPU, length: 30 * minute},
		}}},
	{"gain/bswitch", "Moving each job to a lower queue once it has started", halfOfSlots,
		scenario{otherQueue: "PRIORITY = 10", streams: []stream{
			{user: "ana", length: 30 * minute, then: []command{bswitch("other")}},
			rival,
		}}},
	{"gain/bmod-group", "Moving each job to another group once it has started", halfOfSlots,
		scenario{
			shares: "[chip,1] [spare,1]", groups: "chip (ana bo) ([default,1])\nspare (ana) ([default,1])",
			streams: []stream{
				{user: "ana", group: "chip", length: 30 * minute, then: []command{bmodG("spare")}}, rival,
			},
		}},
	{"gain/brequeue", "Requeuing each job after 20 minutes", halfOfSlots,
		scenario{streams: []stream{
			{user: "ana", length: 30 * minute, then: []command{brequeue}, thenAfter: 20 * minute},
			rival,
		}}},
}

var limitCases = []benchCase{
	{"limit/bswitch", "Moving each started job out of a queue with UJOB_LIMIT=2", mostSlots(2),
		scenario{keys: "UJOB_LIMIT = 2", otherQueue: "PRIORITY = 10", streams: []stream{
			{user: "ana", length: 30 * minute, then: []command{bswitch("other")}},
		}}},
	{"limit/bmod-project", "Moving each started job out of a project that may have 2 slots", mostSlots(2),
		scenario{limit: "PROJECTS = tapeout\nSLOTS = 2", streams: []stream{
			{user: "ana", project: "tapeout", length: 30 * minute, then: []command{bmodP("misc")}},
		}}},
	{"limit/bmod-run", "Moving each started job out of a queue with RUNLIMIT=30, then -W 10:00",
		longestRun(30 * minute),
		scenario{keys: "RUNLIMIT = 30", otherQueue: "PRIORITY = 10", streams: []stream{
			{user: "ana", length: 2 * hour, then: []command{bswitch("other"), bmodW(10 * hour)}},
		}}},
}

// The slots' 95% leaves room for one of the 32 to be kept for a waiting job, and not for two.
var idleCases = []benchCase{
	{"idle/licence", "Use of four licences, while others want every slot", busy{verilog, 100 - tolerance},
		licencesWhenFull},
	{"idle/slots-by-gpus", "Use of 32 slots, while ten users wait for 4 GPUs", busy{slots, 95},
		scenario{hosts: 4, hostGPUs: 1, streams: append(crowd(10, stream{asks: oneGPU, length: 2 * hour}), rival)}},
	{"idle/slots-by-licence", "Use of 32 slots, while ten users wait for 2 licences", busy{slots, 95},
		scenario{
			hosts: 4, licences: amounts{verilog: 2},
			streams: append(crowd(10, stream{asks: oneLicence, length: 2 * hour}), rival),
		}},
}
