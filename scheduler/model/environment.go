package model

import (
	"encoding/binary"
	"maps"
	"slices"
)

// EnvPatch is how a job's variables differ from those of its Env. After each "cd", an environment is new and yet
// nearly the same.
//
// It is a list of edits by rising offset. Each is three varints and some text: how many bytes of the Env to copy, how
// many to pass over, and the length of the text that takes their place.
type EnvPatch string

// EnvEdit replaces the bytes of an environment from Begin to before End.
type EnvEdit struct {
	Begin, End int
	Text       string
}

// NewEnvPatch takes edits that are in order, and do not overlap.
func NewEnvPatch(edits []EnvEdit) EnvPatch {
	patch := make([]byte, 0, 256)
	done := 0
	for _, edit := range edits {
		for _, number := range [...]int{edit.Begin - done, edit.End - edit.Begin, len(edit.Text)} {
			patch = binary.AppendUvarint(patch, uint64(number))
		}
		patch = append(patch, edit.Text...)
		done = edit.End
	}
	return EnvPatch(patch)
}

// Apply returns the job's variables. A patch that was made for another environment gives nonsense, but no panic.
func (p EnvPatch) Apply(env []byte) []byte {
	patch := []byte(p)
	take := func(from *[]byte, count uint64) (taken []byte) {
		taken = (*from)[:min(count, uint64(len(*from)))]
		*from = (*from)[len(taken):]
		return taken
	}
	number := func() uint64 {
		value, size := binary.Uvarint(patch)
		take(&patch, uint64(max(1, size)))
		return value
	}
	patched := make([]byte, 0, len(env)+len(patch))
	for len(patch) > 0 {
		patched = append(patched, take(&env, number())...)
		take(&env, number())
		patched = append(patched, take(&patch, number())...)
	}
	return append(patched, env...)
}

// WithoutPatches returns a dispatch in which each job's Env names all of its variables.
func (d Dispatch) WithoutPatches() Dispatch {
	isPatched := func(o Order) bool { return o.Job != nil && o.Job.EnvPatch != "" }
	if !slices.ContainsFunc(d.Orders, isPatched) {
		return d
	}
	blobs := map[Digest][]byte{}
	maps.Copy(blobs, d.Blobs)
	wholes := map[*Job]*Job{} // an array's elements have one
	d.Orders = slices.Clone(d.Orders)
	for i, o := range d.Orders {
		if !isPatched(o) {
			continue
		}
		if wholes[o.Job] == nil {
			env := NewBlob(o.Job.EnvPatch.Apply(blobs[o.Job.Env]))
			blobs[env.Digest] = env.Data
			whole := new(*o.Job)
			whole.Env = env.Digest
			whole.EnvPatch = ""
			wholes[o.Job] = whole
		}
		d.Orders[i].Job = wholes[o.Job]
	}
	d.Blobs = blobs
	return d
}
