package submit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
)

// take puts a value into the job, and names the option in any error.
func (r *row) take(value string) error {
	switch err := r.set(value); {
	case err == nil:
		return nil
	case strings.HasPrefix(err.Error(), value+": "):
		return fmt.Errorf("-%s %w", r.name, err)
	default:
		return fmt.Errorf("-%s: %w", r.name, err)
	}
}

// fieldsByCode has the refusals that name no field, and can be of only one.
var fieldsByCode = map[api.Code]api.Field{
	api.NoSuchQueue: "queues", api.QueueClosed: "queues", api.NoSuchGroup: "group", api.BadPriority: "priority",
	api.NoSuchApplication: "application", api.BadDependency: "dependency", api.NoSuchReservation: "reservation",
	api.NoSuchServiceClass: "service_class", api.NoSuchResource: "resources", api.BadRequirement: "resources",
}

// Blame adds to the master's refusal of the job which option that is about, and on which lines of the script.
func (j *Job) Blame(err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok {
		return err
	}
	name, lines := j.sourceOf(cmp.Or(refusal.Field, fieldsByCode[refusal.Code]))
	switch {
	case len(lines) > 0:
		return fmt.Errorf("Line %s of the script: -%s: %w", strings.Join(lines, " or "), name, err)
	case name != "" && refusal.Field != "":
		return fmt.Errorf("-%s: %w", name, err)
	}
	return err // one such as "q: No such queue" names its cause, in LSF's words
}

// sourceOf returns the option that has set a field, or "", and a few lines. It gives none if not all of the field is
// from the script.
func (j *Job) sourceOf(field api.Field) (name string, lines []string) {
	const mostLines = 8
	if field == "array" {
		field = "name"
	}
	var numbers []int
	for _, s := range j.given {
		if field != "" && rowOf(s.name).field == field {
			name = s.name
			numbers = append(numbers, j.lines[s])
		}
	}
	if slices.Contains(numbers, 0) || len(numbers) > mostLines {
		return name, nil
	}
	for _, number := range slices.Compact(numbers) {
		lines = append(lines, fmt.Sprint(number))
	}
	return name, lines
}

// Blame is as a Job's.
func (c *Change) Blame(err error) error { return c.job.Blame(err) }
