package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"

	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/internal/sys/nss"
)

// Program is a provider that is run for each request, with the action as its argument.
type Program struct {
	Path string
	// Trusted is for one of our own. Any other runs with no more rights than whoever can change it.
	Trusted bool
}

// Do implements Provider.
func (p Program) Do(ctx context.Context, request Request) (reply Reply, err error) {
	program := hook.Program{Args: []string{p.Path}}
	if !p.Trusted {
		if program, err = hook.AsOwner(p.Path, new(nss.Resolver)); err != nil {
			return unrunnable(request, err)
		}
	}
	input, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	program.Args = append(program.Args, string(request.Action))
	program.Input = bytes.NewReader(append(input, '\n'))
	output, err := program.Whole(ctx)
	if _, notStarted := errors.AsType[*fs.PathError](err); notStarted || errors.Is(err, exec.ErrNotFound) {
		return unrunnable(request, err)
	} else if err != nil {
		return reply, err
	} else if json.Unmarshal(output, &reply) != nil || reply.Hosts == nil {
		return Reply{}, fmt.Errorf(`it printed %.100q, which is not a JSON object with a list of "hosts"`,
			bytes.TrimSpace(output))
	}
	return reply, nil
}

// unrunnable can say for certain that nothing was launched.
func unrunnable(request Request, err error) (reply Reply, _ error) {
	err = fmt.Errorf("the provider cannot be run: %w", err)
	if request.Action != Launch {
		return reply, err
	}
	for _, h := range request.Hosts {
		reply.Hosts = append(reply.Hosts, Host{ID: h.ID, Error: err.Error()})
	}
	return reply, nil
}
