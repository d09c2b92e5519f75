package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
)

// action is a button's. It bears on the elements in some states, which have an adjective.
type action struct {
	name, done, adjective string
	states                []api.State
	// isConfirmed has it ask even about one job. Warning ends the question.
	isConfirmed bool
	warning     string
}

var actions = []action{
	{
		name: "stop", done: "stopped", adjective: "pending or running",
		states: []api.State{api.Pending, api.Running, api.Paused},
	},
	{name: "resume", done: "resumed", adjective: "stopped", states: []api.State{api.Held, api.Suspended}},
	{
		name: "requeue", done: "requeued", adjective: "started", isConfirmed: true,
		states: []api.State{api.Running, api.Suspended, api.Paused}, warning: " The work so far is lost.",
	},
	{name: "kill", done: "killed", adjective: "unfinished", isConfirmed: true, states: unfinished},
	{name: "rerun", done: "rerun", adjective: "failed", isConfirmed: true, states: []api.State{api.Exited}},
}

// choice is what an action would do. The script asks the Question, if there is one, and then sends Ref to the API.
type choice struct{ Ref, Question, Outcome string }

// choiceFragment names the very elements that a row stands for, as they are when its button is pressed.
func choiceFragment(v *visit) (any, error) {
	i := slices.IndexFunc(actions, func(a action) bool { return a.name == v.Get("action") })
	if i < 0 {
		return nil, api.Errorf(api.BadRequest, "%.40q is not an action", v.Get("action"))
	}
	ref, err := v.jobRef()
	if err != nil {
		return nil, err
	}
	q := v.jobFilter().search
	q.Jobs = []api.JobRef{v.narrowed(ref)}
	q.WithElements = true
	var found listing.Rows
	if err := v.ask(v.search(&found, q)); err != nil {
		return nil, err
	}
	rows := rowsOf(found, v.Within)
	if len(rows) == 0 || rows[0].standing(actions[i].states) == 0 {
		return nil, api.Errorf(api.NoSuchJob, "Job %v has moved on, and nothing was %s", ref, actions[i].done)
	}
	return actions[i].choose(ref, &rows[0]), nil
}

func (a action) choose(ref api.JobRef, row *jobRow) choice {
	count, all := row.standing(a.states), countIn(row.Counts, a.states)
	c := choice{Ref: ref.String(), Outcome: fmt.Sprintf("Job %v is being %s.", ref, a.done)}
	what := "job " + c.Ref
	if hosts := len(row.Job.Run.Parts); hosts > 1 {
		what += fmt.Sprintf(", on all its %s hosts", exact(float64(hosts)))
	} else if row.Job.Array != "" && len(ref.Elements) == 0 {
		// The array itself is meant only if none of its elements could have come to be among them meanwhile.
		if count < countIn(row.Counts, unfinished) || a.name == "rerun" {
			c.Ref = api.JobRef{ID: ref.ID, Elements: row.Elements.In(a.states...)}.String()
		}
		what = a.describe(ref.ID, count, all, c.Ref)
		c.Outcome = fmt.Sprintf("Job %v: %s being %s.", ref, plural(count, "element is", "elements are"), a.done)
	}
	if a.isConfirmed || count > 1 {
		c.Question = fmt.Sprintf("%s%s %s?%s", strings.ToUpper(a.name[:1]), a.name[1:], what, a.warning)
	}
	if killed := countKilled(row.Elements); killed > 0 && a.name == "rerun" && row.IsArray() {
		c.Question += fmt.Sprintf(" That takes in %s killed by a user or an administrator.",
			plural(killed, "that was", "that were"))
	}
	return c
}

var killedByHand = []api.EndReason{api.KilledByOwner, api.KilledByAdmin, api.ForcedByOwner, api.ForcedByAdmin}

func countKilled(elements *listing.Elements) (killed int) {
	for _, cause := range elements.Causes {
		if slices.Contains(killedByHand, cause.End.Reason) {
			killed += cause.Count
		}
	}
	return killed
}

func (a action) describe(id api.JobID, count, all int, ref string) string {
	const longestRef = 60
	switch {
	case count < all && len(ref) <= longestRef:
		return fmt.Sprintf("%s of the %s %s elements of job %d (%s)", whole(count), whole(all), a.adjective, id, ref)
	case count < all:
		return fmt.Sprintf("%s of the %s %s elements of job %d", whole(count), whole(all), a.adjective, id)
	case count == 1:
		return fmt.Sprintf("the one %s element of job %d", a.adjective, id)
	}
	return fmt.Sprintf("all %s %s elements of job %d", whole(count), a.adjective, id)
}
