package jobs

import (
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Somebody who runs "cd dir; bsub" sends a new environment with each job. It is stored as a patch to one that they
// have sent lately, which is its base.

// variables are NAME=value. They are sorted by name, and have each name once.
type variables []api.Text

func nameOf(variable api.Text) string {
	name, _, _ := strings.Cut(string(variable), "=")
	return name
}

func byName(a, b api.Text) int { return strings.Compare(nameOf(a), nameOf(b)) }

// readVariables joins lists. Of two with one name the later counts, as it would to a job's shell.
func readVariables(lists ...[]api.Text) (variables, *api.Error) {
	all := variables(slices.Concat(lists...))
	if err := checkEnvSize(all.size()); err != nil {
		return nil, err
	}
	for _, variable := range all {
		if strings.Index(string(variable), "=") < 1 || strings.ContainsRune(string(variable), 0) {
			return nil, api.Errorf(api.BadRequest, "The environment has an entry that is not NAME=value")
		}
	}
	slices.Reverse(all)
	slices.SortStableFunc(all, byName)
	return slices.CompactFunc(all, func(a, b api.Text) bool { return byName(a, b) == 0 }), nil
}

// size counts the NUL after each.
func (v variables) size() (bytes int) {
	for _, variable := range v {
		bytes += len(variable) + 1
	}
	return bytes
}

func checkEnvSize(bytes int) *api.Error {
	if bytes > api.MaxEnvBytes {
		return api.Errorf(api.LimitExceeded,
			"The environment has %d bytes, which is over the limit of %d", bytes, api.MaxEnvBytes)
	}
	return nil
}

// base is an environment that is stored whole. It never changes.
type base struct {
	blob      model.Blob
	variables variables
	// offsets has where each variable begins in the blob, and then its end.
	offsets []int
}

func newBase(v variables) *base {
	b := &base{variables: v, offsets: make([]int, 1, len(v)+1)}
	data := make([]byte, 0, v.size())
	for _, variable := range v {
		data = append(append(data, variable...), 0)
		b.offsets = append(b.offsets, len(data))
	}
	b.blob = model.NewBlob(data)
	return b
}

// changesTo returns the variables that must be set in the base to make it v. It reports false if v lacks any of the
// base's: one that a user has left out must not travel with the job.
func (b *base) changesTo(v variables) (changes variables, ok bool) {
	rest := b.variables
	for _, variable := range v {
		if len(rest) == 0 || rest[0] != variable {
			changes = append(changes, variable)
		}
		if len(rest) > 0 && byName(rest[0], variable) == 0 {
			rest = rest[1:]
		}
	}
	return changes, len(rest) == 0
}

// patch returns what sets some variables in the base.
func (b *base) patch(changes variables) (model.EnvPatch, *api.Error) {
	edits := make([]model.EnvEdit, 0, len(changes))
	size := len(b.blob.Data)
	for _, variable := range changes {
		i, isSet := slices.BinarySearchFunc(b.variables, variable, byName)
		edit := model.EnvEdit{Begin: b.offsets[i], End: b.offsets[i]}
		if isSet {
			kept := model.CommonPrefix(variable, b.variables[i])
			edit = model.EnvEdit{Begin: b.offsets[i] + kept, End: b.offsets[i+1] - 1, Text: string(variable[kept:])}
		} else {
			edit.Text = string(variable) + "\x00"
		}
		edits = append(edits, edit)
		size += len(edit.Text) - (edit.End - edit.Begin)
	}
	return model.NewEnvPatch(edits), checkEnvSize(size)
}

// environment is a base, and the variables that are set in it.
type environment struct {
	*base
	changes variables
}

// giveTo makes it a job's, with some more variables set.
func (e environment) giveTo(j *model.Job, more []api.Text) *api.Error {
	if size := variables(more).size(); size > api.MaxSetEnvBytes {
		return api.Errorf(api.LimitExceeded, `"set_env" has %d bytes, which is over the limit of %d; use "env"`, size,
			api.MaxSetEnvBytes)
	}
	changes, refusal := readVariables(e.changes, more)
	if refusal != nil {
		return refusal
	}
	j.Env = e.blob.Digest
	j.EnvPatch, refusal = e.patch(changes)
	return refusal
}

// recentBases are those of the users who have submitted lately, each user's newest first.
type recentBases struct {
	byUser *lru.Cache[model.UserName, []*base]
}

func newRecentBases() recentBases {
	const mostUsers = 512
	byUser, _ := lru.New[model.UserName, []*base](mostUsers) // the size is valid
	return recentBases{byUser}
}

// read returns a user's variables as one of their recent bases with a few changes, or else as a new base.
func (r recentBases) read(user model.UserName, list []api.Text) (environment, *api.Error) {
	const mostBases, mostKeptBytes, mostChangedBytes = 4, 128 << 10, 1 << 10
	v, refusal := readVariables(list)
	if refusal != nil {
		return environment{}, refusal
	}
	recent, _ := r.byUser.Get(user)
	var best environment
	limit := min(mostChangedBytes, v.size()/4)
	for _, b := range recent {
		if changes, ok := b.changesTo(v); ok && changes.size() <= limit {
			best = environment{b, changes}
			limit = changes.size()
		}
	}
	if best.base != nil {
		return best, nil
	}
	fresh := newBase(v)
	if len(fresh.blob.Data) <= mostKeptBytes {
		r.byUser.Add(user, append([]*base{fresh}, recent[:min(len(recent), mostBases-1)]...))
	}
	return environment{base: fresh}, nil
}
