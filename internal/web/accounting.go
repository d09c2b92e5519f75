package web

import (
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
)

var accountingParameters = []parameter{
	{"job", texts, "Ids, or ID[INDICES], with blanks between"},
	{"since", instant, "Only jobs that ended from then on"}, {"until", instant, "Only jobs that ended before then"},
	{"submitted_since", instant, "Likewise for the submission"}, {"submitted_until", instant, "Likewise"},
	{"dispatched_since", instant, "Likewise for the start of the last run"}, {"dispatched_until", instant, "Likewise"},
	{"list", flag, "With each job, and its selected charges"},
}

// accountForJobs streams one api.AccountingEntry a line. It sends the first at once, since the work may outlast a
// client's timeout. From then on, an error can only be told in the last line.
func accountForJobs(s Services) endpoint {
	return endpoint{out: reflect.TypeFor[api.AccountingEntry](), mediaType: jsonLines,
		serve: func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
			q, err := api.ParseAccountingQuery(r.URL.Query())
			if err != nil {
				return err
			}
			lines := json.NewEncoder(w)
			begun := false
			err = s.Listing.Account(r.Context(), caller, q, func(entry api.AccountingEntry) error {
				if begun {
					return lines.Encode(entry)
				}
				begun = true
				w.Header().Set("Content-Type", jsonLines)
				if err := lines.Encode(entry); err != nil {
					return err
				}
				return http.NewResponseController(w).Flush()
			})
			if err == nil || !begun {
				return err
			}
			_ = lines.Encode(api.AccountingEntry{Error: asAPIError(err)}) // it fails only if the caller has gone
			return nil
		}}
}
