package provider_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/provider"
)

func program(t *testing.T, script string) provider.Program {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my provider")
	if err := errors.Join(os.Chmod(filepath.Dir(path), 0o755),
		os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755)); err != nil {
		t.Fatal(err)
	}
	return provider.Program{Path: path}
}

var launch = provider.Request{Action: provider.Launch, Hosts: []provider.Host{{ID: "a1"}}}

func TestProgramGetsTheRequest(t *testing.T) {
	reply, err := program(t, `[ "$1" = launch ] && cat`).Do(t.Context(), launch)
	if diff := cmp.Diff(launch.Hosts, reply.Hosts); diff != "" || err != nil {
		t.Errorf("%v (-sent +echoed):\n%s", err, diff)
	}
}

func TestBadRepliesAreErrors(t *testing.T) {
	for script, want := range map[string]string{
		"":                              "not a JSON object",
		"echo {}":                       "not a JSON object",
		`echo '{"hosts": null}'`:        "not a JSON object",
		`echo '{"hosts": [{"id": 7}]}'`: "not a JSON object",
		`echo '{"hosts": []} done'`:     "not a JSON object",
		`echo '{"hosts": []}'; echo no key >&2; exit 1`: "exit status 1: no key",
		"yes": "over 16 MB",
	} {
		if reply, err := program(t, script).Do(t.Context(), launch); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v and %v, not %q", script, reply, err, want)
		}
	}
}

func TestProgramThatCannotRunHasLaunchedNothing(t *testing.T) {
	open := program(t, "cat")
	if err := os.Chmod(open.Path, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, p := range []provider.Program{
		open, {Path: open.Path + "-missing"}, {Path: "scoria-missing", Trusted: true},
	} {
		if reply, err := p.Do(t.Context(), launch); err != nil || len(reply.Hosts) != 1 ||
			!strings.Contains(reply.Hosts[0].Error, "cannot be run") {
			t.Errorf("a launch by %v gives %v and %v", p, reply, err)
		}
		if _, err := p.Do(t.Context(), provider.Request{Action: provider.Terminate, Hosts: launch.Hosts}); err == nil {
			t.Errorf("%v has terminated something", p)
		}
	}
}
