package storm

import (
	"fmt"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// The mixed workload keeps the timetable and the slot time, in more and smaller arrays of wider jobs.
const (
	// Users are in a tree three deep, with fan branches at each level.
	fan, mixedUsers = 10, fan * fan * fan
	// Each user submits one array a round.
	mixedPerStep = mixedUsers / stepsPerRound
	classes      = 200
	meanWidth    = 4
	// Every fourth class takes one of five licences, of which there are half as many again as
	// hosts. That is short at times.
	licences, licensedEvery = 5, 4
	// Every tenth array waits for the same user's of the round before.
	dependentEvery = 10
	memoryPerSlot  = 2560 * model.MB
)

var widths = [...]int32{1, 1, 1, 2, 2, 3, 4, 4, 6, 16}

// class is what a job needs. The zero class needs one slot.
type class struct {
	slots   int32
	memory  model.Bytes
	licence model.ResourceName
}

func mixedClass(number int) class {
	c := number * 37 % classes // a user's arrays differ from round to round
	c = (c + number/mixedUsers) % classes
	slots := widths[c%len(widths)]
	needs := class{slots: slots, memory: model.Bytes(int(slots)*(256*(1+c/len(widths))-c%len(widths))) * model.MB}
	if kind := c / len(widths); (kind+c)%licensedEvery == 0 {
		needs.licence = licenceName(kind % licences)
	}
	return needs
}

func licenceName(i int) model.ResourceName { return model.ResourceName(fmt.Sprint("licence", i)) }

// requirement is as -R takes it.
func (c class) requirement() string {
	usage := fmt.Sprintf("mem=%dMB", c.memory/model.MB)
	if c.licence != "" {
		usage += fmt.Sprintf(":%s=1", c.licence)
	}
	return "span[hosts=1] rusage[" + usage + "]"
}

func (c class) apply(r *api.JobRequest) {
	if c.slots > 0 {
		r.MinSlots = c.slots
		r.MaxSlots = c.slots
		r.Resources = []api.Text{api.Text(c.requirement())}
	}
}

// machine describes a host.
func (w *workload) machine(i int) model.Host {
	h := model.Host{
		Name: model.HostName(hostName(i)), Slots: int32(w.slots[i]), CPUs: int32(w.slots[i]), Arch: "simulated",
	}
	if w.Mixed || w.Regress {
		h.Memory = model.Bytes(h.Slots) * memoryPerSlot
	}
	return h
}

// mixedConfiguration has the usual queues, each shared by the whole tree.
func mixedConfiguration() map[string]string {
	var groups, top, all strings.Builder
	row := func(name string, member func(int) string) {
		var members, shares []string
		for i := range fan {
			members = append(members, member(i))
			shares = append(shares, fmt.Sprintf("[%s,%d]", member(i), 1+i%3))
		}
		fmt.Fprintf(&groups, "%s (%s) (%s)\n", name, strings.Join(members, " "), strings.Join(shares, " "))
	}
	for d := range fan {
		for t := range fan {
			row(fmt.Sprint("team", d*fan+t), func(u int) string { return userName((d*fan+t)*fan + u) })
		}
		row(fmt.Sprint("division", d), func(t int) string { return fmt.Sprint("team", d*fan+t) })
		fmt.Fprintf(&top, "[division%d,%d] ", d, 1+d%3)
	}
	for i, priority := range [len(queues)]int{30, 43, 43, 20, 35} {
		fmt.Fprintf(&all, "Begin Queue\nQUEUE_NAME = %s\nPRIORITY = %d\nFAIRSHARE = USER_SHARES[%s]\nEnd Queue\n",
			queues[i], priority, &top)
	}
	return map[string]string{
		"lsb.queues": all.String(),
		"lsb.users":  "Begin UserGroup\nGROUP_NAME GROUP_MEMBER USER_SHARES\n" + groups.String() + "End UserGroup\n",
	}
}

func (w *workload) licenceCount() int { return w.Hosts * 3 / 2 }
