package web

import (
	"bufio"
	"net/http"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
)

// exportHistory breaks off an answer that it cannot complete, since the format has no mark for its end.
func exportHistory(s Services) endpoint {
	const plainText = "text/plain"
	serve := func(w http.ResponseWriter, r *http.Request, caller service.Caller) error {
		if !s.Listing.ShowsAll(caller) {
			return api.Errorf(api.Forbidden,
				"User permission denied: an export has every job in full, and the site shows you less")
		}
		since, until, err := periodIn(r.URL.Query(), time.Since(earliest))
		if err != nil {
			return err
		} else if err := s.Transfer.Ready(r.Context()); err != nil {
			return err
		}
		w.Header().Set("Content-Type", plainText)
		_ = http.NewResponseController(w).Flush() // it fails only if the caller has gone
		buffer := bufio.NewWriterSize(w, 64<<10)
		if s.Transfer.Export(r.Context(), since, until, buffer) != nil || buffer.Flush() != nil {
			panic(http.ErrAbortHandler)
		}
		return nil
	}
	return endpoint{mediaType: plainText, serve: serve}
}
