package submit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/lsf/internal/lazy"

	"github.com/scoria-sched/scoria/api"
)

// parameter is an option as esubs see it.
type parameter struct {
	// name is what follows "LSB_SUB".
	name string
	// show returns the job's value, or "" if it has none. Without it, the value is shown as it was given.
	show func(Site) string
	// read turns what an esub has written into the option's value. Without it, that is taken as it is.
	read func(assignment) (string, error)
}

// asGiven shows a value as the user typed it, and a flag as Y.
func asGiven(name string) parameter { return parameter{name: name} }

// asMerged shows what an option's repeats have added up to.
func asMerged(name string, sum api.Text) parameter {
	return parameter{name: name, show: func(Site) string { return string(sum) }}
}

// asFlag is for a flag that other options turn on or off too.
func asFlag(name string, on bool) parameter {
	if on {
		return asMerged(name, "Y")
	}
	return asMerged(name, "")
}

func asCount[N int32 | int64](name string, n N) parameter {
	return parameter{name: name, show: func(Site) string { return ifPositive(n) }}
}

func ifPositive[N int32 | int64](n N) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprint(n)
}

func asSeconds(name string, d time.Duration) parameter {
	if d > 0 {
		d = max(d, time.Second) // or it would look unset
	}
	p := asCount(name, int64(d.Seconds()))
	p.read = func(a assignment) (string, error) { return a.value + "s", nil }
	return p
}

func asUnixTime(name string, t time.Time) parameter {
	p := asCount(name, t.Unix())
	p.read = func(a assignment) (string, error) {
		seconds, err := strconv.ParseInt(a.value, 10, 64)
		if err != nil {
			return "", fmt.Errorf("%s is not a number of seconds since 1970", a.name)
		}
		return time.Unix(seconds, 0).Format("2006:1:2:15:4"), nil
	}
	return p
}

// siteUnit stands for the site's unit of limits.
const siteUnit = ""

// asSize shows a size in the unit that its option's bare number has.
func asSize(name string, size api.Size, unit string) parameter {
	return parameter{name: name, show: func(site Site) string { return wholeUnits(size, cmp.Or(unit, site.Unit)) }}
}

// The parameters of options that need more than their row.
const (
	leastSlots    = "_NUM_PROCESSORS"
	additional    = "_ADDITIONAL"
	warningAction = "_JOB_WARNING_ACTION"
	warningTime   = "_JOB_ACTION_WARNING_TIME"
)

// The parameters that stand for no option.
const (
	commandLine = "_COMMAND_LINE"
	commandName = "_COMMANDNAME"
	mostSlots   = "_MAX_NUM_PROCESSORS"
	modifying   = "_MODIFY"
	jobID       = "_JOB_ID"
)

// resetValue stands for an option that is taken away.
const resetValue = "SUB_RESET"

var (
	// synonyms are LSF 10's second names for parameters.
	synonyms = map[string]string{"_NUM_TASKS": leastSlots, "_MAX_NUM_TASKS": mostSlots}
	// reservedBy has the parameters that each give one amount of rusage.
	reservedBy = map[string]string{"_MEM_USAGE": "mem", "_SWP_USAGE": "swp"}
	// readOnly are those that an esub cannot change.
	readOnly = []string{additional, commandName, modifying, jobID}
	// exported are in an esub's environment too.
	exported = []string{additional, warningAction, warningTime, commandLine, jobID}
)

func isParameter(name string) bool {
	return name == commandLine || slices.Contains(readOnly, name) || len(optionsNamed(name)) > 0
}

// optionsNamed returns those that a parameter stands for, such as -o and -oo.
func optionsNamed(name string) (options []setting) {
	name = cmp.Or(synonyms[name], name)
	for _, r := range allRows() {
		isPart := name == mostSlots && r.name == "n" || reservedBy[name] != "" && r.name == "R"
		if isPart || name != "" && r.esub.name == name {
			options = append(options, setting{name: r.name})
		}
	}
	return options
}

// parameters returns what an esub is shown, each on one line.
func (j *Job) parameters(site Site) map[string]string {
	values := map[string]string{commandLine: string(cmp.Or(j.Command, j.Script)), mostSlots: ifPositive(j.MaxSlots)}
	for _, s := range j.given {
		r := rowOf(s.name)
		values[r.esub.name] = s.value
		if r.value == "" {
			values[r.esub.name] = "Y"
		}
	}
	for _, r := range j.rows() {
		if r.esub.show != nil {
			values[r.esub.name] = r.esub.show(site)
		}
	}
	for word := range strings.FieldsSeq(string(j.Command)) {
		values[commandName] = word
		break
	}
	for synonym, name := range synonyms {
		values[synonym] = values[name]
	}
	j.showUsage(values, site.UsageUnit)
	maps.DeleteFunc(values, func(name, value string) bool { return name == "" || value == "" })
	for name, value := range values {
		values[name] = strings.ReplaceAll(value, "\n", ";")
	}
	return values
}

func (j *Job) sections() (all []section) {
	for _, requirement := range j.Resources {
		all = append(all, sectionsOf(string(requirement))...)
	}
	return all
}

// showRequirement gives several -R as one string.
func (j *Job) showRequirement(Site) string {
	if len(j.Resources) == 1 {
		return string(j.Resources[0])
	}
	return joinSections(j.sections())
}

// showUsage adds the parameters that each give one amount of rusage.
func (j *Job) showUsage(values map[string]string, unit string) {
	for _, s := range j.sections() {
		for name, resource := range reservedBy {
			if amount := amounts(s.body)[resource]; amount != "" && s.name == "rusage" {
				size, _, _ := strings.Cut(amount, "/")
				values[name] = wholeUnits(api.Size(size), unit)
			}
		}
	}
}

var sizeWithUnit = lazy.Regexp(`^(\d+\.?\d*|\.\d+) *(?:([KMGTPE])(?:I?B)?)?$`)

// wholeUnits rounds a size up, since a shell has only integers. What is no size is left for the master to refuse.
func wholeUnits(size api.Size, unit string) string {
	m := sizeWithUnit().FindStringSubmatch(strings.ToUpper(strings.TrimSpace(string(size))))
	if m == nil {
		return string(size)
	}
	const prefixes = "KMGTPE"
	own := strings.ToUpper(cmp.Or(unit, "MB")[:1])
	number, _ := strconv.ParseFloat(m[1], 64) // the pattern has checked it
	steps := strings.Index(prefixes, cmp.Or(m[2], own)) - strings.Index(prefixes, own)
	return strconv.FormatFloat(math.Ceil(math.Ldexp(number, 10*steps)), 'f', 0, 64)
}

// modify follows one line of an esub's.
func (j *Job) modify(a assignment) error {
	value := a.value
	name := cmp.Or(synonyms[a.parameter()], a.parameter())
	switch {
	case slices.Contains(readOnly, name):
		return nil // as in LSF
	case name == commandLine:
		return j.replaceCommand(value)
	case reservedBy[name] != "":
		return j.reserve(reservedBy[name], value)
	case name == mostSlots && value != resetValue:
		value = fmt.Sprint(min(cmp.Or(j.MinSlots, positive(value)), positive(value)), ",", value)
	case name == leastSlots && j.MaxSlots > max(j.MinSlots, positive(value)) && value != resetValue:
		value += fmt.Sprint(",", j.MaxSlots)
	}
	options := optionsNamed(name)
	if len(options) == 0 {
		return fmt.Errorf("%s is not a parameter that this version knows", a.name)
	} else if value == resetValue {
		return j.reset(options)
	}
	r := rowOf(options[0].name)
	switch {
	case r.value == "":
		return j.switchFlag(options[0], a)
	case r.name == "R": // the several that it was shown as one may each have had a select section
		return j.reset(options, splitSections(value)...)
	case r.esub.read != nil:
		var err error
		value, err = r.esub.read(a)
		if err != nil {
			return err
		}
	}
	// Of -o and -oo, the one that was given stays.
	s := setting{r.name, value}
	for _, given := range j.given {
		if slices.ContainsFunc(options, given.isFor) {
			s.name = given.name
		}
	}
	return j.reset(options, s)
}

// reserve sets one amount of rusage, and leaves the rest of the requirement.
func (j *Job) reserve(resource, amount string) error {
	s := setting{"R", "rusage[" + resource + "=" + amount + "]"}
	j.given = overridden(j.given, []setting{s})
	if amount == resetValue {
		return j.reset(nil)
	}
	return j.reset(nil, s)
}

// replaceCommand refuses text of several lines, since the esub has seen those joined, and
// so has changed something else.
func (j *Job) replaceCommand(line string) error {
	switch {
	case line == resetValue:
		return errors.New("LSB_SUB_COMMAND_LINE cannot be removed")
	case strings.Contains(strings.TrimSpace(string(j.Command+j.Script)), "\n"):
		return errors.New(
			"LSB_SUB_COMMAND_LINE cannot be changed for a script of several lines; a JOB_STARTER can wrap one")
	}
	j.Command, j.Script = api.Text(line), ""
	return nil
}

func (j *Job) switchFlag(flag setting, a assignment) error {
	switch value := strings.ToUpper(a.value); {
	case value == "Y" || value == "YES" || value == "1":
		return j.reset([]setting{flag}, flag)
	case value != "N" && value != "NO" && value != "0" && value != "":
		return fmt.Errorf("%s is %.80q, and must be Y or N", a.name, a.value)
	case flag.name == "r": // whatever the queue says
		return j.reset([]setting{flag}, setting{name: "rn"})
	case flag.name == "I":
		return j.reset([]setting{flag, {name: "Ip"}, {name: "Is"}})
	case flag.subject() == "I" && slices.ContainsFunc(j.given, flag.isFor): // it loses only the terminal
		return j.reset([]setting{flag}, setting{name: "I"})
	}
	return j.reset([]setting{flag})
}

func splitSections(requirement string) (settings []setting) {
	for _, s := range sectionsOf(requirement) {
		settings = append(settings, setting{"R", s.String()})
	}
	return settings
}
