// Package pending owns the waiting jobs' order of service. It says whose turn it is, at a cost that follows what has
// changed and not how many wait.
//
// Jobs that ask the same of hosts and have one run limit form an equivalence class: if one cannot start, none could.
// The jobs of a class that are charged to one share account form a shard, in order of priority and age. An account
// keeps its shards in a priority queue, and tells its share tree which classes it has. So the next job is found by
// descending the tree among the classes that are open, and one failed try blocks a whole class.
//
// A waiting job is in one of these states:
//
//	                   ┌─────────┐  held, or waiting for a dependency, its begin time,
//	submitted ────────►│ OUTSIDE │  its application or its array's limit: in no shard
//	                   └──┬───▲──┘
//	                  Add │   │ Remove
//	                   ┌──▼───┴──┐  NextJob, and the try succeeds
//	  ┌───────────────►│  OPEN   ├────────────────────────────────────► assigned
//	  │                └────┬────┘
//	  │                     │ Block, with the verdict of the try
//	  │        ┌────────────┼─────────────────┬──────────────────┐
//	  │  ┌─────▼─────┐ ┌────▼──────────┐ ┌────▼──────────┐ ┌─────▼──────┐
//	  │  │    NO     │ │ ON A RESOURCE │ │ ON ITS USER'S │ │  DEFERRED  │
//	  │  │ CAPACITY  │ │   WAIT LIST   │ │   WAIT LIST   │ │            │
//	  │  └─────┬─────┘ └────┬──────────┘ └────┬──────────┘ └─────┬──────┘
//	  │   a host has    the licence or    the user's own     the next pass:
//	  │   more room     limit has room    limit has room     anything has grown
//	  └────────┴────────────┴─────────────────┴──────────────────┘
//
// Deferred jobs found room that is reserved for others. The first two blocked states are of whole classes, the third
// of shards, and the fourth of either.
//
// Before a job starts, GivesWay asks whether a blocked one is ahead of it. That then collects what it needs.
//
// Once no job can start, hosts that have asked are given the next in line to start by themselves: see Stage.
//
// The invariant is that no job is blocked while it could start. A class may be open in vain, at the cost of one try.
// Nothing here is durable: Configure empties the Index, and the jobs are enrolled again.
package pending
