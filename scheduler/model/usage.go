package model

import "time"

// Usage is what a run has consumed so far. Its memory leaves out the page cache.
type Usage struct {
	CPU time.Duration `json:"CPU"`
	// Memory and Swap are what it has at present, and so are zero once it has ended.
	Memory    Bytes `json:"Memory"`
	Swap      Bytes `json:"Swap"`
	MaxMemory Bytes `json:"MaxMemory"`
	MaxSwap   Bytes `json:"MaxSwap"`
	// AverageMemory is over the time that it has run.
	AverageMemory Bytes `json:"AverageMemory"`
	// Threads is also of the present.
	Threads int32 `json:"Threads,omitempty"`
}

// Add returns the usage of two hosts' parts of one run.
func (u Usage) Add(other Usage) Usage {
	return Usage{
		CPU:           u.CPU + other.CPU,
		Memory:        u.Memory + other.Memory,
		Swap:          u.Swap + other.Swap,
		MaxMemory:     u.MaxMemory + other.MaxMemory,
		MaxSwap:       u.MaxSwap + other.MaxSwap,
		AverageMemory: u.AverageMemory + other.AverageMemory,
		Threads:       u.Threads + other.Threads,
	}
}

// Update returns a later report of the same host's, in which no total or peak has fallen.
func (u Usage) Update(later Usage) Usage {
	later.CPU = max(u.CPU, later.CPU)
	later.MaxMemory = max(u.MaxMemory, later.MaxMemory)
	later.MaxSwap = max(u.MaxSwap, later.MaxSwap)
	return later
}

// Final returns the usage of a run that has ended.
func (u Usage) Final() Usage {
	u.Memory, u.Swap, u.Threads = 0, 0, 0
	return u
}
