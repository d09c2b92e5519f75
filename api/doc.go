// Package api holds the JSON types of Scoria's HTTP API, and a client for it.
//
// The commands use this API and no other. They reach it through the Unix socket
// of their own host's daemon, which learns from the kernel who is calling.
//
//	client := api.Local()
//	receipt, err := client.Submit(ctx, api.Submission{
//		Dir:  "/data",
//		Jobs: []api.JobRequest{{Command: "make check"}},
//	})
//
// Durations are nanoseconds, and times RFC 3339.
package api

// Version is the version of Scoria.
const Version = "0.2.0"

// UserHeader names the caller in a request that an agent relays, escaped as in
// a URL's query. The master heeds it from agents only.
const UserHeader = "Scoria-User"

// GroupHeader likewise names the caller's Unix group, if that is not the user's usual one.
const GroupHeader = "Scoria-Group"
