package lsf

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// filterOptions are those with which commands select jobs to show.
func filterOptions(f *api.JobFilter) option.Table {
	return append(sharedFilterOptions(f),
		listOption("P", `"PROJECT ..."`, "jobs of these projects", splitLoosely, &f.Projects),
		listOption("g", `"JOB_GROUP ..."`, "jobs in or below these job groups", splitLoosely, &f.JobGroups),
	)
}

// userGroupOption needs widenToGroups once all options are set.
func userGroupOption(f *api.JobFilter) option.Option {
	return listOption("G", `"GROUP ..."`, "anybody's jobs that were submitted with this -G", splitList, &f.UserGroups)
}

func licenseProjectOption(f *api.JobFilter) option.Option {
	return listOption("Lp", `"PROJECT ..."`, "jobs of these licence projects", splitLoosely, &f.LicenseProjects)
}

func reservationOption(f *api.JobFilter) option.Option {
	const help = "jobs of these advance reservations, or with all of any"
	return listOption("U", `"RESERVATION ..."`, help, splitList, &f.Reservations)
}

// widenToGroups has -G without -u select among everybody's jobs.
func widenToGroups(f *api.JobFilter) {
	if f.UserGroups != nil && f.Users == nil {
		f.Users = []string{api.AllUsers}
	}
}

// targetOptions are those with which commands select jobs to act on, and so never select more than may be meant:
// -P "chip A" leaves the project chip alone, and -q "$UNSET" does not stand for all queues.
func targetOptions(f *api.JobFilter) option.Table {
	whole := func(text string) []string { return []string{text} }
	addProject := func(text string) error {
		if text == "all" {
			f.Project = api.Text(text) // a project may have this name, which in the list would stand for every one
		} else {
			f.Projects = append(f.Projects, api.Text(text))
		}
		return nil
	}
	table := append(sharedFilterOptions(f),
		option.Option{Name: "P", Value: "PROJECT", Help: "jobs of this project; repeat it for more", Set: addProject},
		listOption("g", "JOB_GROUP", "jobs in or below this job group; likewise", whole, &f.JobGroups),
	)
	for i, o := range table {
		table[i].Set = func(text string) error {
			if len(splitList(text)) == 0 {
				return fmt.Errorf("-%s: Option requires an argument (%s)", o.Name, o.Value)
			}
			return o.Set(text)
		}
	}
	return table
}

func sharedFilterOptions(f *api.JobFilter) option.Table {
	setName := func(text string) error {
		if f.Name != "" && f.Name != api.Text(text) {
			return errors.New("-J: Option can be given only once; * in a name is any text")
		}
		f.Name = api.Text(text)
		return nil
	}
	return option.Table{
		listOption("u", `"USER ..."`, "jobs of these users and groups, or of all", splitLoosely, &f.Users),
		listOption("q", `"QUEUE ..."`, "jobs in these queues", splitList, &f.Queues),
		listOption("m", `"HOST ..."`, "jobs on these hosts, ranges and host groups", splitList, &f.Hosts),
		{
			Name: "J", Value: "NAME", Help: `jobs of this name; * is any text, and "NAME[1-5]" some elements`,
			Set: setName,
		},
		listOption("app", `"PROFILE ..."`, "jobs of these applications", splitList, &f.Applications),
		listOption("sla", `"CLASS ..."`, "jobs of these service classes", splitList, &f.ServiceClasses),
	}
}

// filterNames gives what a list of a filter was given, for a message.
func filterNames[S ~string](names []S) string { return strings.Join(withoutWholes(names), " ") }

// noTargets is the error of a command that has found no job to act on.
func noTargets(f api.JobFilter, message string) error {
	isList := func(name api.Text) bool { return len(splitList(string(name))) > 1 }
	if f.Project != "" || slices.ContainsFunc(f.Projects, isList) || slices.ContainsFunc(f.JobGroups, isList) {
		message += ". Here -P and -g each take one name; repeat the option for more"
	}
	return errors.New(message)
}

// parseJobRefs reads ids, which commas may separate too, and reports whether 0
// for "all that match" was among them.
func parseJobRefs(operands []string) (refs []api.JobRef, all bool, err error) {
	for _, word := range splitOperands(operands) {
		var ref api.JobRef
		if err := ref.UnmarshalText([]byte(word)); err != nil {
			return nil, false, err
		}
		switch {
		case ref.ID != 0:
			refs = append(refs, ref)
		case len(ref.Elements) == 0:
			all = true
		default:
			return nil, false, api.Errorf(api.BadRequest, "%s: Illegal job ID.", word)
		}
	}
	return refs, all, nil
}

// chooseJobs completes the filter of a command that acts on jobs, and reports whether only the
// latest that matches is meant, and whether 0 was given.
func chooseJobs(f *api.JobFilter, operands []string) (latest, all bool, err error) {
	refs, all, err := parseJobRefs(operands)
	switch {
	case err != nil:
	case all && len(refs) > 0:
		err = errors.New("Job ID 0 stands for all jobs, and cannot be given with others")
	case len(refs) > 0:
		*f = api.JobFilter{Jobs: refs} // as in LSF, ids override the other options
	case !all && reflect.ValueOf(*f).IsZero():
		err = errors.New("Job ID or one of '-m', '-u', '-q', '-P', '-g', '-app' and '-J' must be specified")
	default:
		latest = !all && f.Name == ""
	}
	return latest, all, err
}

// splitList cuts text at blanks and commas, but not within the brackets of a range or within double quotes.
func splitList(text string) (names []string) {
	var closer rune
	separates := func(r rune) bool {
		switch {
		case closer == r:
			closer = 0
		case closer != 0:
		case r == '[':
			closer = ']'
		case r == '"':
			closer = '"'
		default:
			return r == ',' || unicode.IsSpace(r)
		}
		return false
	}
	for word := range strings.FieldsFuncSeq(text, separates) {
		if name := strings.Trim(word, `"`); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// splitLoosely is for names that may hold blanks themselves: the whole text counts too, before its parts.
func splitLoosely(text string) []string {
	if text == "" {
		return nil
	}
	return slices.Compact(append([]string{text}, splitList(text)...))
}

// withoutWholes takes out again the texts that splitLoosely has kept beside their parts.
func withoutWholes[S ~string](names []S) (parts []string) {
	for _, name := range names {
		own := splitList(string(name))
		missing := func(part string) bool { return !slices.Contains(names, S(part)) }
		if len(own) == 1 && own[0] == string(name) || slices.ContainsFunc(own, missing) {
			parts = append(parts, string(name))
		}
	}
	return parts
}

// listOption returns an option that takes a list, and may be repeated.
func listOption[S ~string](name, value, help string, split func(string) []string, into *[]S) option.Option {
	return option.Option{Name: name, Value: value, Help: help, Set: func(text string) error {
		for _, word := range split(text) {
			*into = append(*into, S(word))
		}
		return nil
	}}
}

// splitOperands lets one argument hold several names, as "$HOSTS" does.
func splitOperands(operands []string) (names []string) {
	for _, operand := range operands {
		names = append(names, splitList(operand)...)
	}
	return names
}
