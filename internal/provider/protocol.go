// Package provider is the protocol between a master and what launches its
// pools' hosts. docs/providers.md describes it for those who write one.
package provider

import (
	"context"
	"time"
)

// Version is that of the protocol. Fields may be added without changing it.
const Version = 1

// Provider launches and terminates machines. An error says that nothing is known
// of the outcome, and the request will be made again.
type Provider interface {
	Do(context.Context, Request) (Reply, error)
}

// Action is what a Request asks for.
type Action string

// The actions. Each is safe to repeat.
const (
	// Launch starts a machine for each of Hosts that has none.
	Launch Action = "launch"
	// List tells of every machine of the Cluster that has not been terminated.
	List Action = "list"
	// Terminate ends the machines of Hosts. One that does not exist counts as ended.
	Terminate Action = "terminate"
)

// Request is one call.
type Request struct {
	Version int    `json:"version"`
	Action  Action `json:"action"`
	// Cluster tells this cluster's machines from all others.
	Cluster string `json:"cluster"`
	// Settings are the provider's own keys in lsb.pools.
	Settings map[string]string `json:"settings"`
	Hosts    []Host            `json:"hosts,omitempty"`
	// Batch is set for Launch.
	Batch *Batch `json:"batch,omitempty"`
}

// Batch is what the hosts of one launch have in common. A repeat has the same ID and the same hosts.
type Batch struct {
	// ID is that of its first host.
	ID    string `json:"id"`
	Queue string `json:"queue"`
	Pool  string `json:"pool"`
	Type  string `json:"type"`
	// Zone is empty for a pool without ZONES.
	Zone string `json:"zone,omitempty"`
	Spot bool   `json:"spot"`
	// Master is for "scoria agent --master": an address, or several with commas between.
	Master string `json:"master"`
}

// Host is one machine, in a request or a reply.
type Host struct {
	// ID is the master's for one launch, and is never used again. It has digits and lower-case letters.
	ID string `json:"id"`
	// Name is for "scoria agent --name", and Token for its --token-file. Only Launch has them.
	Name  string `json:"name,omitempty"`
	Token string `json:"token,omitempty"`

	// Instance is the provider's own name for the machine.
	Instance string `json:"instance,omitempty"`
	// Error, in the reply to Launch, says for certain that it has no machine, and to Terminate, that it may still.
	Error string `json:"error,omitempty"`
	// NoCapacity says that the Error is a lack of that type in that zone and market.
	NoCapacity bool `json:"no_capacity,omitempty"`
	// Throttled says that the Error is a limit on the rate of launches, which another type, zone or market shares.
	Throttled bool `json:"throttled,omitempty"`
	// ReclaimAt, in the reply to List, is notice that the machine will be taken away.
	ReclaimAt time.Time `json:"reclaim_at,omitzero"`
}

// Reply has an entry for each host of a Launch or a Terminate, or for each machine that List has found.
type Reply struct {
	Hosts []Host `json:"hosts"`
}
