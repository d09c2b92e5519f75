package api

import (
	"context"
	"io"
	"net/url"
)

// The variables that tell a job's processes their run, as "JOB.INDEX.ATTEMPT", and their host.
const (
	RunVariable  = "SCORIA_RUN"
	HostVariable = "SCORIA_HOST"
)

// NeedsDirVariable, if it is N, has a job or a task run in /tmp when its host cannot enter its directory.
const NeedsDirVariable = "LSB_EXIT_IF_CWD_NOTEXIST"

// ChannelProtocol is what a request for a Channel asks to be upgraded to.
const ChannelProtocol = "scoria-channel"

// Channel names a stream from a process of a job's user to one of the job's.
type Channel struct {
	Run string
	To  Party
	// Host is that of ToTasks.
	Host string
	// Accept is set by the job's side.
	Accept bool
}

// Party is a process of a job's that a Channel can lead to.
type Party string

// The parties: what runs blaunch's tasks on a host, the command of an interactive job, and what shows a job's output.
const (
	ToTasks   Party = "tasks"
	ToCommand Party = "command"
	ToOutput  Party = "output"
	// ToTail is only accepted, by a process that a host has started to send a list of FileTail.
	ToTail Party = "tail"
)

// MaxTailBytes bounds a FileTail's Text.
const MaxTailBytes = 8 << 10

// FileTail is the end of a job's output or error file. Both its Size and its Text leave out a final job report.
type FileTail struct {
	Path Text  `json:"path"`
	Size int64 `json:"size"`
	Text Text  `json:"text,omitempty"`
	// Error says why it could not be read.
	Error Text `json:"error,omitempty"`
}

// OpenChannel returns a stream of bytes to the other side, once that asks too.
// The stream breaks if a daemon on its way stops. Until it is open, OpenChannel
// waits as Await does.
func (c *Client) OpenChannel(ctx context.Context, channel Channel) (io.ReadWriteCloser, error) {
	query := url.Values{"run": {channel.Run}, "to": {string(channel.To)}, "host": {channel.Host}}
	if channel.Accept {
		query.Set("accept", "true")
	}
	return persist(ctx, func() (io.ReadWriteCloser, error) {
		request, err := c.newRequest(ctx, "jobs/channel", query, nil)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Connection", "Upgrade")
		request.Header.Set("Upgrade", ChannelProtocol)
		body, err := c.do(request)
		if stream, upgraded := body.(io.ReadWriteCloser); upgraded || err != nil {
			return stream, err
		}
		defer body.Close()
		return nil, Errorf(Internal, "The daemon did not open a channel")
	})
}
