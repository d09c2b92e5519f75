package lsf

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

func bwait(c *invocation) error {
	var condition api.Condition
	timeout := 365 * 24 * time.Hour
	extra, err := c.parse(option.Table{
		option.Text("w", `"CONDITION"`, "what to wait for, as in bsub -w", &condition.Dependency),
		{Name: "t", Value: "MINUTES", Help: "give up after this long; also 90s or 2h",
			Set: func(text string) (err error) {
				timeout, err = parseTimeout(text)
				return err
			}},
	})
	if err != nil {
		return err
	} else if len(extra) > 0 || condition.Dependency == "" {
		return fmt.Errorf("Usage: %s", c.usage)
	}
	ctx, cancel := context.WithTimeout(c, timeout)
	defer cancel()
	switch result, err := c.client.AwaitCondition(ctx, condition); {
	case err != nil && ctx.Err() != nil:
		return errors.New("Wait condition has timed out")
	case err == nil && !result.Met:
		return errors.New("Wait condition is never satisfied")
	default:
		return err
	}
}

func parseTimeout(text string) (time.Duration, error) {
	duration := text
	if _, err := strconv.ParseUint(text, 10, 32); err == nil {
		duration += "m"
	}
	timeout, err := time.ParseDuration(duration)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("%s: Bad timeout; give minutes, or a time such as 90s", text)
	}
	return timeout, nil
}
