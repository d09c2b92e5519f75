package submit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// setting is an option and its value.
type setting struct{ name, value string }

func (s setting) String() string { return strings.TrimSpace("-" + s.name + " " + s.value) }

func (s setting) isFor(other setting) bool { return s.name == other.name }

// subject is the same for options that set the same thing.
func (s setting) subject() string { return cmp.Or(rowOf(s.name).variantOf, s.name) }

// apply sets the options of one source, over those of an earlier one.
func (j *Job) apply(uses []option.Use) error {
	settings, err := j.settleRepeats(uses)
	if err != nil {
		return err
	}
	j.given = overridden(j.given, settings)
	return j.reset(nil, settings...)
}

// settleRepeats deals with options of one source that speak of one thing.
func (j *Job) settleRepeats(uses []option.Use) (settings []setting, err error) {
	places := map[string]int{}
	var disputed []int
	for _, use := range uses {
		s := setting{use.Option.Name, use.Value}
		at, repeated := places[s.subject()]
		switch rule := rowOf(s.name).repeats; {
		case !repeated:
			places[s.subject()] = len(settings)
			settings = append(settings, s)
		case s == settings[at]:
		case rule == addUp || rule == addUpAlways:
			settings = append(settings, s)
		case rule == onlyOnce:
			return nil, fmt.Errorf("-%s is given twice, and only one could be used", s.name)
		case rule == firstCounts:
			disputed = append(disputed, at)
		default:
			disputed = append(disputed, at)
			settings[at] = s
		}
	}
	for _, at := range disputed {
		j.warnf("-%s is given more than once; %s counts.", settings[at].subject(), settings[at])
	}
	return settings, nil
}

// overridden returns what is left of one source's settings under those of a later one.
func overridden(earlier, later []setting) (left []setting) {
	values := map[string][]string{}
	for _, s := range later {
		values[s.subject()] = append(values[s.subject()], s.value)
	}
	overrides := overridesOf(values["R"])
	gpuKeys := gpuKeysOf(values["gpu"])
	if gpuKeys["num"] || slices.ContainsFunc(gpuResources, func(name string) bool {
		return overrides.resources[name]
	}) {
		gpuKeys["num"] = true
		for _, name := range gpuResources {
			overrides.resources[name] = true
		}
	}
	for _, s := range earlier {
		switch {
		case s.name == "R":
			s.value = overrides.removeFrom(s.value)
		case s.name == "gpu":
			s.value = withoutGPUKeys(s.value, gpuKeys)
		case values[s.subject()] != nil && rowOf(s.name).repeats != addUpAlways:
			continue
		}
		left = append(left, s)
	}
	return left
}

// reset makes the job again from its options, without some and with others.
func (j *Job) reset(without []setting, with ...setting) error {
	given := slices.DeleteFunc(j.given, func(s setting) bool { return slices.ContainsFunc(without, s.isFor) })
	*j = Job{
		JobRequest: api.JobRequest{Command: j.Command, Script: j.Script},
		Warnings:   j.Warnings, defaultQueues: j.defaultQueues, envChanges: j.envChanges, lines: j.lines,
		given: append(given, with...),
	}
	rows := j.rows()
	for _, s := range j.given {
		r := findRow(rows, s.name)
		if err := r.take(s.value); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) addRequirement(text string) error {
	if text != "" {
		j.Resources = append(j.Resources, api.Text(text))
	}
	return nil
}

func addWords(to *api.Text) func(string) error {
	return func(text string) error { return appendText(to, " ", text) }
}

// addGPUs takes "" as "-", which asks for GPUs and leaves the rest to the defaults.
func (j *Job) addGPUs(text string) error {
	keys := strings.Trim(text, `"' `)
	if keys == "" || keys == "-" {
		j.GPU = cmp.Or(j.GPU, "-")
		return nil
	}
	if j.GPU == "-" {
		j.GPU = ""
	}
	return appendText(&j.GPU, ":", keys)
}

// gpuResources are the names by which rusage says what num says in -gpu.
var gpuResources = []string{"ngpus", "ngpus_physical", "ngpus_excl_p", "ngpus_excl_t", "ngpus_shared"}

func gpuKey(pair string) string {
	key, _, _ := strings.Cut(pair, "=")
	return strings.Trim(key, `"' `)
}

func gpuKeysOf(values []string) map[string]bool {
	keys := map[string]bool{}
	for _, value := range values {
		for pair := range strings.SplitSeq(value, ":") {
			keys[gpuKey(pair)] = true
		}
	}
	return keys
}

func withoutGPUKeys(text string, keys map[string]bool) string {
	left := slices.DeleteFunc(strings.Split(text, ":"), func(pair string) bool { return keys[gpuKey(pair)] })
	return strings.Join(left, ":")
}

func (j *Job) addCondition(text string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	j.conditions++
	switch j.conditions {
	case 1:
		j.Dependency = api.Text(text)
		return nil
	case 2:
		j.Dependency = "(" + j.Dependency + ")"
	}
	return appendText(&j.Dependency, " && ", "("+text+")")
}

// appendText has a limit, so that a script of many thousand repeats is refused soon.
func appendText(to *api.Text, separator, text string) error {
	const limit = api.MaxCommandBytes
	switch {
	case *to == "":
		*to = api.Text(text)
	case len(*to)+len(text) > limit:
		return fmt.Errorf("The values of a repeated option are over the limit of %d KB", limit>>10)
	default:
		*to += api.Text(separator + text)
	}
	return nil
}
