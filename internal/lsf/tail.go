package lsf

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/task"
)

// serveTail runs on a job's host, as its user. Its arguments are the two files.
func serveTail(c *invocation) error {
	if len(c.args) != 2 {
		return errors.New("tail is for a host to run")
	}
	tails := task.Tails(c.args[0], c.args[1])
	conn, err := c.meet(api.Channel{Run: os.Getenv(api.RunVariable), To: api.ToTail, Accept: true})
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(tails); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, conn) // closing first could cut off what is on its way
	return nil
}
