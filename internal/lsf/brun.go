package lsf

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

func brun(c *invocation) error {
	var start api.JobStart
	addHosts := func(list string) error {
		for word := range strings.FieldsSeq(list) {
			host, count, counted := strings.Cut(word, "#")
			slots, err := strconv.ParseUint(count, 10, 31)
			if counted && (err != nil || slots == 0) {
				return fmt.Errorf("%s: The number of slots must be a positive integer", word)
			}
			start.Parts = append(start.Parts, api.Part{Host: host, Slots: int32(slots)})
		}
		return nil
	}
	operands, err := c.parse(option.Table{
		{Name: "m", Value: `"HOST[#SLOTS] ..."`, Help: "where; those without a number share the slots", Set: addHosts},
		option.Flag("b", "from its beginning, as always", new(bool)),
	})
	if err != nil {
		return err
	} else if len(operands) != 1 || start.Parts == nil {
		return fmt.Errorf("-m and one job ID must be specified.\nUsage: %s", c.usage)
	} else if err := start.Job.UnmarshalText([]byte(operands[0])); err != nil {
		return err
	}
	result, err := c.client.Start(c, start)
	if err != nil {
		return err
	}
	return c.reportJobs([]api.JobResult{result}, func(job api.JobRef) {
		c.printf("Job <%s> is being forced to run.", job)
	})
}
