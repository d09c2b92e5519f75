package submit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Defaults are what a job has unless its options say otherwise.
type Defaults struct {
	Environ []string
	// User and Project return the submitter's name and the cluster's default project. Few jobs need either.
	User, Project func() (string, error)
}

// Fill gives a job its defaults. It comes before the esubs, which must see them.
func (d Defaults) Fill(j *Job) (err error) {
	for _, row := range allRows() {
		s := setting{row.name, valueIn(d.Environ, row.variable)}
		overrides := func(given setting) bool { return given.isFor(s) && given.value != "" }
		if row.variable == "" || s.value == "" || slices.ContainsFunc(j.given, overrides) {
			continue
		}
		switch s.name {
		case "q":
			j.defaultQueues = strings.Fields(s.value)
		case "g":
			project := cmp.Or(string(j.Project), valueIn(d.Environ, rowOf("P").variable))
			s.value, err = d.expandJobGroup(s.value, project)
		}
		if err == nil {
			err = j.reset([]setting{s}, s)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", row.variable, err)
		}
	}
	return nil
}

// expandJobGroup puts the user's name for %u, and the project for %p.
func (d Defaults) expandJobGroup(pattern, project string) (string, error) {
	if !strings.HasPrefix(pattern, "/") {
		return "", fmt.Errorf("%q: Bad job group name: it must begin with a slash", pattern)
	}
	var user string
	var userErr, projectErr error
	if strings.Contains(pattern, "%u") {
		user, userErr = d.User()
	}
	if strings.Contains(pattern, "%p") && project == "" {
		project, projectErr = d.Project()
	}
	return strings.NewReplacer("%u", user, "%p", project).Replace(pattern), cmp.Or(userErr, projectErr)
}

// HasDefaultQueue reports whether neither the user nor an esub has named the queue.
func (j *Job) HasDefaultQueue() bool {
	return len(j.Queues) == 0 || slices.Equal(j.Queues, j.defaultQueues)
}
