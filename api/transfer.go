package api

import (
	"context"
	"errors"
	"io"
	"net/url"
	"time"
)

// The limits of an Import: its lines, and the bytes of them all.
const (
	MaxImportLines = 1000
	MaxImportBytes = 1 << 20
)

// Import is some lines of an lsb.acct, the oldest first. One that is repeated changes nothing.
type Import struct {
	Lines []Text `json:"lines"`
}

// ImportResult says what became of them. Each is in one of the first four counts, or is Unreadable.
type ImportResult struct {
	Imported int `json:"imported"`
	// Known were there already.
	Known int `json:"known"`
	// TooOld ended longer ago than history is kept, and Oldest is when the first of them did.
	TooOld int       `json:"too_old"`
	Oldest time.Time `json:"oldest,omitzero"`
	// Other are records of another type than JOB_FINISH.
	Other      int         `json:"other"`
	Unreadable []LineFault `json:"unreadable,omitempty"`

	// Doubtful were imported without what they had reserved, which could not be told.
	Doubtful []LineFault `json:"doubtful,omitempty"`
	// Renumbered has the jobs that are new to history, and whose ids were taken.
	Renumbered []Renumbering `json:"renumbered,omitempty"`
	// Merged has the jobs of history that have turned out to be parts of others, and have gone into those.
	Merged []Renumbering `json:"merged,omitempty"`
}

// LineFault is what is wrong with a line of an Import.
type LineFault struct {
	// Position is from 1.
	Position int    `json:"position"`
	Message  string `json:"message"`
}

// Renumbering is the id that a job had, and the one that it has here.
type Renumbering struct {
	From JobID `json:"from"`
	To   JobID `json:"to"`
}

// Import brings records into history, the ledger and fairshare. It is for administrators.
func (c *Client) Import(ctx context.Context, in Import) (ImportResult, error) {
	return call[ImportResult](ctx, c, "history/import", nil, in)
}

// Export writes a JOB_FINISH record for each run that ended in a period, and for each job that ended then without
// one. Either time may be zero, for no bound. It returns nil only after the whole. It is for administrators.
func (c *Client) Export(ctx context.Context, since, until time.Time, to io.Writer) error {
	values := url.Values{}
	for name, t := range map[string]time.Time{"since": since, "until": until} {
		if !t.IsZero() {
			values.Set(name, t.Format(time.RFC3339Nano))
		}
	}
	body, err := c.send(ctx, "history/export", values, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(to, wholeAnswer{body})
	return err
}

// wholeAnswer tells a failure to read an answer from one to write it.
type wholeAnswer struct{ body io.Reader }

func (a wholeAnswer) Read(p []byte) (int, error) {
	n, err := a.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = unanswered(err)
	}
	return n, err
}
