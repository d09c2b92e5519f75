package resreq

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Affinity is the processors that each slot has to itself. Its zero value has none.
type Affinity struct {
	Unit  model.CPUUnit
	Count int32
}

var (
	units = map[string]model.CPUUnit{
		"thread": model.ByThread, "cpu": model.ByThread, "core": model.ByCore, "socket": model.BySocket,
		"numa": model.ByNUMA, "mcm": model.ByNUMA,
	}
	unitNames = map[model.CPUUnit]string{
		model.ByThread: "thread", model.ByCore: "core", model.BySocket: "socket", model.ByNUMA: "numa",
	}

	sectionBody = regexp.MustCompile(`^[^\[\]]*`)
	// processors is such as "core(2,same=socket)*3".
	processors = regexp.MustCompile(`^([a-z]+)(?:\((\d{1,4})(,.*)?\))?(?:\*(\d{1,4}))?$`)
	unitOption = regexp.MustCompile(`,(same=[a-z]+|exclusive=\([a-z,|]+\))`)
)

// affinity makes no error of the syntax, since jobs are stored that may have any text here.
func (p *parser) affinity() {
	body := strings.ToLower(strings.Join(strings.Fields(p.match(sectionBody)[0]), ""))
	p.Affinity = Affinity{Unit: model.ByCore, Count: 1}
	for clause := range strings.FieldsFuncSeq(body, func(r rune) bool { return r == ':' }) {
		switch key, value, _ := strings.Cut(clause, "="); {
		case processors.MatchString(clause):
			p.readProcessors(processors.FindStringSubmatch(clause))
		case clause == "membind=localprefer", clause == "distribute=pack", clause == "distribute=any":
		case key == "cpubind" && value == unitNames[p.Affinity.Unit]:
		case key == "cpubind", key == "membind", key == "distribute":
			p.Ignored = append(p.Ignored, "affinity[]'s "+clause)
		default:
			p.object(fmt.Sprintf("affinity[] has %.40q; write such as affinity[core(2)]", clause))
		}
	}
}

func (p *parser) readProcessors(m []string) {
	unit, known := units[m[1]]
	each, _ := strconv.Atoi(cmp.Or(m[2], "1")) // the pattern has seen to both
	times, _ := strconv.Atoi(cmp.Or(m[4], "1"))
	if !known || each*times == 0 || unitOption.ReplaceAllString(m[3], "") != "" {
		p.object(fmt.Sprintf("affinity[] has %.40q; give a number of thread, core, socket or numa, as in core(2)",
			m[0]))
		return
	}
	p.Affinity = Affinity{Unit: unit, Count: int32(each * times)}
	for _, option := range unitOption.FindAllStringSubmatch(m[3], -1) {
		level, _, _ := strings.Cut(strings.Trim(strings.TrimPrefix(option[1], "exclusive="), "()"), ",")
		if level == "core" && unit == model.ByThread {
			p.Affinity.Unit = model.ByCore // no other thread of a core is used
		} else if level != unitNames[unit] {
			p.Ignored = append(p.Ignored, "affinity[]'s "+option[1])
		}
	}
}

func (a Affinity) String() string {
	if a.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%s(%d)", unitNames[a.Unit], a.Count)
}
