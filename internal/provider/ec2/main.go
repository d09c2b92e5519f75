// Package ec2 is the scoria-ec2 command: a provider of hosts on Amazon EC2.
//
// It keeps nothing between runs, and may be killed at any moment. What it has
// done is in the instances' tags and, until they show, in a client token.
package ec2

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/internal/provider"
	"github.com/scoria-sched/scoria/internal/provider/ec2/guest"
)

const usage = `Usage:
  scoria-ec2 launch|list|terminate   answer a master's request, given as JSON on stdin
  scoria-ec2 agent [-- FLAG...]      on an instance that was so launched, run "scoria agent"
`

var actions = []provider.Action{provider.Launch, provider.List, provider.Terminate}

// Main runs the command and returns its exit status.
func Main(args []string) int { return run(args[1:], os.Stdin, os.Stdout, os.Stderr, usualPace) }

func run(args []string, stdin io.Reader, stdout, stderr io.Writer, pace pace) (status int) {
	var err error
	switch {
	case len(args) == 1 && slices.Contains(actions, provider.Action(args[0])):
		err = serve(provider.Action(args[0]), stdin, stdout, pace)
	case len(args) == 1 && args[0] == "agent":
		status, err = guest.Run(nil)
	case len(args) > 1 && args[0] == "agent" && args[1] == "--":
		status, err = guest.Run(args[2:])
	case len(args) == 1 && slices.Contains([]string{"help", "-h", "--help"}, args[0]):
		fmt.Fprint(stdout, usage)
	default:
		fmt.Fprintf(stderr, "%sscoria-ec2: cannot understand the arguments %q\n", usage, args)
		return 2
	}
	if err != nil {
		fmt.Fprintln(stderr, "scoria-ec2:", oneLine(err.Error()))
		return 1
	}
	return status
}

// The master reports only the last line.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func serve(action provider.Action, stdin io.Reader, stdout io.Writer, pace pace) error {
	var request provider.Request
	if err := json.NewDecoder(stdin).Decode(&request); err != nil {
		return fmt.Errorf("cannot read the request on stdin: %w", err)
	}
	if err := checkRequest(action, request); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), pace.request)
	defer cancel()
	hosts, err := answer(ctx, request, pace)
	if refused := refusalIn(err); refused != nil && action != provider.List {
		hosts = refused.ofAll(request.Hosts)
		err = nil
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(stdout).Encode(provider.Reply{Hosts: append([]provider.Host{}, hosts...)})
}

func answer(ctx context.Context, request provider.Request, pace pace) ([]provider.Host, error) {
	c, err := connect(ctx, request, pace)
	switch {
	case err != nil:
		return nil, err
	case request.Action == provider.Launch:
		return c.launch(ctx, request)
	case request.Action == provider.Terminate:
		return c.terminate(ctx, request.Hosts)
	}
	return c.list(ctx)
}

func checkRequest(action provider.Action, request provider.Request) error {
	switch {
	case request.Version != provider.Version:
		return fmt.Errorf("the request is in version %d of the protocol, and this program speaks %d", request.Version,
			provider.Version)
	case request.Action != action:
		return fmt.Errorf("run to %s, but the request's action is %q", action, request.Action)
	case request.Cluster == "":
		return errors.New("the request names no cluster")
	}
	batch := request.Batch
	if action == provider.Launch && (batch == nil || batch.ID == "" || batch.Type == "" || batch.Master == "") {
		return errors.New("a launch needs a batch with an id, a type and a master")
	}
	for i, host := range request.Hosts {
		if host.ID == "" {
			return fmt.Errorf("host %d of the request has no id", i+1)
		}
		if action == provider.Launch && (host.Name == "" || host.Token == "") {
			return fmt.Errorf("host %s needs a name and a token to be launched", host.ID)
		}
	}
	return nil
}
