package api

import "time"

// Size is an amount such as "4GB" or "500M". A bare number is in the cluster's
// unit for limits, which lsf.conf sets, or for Data and File in KB.
type Size string

// LimitRequest is Limits as they are asked for. What is unset comes from the queue.
type LimitRequest struct {
	Run       time.Duration `json:"run,omitempty"`
	CPU       time.Duration `json:"cpu,omitempty"`
	Processes int32         `json:"processes,omitempty"`

	Memory Size `json:"memory,omitempty"`
	Core   Size `json:"core,omitempty"`
	Stack  Size `json:"stack,omitempty"`
	Data   Size `json:"data,omitempty"`
	File   Size `json:"file,omitempty"`
}

// Limits bound what a job may use. Zero is no limit, and sizes are in bytes.
type Limits struct {
	Run time.Duration `json:"run,omitempty"`
	// CPU, Processes and Memory are of the whole job, and the rest of each process.
	CPU       time.Duration `json:"cpu,omitempty"`
	Processes int32         `json:"processes,omitempty"`

	Memory uint64 `json:"memory,omitempty"`
	Core   uint64 `json:"core,omitempty"`
	Stack  uint64 `json:"stack,omitempty"`
	Data   uint64 `json:"data,omitempty"`
	File   uint64 `json:"file,omitempty"`
}
