package launch

import "testing"

func TestOnlyAShellTakesTheShellsPlace(t *testing.T) {
	for script, want := range map[string]bool{
		"": true, "echo": true, "#BSUB -n 2\n": true, "#!\necho": true, "#!/bin/sh\n": true, "#! /bin/bash -e\n": true,
		"#!/usr/bin/env zsh\n": true, "#!/bin/tcsh -f\n": true,
		"#!/usr/bin/env python3\n": false, "#!/usr/bin/tclsh\n": false, "#!/opt/sh/perl\n": false,
		"#!/usr/bin/perl\n/bin/sh": false,
	} {
		if got := shellScript.MatchString(script); got != want {
			t.Errorf("%q: %v", script, got)
		}
	}
}
