package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/internal/master/service/throttle"
)

const apiPrefix = "/api/v1"

func apiRoutes(s Services) []route {
	var all []route
	add := func(pattern string, who audience, summary string, e endpoint, parameters ...[]parameter) {
		method, path, _ := strings.Cut(pattern, " ")
		all = append(all, route{
			pattern: method + " " + apiPrefix + path, audience: who, endpoint: e, summary: summary,
			parameters: slices.Concat(parameters...),
		})
	}
	add("GET /cluster", anyone, "Its name and version. It answers only when the master is ready.", describeCluster(s))
	add("GET /overview", anyone, "Slots, hosts, and why jobs wait, in a few numbers", plain(s.Cluster.Overview))
	add("GET /queues", anyone, "Queues, in their order of service", readQueues(s), byName, []parameter{
		{"accounts", flag, "With the accounts of their share trees"},
		{"users", texts, `Only those that take the jobs of one of these users or groups, or with "all" everybody's`},
		{"hosts", texts, `Only those that may use one of these hosts, ranges or host groups, or with "all" every host`},
	})
	add("GET /hosts", anyone, "Hosts, by names, ranges or host groups", readHosts(s), byName, []parameter{
		{"requirement", text, "Only those that this selects now, in the language of bsub -R"},
		{"ranked", flag, "The least busy first, by the requirement's order, or else by r15s and pg"},
	})
	add("GET /applications", anyone, "Application profiles, and the slots of their jobs",
		named(s.Cluster.Applications), byName)
	add("GET /users", anyone, "The slots of users and groups", namedBy(s.Cluster.Users), byName)
	add("GET /groups", anyone, "Groups of users", named(s.Cluster.Groups), byName)
	add("GET /hostgroups", anyone, "Groups of hosts", named(s.Cluster.HostGroups), byName)
	add("GET /declarations", anyone, "The resources and load indices that a requirement may name",
		named(s.Cluster.Declarations), byName)
	add("GET /pools", anyone, "Pools: capacity, cost and last error", plain(s.Cluster.Pools))
	add("GET /resources", anyone, "Licences and other shared resources, with their holders and waiters",
		namedBy(s.Cluster.Resources), byName)
	add("GET /resources/values", anyone, "The values of all shared resources, counted or not",
		plain(s.Cluster.SharedValues))
	add("GET /labels", anyone, "Labels and their hosts", plain(s.Cluster.Labels))
	add("GET /reservations", anyone, "Advance reservations", named(s.Cluster.Reservations), byName)
	add("GET /limits", anyone, "Limits and their use", readLimits(s), byName, limitFilter)
	add("GET /serviceclasses", anyone, "Service classes and their guarantees", named(s.Cluster.ServiceClasses), byName)
	add("GET /guarantees", anyone, "Guaranteed resource pools and their use", named(s.Cluster.GuaranteePools), byName)
	add("GET /series", anyone, "Figures over time. The period defaults to an hour.", readSeries(s), period, []parameter{
		{"name", texts, "A name of /metrics, without scoria_"}, {
			"spans", number, "About how many values each line is to have",
		},
		{"tree", text, "The queue that defines a share tree, for share_has, share_due and share_wanted"},
		{"resource", text, "That of the shares; slots by default"}, {"account", texts, "A path in the tree"},
	})
	add("GET /usage", anyone, "Jobs, hours, waits and cost. The period defaults to a week.",
		readUsage(s), period, usageFilter(), []parameter{
			{"by", texts, "One or two of the filters' names, in place of lists by user, group, project and queue"},
		})

	add("GET /jobs", anyone, "A whole listing, one entry a line. It is whole only if the last has end.",
		listJobs(s.Listing.Jobs).as(throttle.Listing),
		jobFilter, period, []parameter{
			{
				"job", texts, "Ids, or ID[INDICES], with blanks between",
			}, {"explain", flag, "With the reasons for waiting"},
			{"events", flag, "With each element's events"}, {"arrays", flag, "A summary of each array"},
			{"charges", flag, "With the ledger's records of each element's runs, and their totals"},
			{"run_times", flag, "With how long unfinished jobs are expected to run"},
			{"forecast", flag, "With that, and when pending jobs start and arrays end"},
			{"superseded", flag, "With the earlier ends of elements that have been rerun"},
			{"siblings", flag, "Elements that have run, and are like the job before, in short"},
		})
	add("GET /jobs/accounting", anyone,
		"The sums of finished jobs, one entry a line. It is whole only if the last has summary.",
		accountForJobs(s).as(throttle.Listing), jobFilter, accountingParameters)
	add("GET /jobs/page", anyone, "A page of jobs, live and finished, the newest first, each array as one", pageJobs(s),
		jobFilter, []parameter{
			{"before", number, "The next of the page before"}, {
				"limit", number, "At most so many, up to 1000; 50 by default",
			},
		})
	add("GET /events", anyone, "Each change of a job's state as it happens, one a line", followEvents(s), []parameter{
		{"after", text, "The cursor of the last line that was read. Without it, the stream begins now."},
	})
	add("GET /jobs/{id}/await", users, "Waits for a job that is no array",
		awaitJob(s), []parameter{{"until", text, "dispatched or finished"}})
	add("POST /jobs/await", users, "Waits until a dependency holds, or never can",
		post(s.Jobs.AwaitCondition).as(throttle.Waiting))
	add("GET /jobs/channel", users, "Is upgraded to a stream to one's own job",
		endpoint{serve: openChannel(s), kind: throttle.Channel}, []parameter{
			{"run", text, "JOB.INDEX.ATTEMPT"}, {"to", text, "tasks, command or output"},
			{"host", text, "That of the tasks"}, {"accept", flag, "Set by the job's side"},
		})
	add("POST /jobs", users, "Submits. A repeated request_id gets the first answer for 15 minutes.",
		submit(s.Jobs.Submit))
	add("POST /jobs/test", users,
		"Checks a submission, and says when and where its jobs would start. It submits nothing.",
		submit(s.Jobs.TestSubmission).as(throttle.Query))
	add("POST /jobs/control", users, "Kills, removes, stops, resumes, requeues or signals",
		post(s.Jobs.Control).as(throttle.Control))
	add("POST /jobs/change", users, "What bmod and bswitch do", post(s.Jobs.Change))
	add("POST /jobs/move", users, "What btop and bbot do", post(s.Jobs.Move))
	add("POST /jobs/rerun", users, "Runs finished jobs and elements again", post(s.Jobs.Rerun))
	add("POST /jobs/start", admins, "What brun does", post(s.Jobs.Start))
	add("POST /jobs/message", users, "What bpost does", post(s.Jobs.Post))
	add("GET /jobs/message", anyone, "A message that was posted to a job, or none", readMessage(s),
		[]parameter{{"job", text, "An id, perhaps with one index"}, {"slot", number, "From 0, which is the default"}})
	add("GET /jobgroups", anyone, "Job groups at and below some paths, with their limits and counts",
		streamed(s.Listing.JobGroups).as(throttle.Listing), byName)
	add("POST /jobgroups/change", users, "Creates, limits or deletes a job group", post(s.Jobs.ChangeGroup))

	loadConfig := func(apply bool) endpoint {
		return answer(func(r *http.Request, _ service.Caller) (api.ConfigReport, error) {
			return s.Master.LoadConfig(r.Context(), apply)
		})
	}
	add("POST /queues/switch", queueAdmins, "Opens, closes, activates and inactivates queues",
		post(s.Cluster.SwitchQueues))
	add("POST /hosts/reclaim", users, "Gives notice of a pool's host: an administrator of any, and root of its own",
		post(s.Cluster.Reclaim))
	add("POST /hosts/switch", admins, "Opens, closes and forgets hosts", post(s.Cluster.SwitchHosts))
	add("POST /resources/change", admins, "Creates, changes or deletes a resource", post(s.Cluster.ChangeResource))
	add("POST /labels/change", admins, "Creates, sets, unsets or deletes a label", post(s.Cluster.ChangeLabel))
	add("POST /reservations", admins, "Makes a reservation", post(s.Cluster.Reserve))
	add("POST /reservations/delete", admins, "Deletes one", post(s.Cluster.Unreserve))
	add("POST /config/check", admins, "Checks the master's configuration", loadConfig(false))
	add("POST /config/reload", admins, "Checks it and puts it in force", loadConfig(true))
	add("GET /backup", localAdmins, "A backup, as a gzipped tar", backUp(s))
	add("POST /history/import", admins, "Takes in lines of an lsb.acct", post(s.Transfer.Import))
	add("GET /history/export", admins, "What ended in a period, as an lsb.acct. The period defaults to all of history.",
		exportHistory(s), period)

	add("GET /members", anyone, "The masters: which leads, and how far the others are behind", plain(s.Master.Members))
	add("POST /members/remove", localAdmins, "Removes one", post(s.Master.RemoveMember))
	add("POST /members/invite", joiners, "Trades a master's token for the cluster's key", plain(s.Master.Invite))

	add("GET /tokens", localAdmins, "The tokens of hosts that are in force", plain(s.Auth.Tokens))
	add("POST /tokens/agent", localAdmins, "Makes one", post(s.Auth.AgentToken))
	add("POST /tokens/master", localAdmins, "Makes one with which masters join", plain(s.Auth.MasterToken))
	add("POST /tokens/revoke", localAdmins, "Revokes a host's", post(s.Auth.RevokeTokens))
	add("POST /tokens/enrol", ranges, "Trades a range's token for a host's own", post(s.Auth.Enrol))
	add("GET /tokens/users", users, "One's own tokens, or for an administrator everybody's",
		answer(func(r *http.Request, caller service.Caller) ([]api.UserToken, error) {
			return s.Auth.UserTokens(r.Context(), caller)
		}))
	add("POST /tokens/users", users, "Makes a user's token, but not for a caller who is known by one",
		post(s.Auth.UserToken))
	add("POST /tokens/users/revoke", users, "Revokes some", post(s.Auth.RevokeUserTokens))
	add("GET /openapi.json", anyone, "This document", endpoint{mediaType: "application/json",
		serve: func(w http.ResponseWriter, _ *http.Request, _ service.Caller) error {
			writeJSON(w, http.StatusOK, describeAPI(all))
			return nil
		}})
	return all
}
