// Package seeded runs property tests the same way every time.
package seeded

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check is rapid.Check with a fixed seed, unless -rapid.seed gives another.
// With -rapid.checks it searches further.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, values := range map[string][2]string{"rapid.seed": {"0", "1"}, "rapid.nofailfile": {"false", "true"}} {
		if unset, ours := values[0], values[1]; flag.Lookup(name).Value.String() == unset {
			if err := flag.Set(name, ours); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}
