package model

import (
	"cmp"
	"strings"
)

// JobGroupPath names a job group, as in "/regress/nightly". It is clean, and begins with a slash.
type JobGroupPath string

// RootGroup holds all others.
const RootGroup JobGroupPath = "/"

// JobGroup returns the job's, which is empty if it is in none.
func (j *Job) JobGroup() JobGroupPath { return JobGroupPath(j.More().JobGroup) }

// Parent returns the group that directly holds it. That of the root is empty.
func (p JobGroupPath) Parent() JobGroupPath {
	if p == RootGroup || p == "" {
		return ""
	}
	return p[:max(1, strings.LastIndexByte(string(p), '/'))]
}

// Toward returns the group directly below it that holds one further down, or is that.
func (p JobGroupPath) Toward(below JobGroupPath) JobGroupPath {
	if end := strings.IndexByte(string(below[len(p)+1:]), '/'); end >= 0 {
		return below[:len(p)+1+end]
	}
	return below
}

// Holds reports whether another is the same group, or one below it.
func (p JobGroupPath) Holds(other JobGroupPath) bool {
	rest, found := strings.CutPrefix(string(other), string(p))
	return found && (rest == "" || rest[0] == '/' || p == RootGroup)
}

// Compare orders paths so that those below a group come right after it.
func (p JobGroupPath) Compare(other JobGroupPath) int {
	switch i := CommonPrefix(p, other); {
	case i == len(p) || i == len(other):
		return cmp.Compare(len(p), len(other))
	case p[i] == '/':
		return -1
	case other[i] == '/':
		return +1
	default:
		return cmp.Compare(p[i], other[i])
	}
}

// JobGroup is one that has been made with bgadd. Any other exists only while it has jobs.
type JobGroup struct {
	Path  JobGroupPath
	Owner UserName
	// Limit, if it IsLimited, bounds the elements in and below it that have started.
	Limit     int32
	IsLimited bool
	// IsDeleted says that it goes with its last job.
	IsDeleted bool
}
