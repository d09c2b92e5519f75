// Package convert checks and converts the values that more than one subject of the service takes or gives.
package convert

import (
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Each converts each item of a list. The result is never nil, so JSON has a list for it.
func Each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Names converts a list from one type of name to another.
func Names[To, From ~string](names []From) []To {
	return Each(names, func(name From) To { return To(name) })
}

// CheckText refuses a text that is too long, or that could not be passed to a program.
func CheckText(what string, text api.Text, limit int) *api.Error {
	if len(text) > limit {
		return api.Errorf(api.LimitExceeded, "The %s has %d bytes, which is over the limit of %d", what, len(text),
			limit)
	}
	if strings.ContainsRune(string(text), 0) {
		return api.Errorf(api.BadRequest, "The %s holds a NUL byte", what)
	}
	return nil
}

// Limits describes a job's or a queue's limits.
func Limits(l model.Limits) api.Limits {
	return api.Limits{
		Run: l.Run, CPU: l.CPU, Memory: uint64(l.Memory), Processes: l.Processes,
		Core: uint64(l.Core), Stack: uint64(l.Stack), Data: uint64(l.Data), File: uint64(l.File),
	}
}

// Amounts describes amounts of resources, each in its own unit.
func Amounts(amounts map[model.ResourceName]model.Amount) map[string]float64 {
	described := make(map[string]float64, len(amounts))
	for name, amount := range amounts {
		described[string(name)] = amount.Units()
	}
	return described
}

// Interactions are the API's names for the core's, by model.Interaction.
var Interactions = []api.Interaction{
	model.Unattached: "", model.ByPipes: api.ByPipes, model.ByTerminal: api.ByTerminal,
}

// Time refuses a time that the cluster's clock cannot hold. The zero time stays zero.
func Time(t time.Time) (model.Time, *api.Error) {
	if t.IsZero() {
		return 0, nil
	} else if t.Year() <= 1970 || t.Year() > 2200 {
		return 0, api.Errorf(api.BadRequest, "A time must be in the years 1971 to 2200")
	}
	return model.TimeOf(t), nil
}
