package api

import "time"

// Sibling is an element that has run, and of which all is true that is of the
// last Job in a listing, but for these. It takes a fifth of the room of a Job.
type Sibling struct {
	Index     Index         `json:"index"`
	Host      string        `json:"host"`
	StartedAt time.Time     `json:"started_at"`
	PID       int32         `json:"pid,omitempty"`
	CPU       time.Duration `json:"cpu,omitempty"`
	MaxMemory uint64        `json:"max_memory,omitempty"`
	EndedAt   time.Time     `json:"ended_at,omitzero"`
}

// Of returns the element in full. It shares the job's slices and maps.
func (s Sibling) Of(j Job) Job {
	j.Indices = []Index{s.Index}
	j.End.At = s.EndedAt
	j.Run.Host = s.Host
	j.Run.StartedAt = s.StartedAt
	j.Run.PID = s.PID
	j.Run.CPU = s.CPU
	j.Run.MaxMemory = s.MaxMemory
	return j
}
