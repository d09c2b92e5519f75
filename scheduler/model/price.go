package model

import (
	"slices"
	"strings"
)

// Price is a section of lsb.resources: what an hour costs in some queues and pools.
type Price struct {
	// Queues and Pools are empty for all.
	Queues []QueueName `json:"queues,omitempty"`
	Pools  []string    `json:"pools,omitempty"`
	// PerHour is by resource. Memory goes by the GB, and CPUTime is among them.
	PerHour map[ResourceName]float64 `json:"per_hour"`
}

// Covers reports whether it is for work in a queue and a pool, which is given by its Path.
func (p *Price) Covers(queue QueueName, pool string) bool {
	_, name, _ := strings.Cut(pool, "/")
	return (len(p.Queues) == 0 || slices.Contains(p.Queues, queue)) &&
		(len(p.Pools) == 0 || slices.Contains(p.Pools, pool) || slices.Contains(p.Pools, name))
}

// CPUTime is a resource only to a Price.
const CPUTime ResourceName = "cpu"
