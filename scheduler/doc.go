// Package scheduler decides which job runs where.
//
// A Cluster reads no clock, starts no goroutine, does no I/O and depends on no map order, so equal inputs give equal
// outputs. One goroutine owns it, and drives it in rounds:
//
//	c.Advance(now)
//	c.Submit(...); c.Control(...); c.Report(...) // any number of requests
//	c.Schedule(budget)
//	round, orders := c.Take()
//
// The caller must make the round durable before it sends the orders, or tells anyone what a request returned.
// Otherwise a crash could leave a job running, or acknowledged, that the next master has never heard of.
//
// Requests only decide. Each change of durable state is an event, applied by the code that Replay uses, so a log or a
// checkpoint rebuilds the state exactly. Which hosts are connected is not durable: they Join again. A request that is
// refused returns an *api.Error, and has changed nothing.
//
// # Parts
//
// The state is in parts, which apply their own events and write their own shares of a checkpoint. None knows the
// Cluster, and each imports only those below it in this list:
//
//	query      listings, pending reasons and counts
//	admit      whether a job is accepted, and with what
//	autoscale  pools and instances
//	runs       a run's life: orders, reports, controls and ends
//	resources  counted resources, labels and advance reservations
//	jobs       live jobs and runs
//	deps       whose dependency is met
//	pending    whose turn it is
//	hosts      names, sessions, silence and backoff
//	queues     queues, share trees and usage
//	auth       credentials and tokens
//	place      whether and where a job fits
//
// The Cluster routes events to them (apply.go), accepts jobs (submit.go), and joins whose turn it is with where that
// job fits (dispatch.go).
package scheduler
