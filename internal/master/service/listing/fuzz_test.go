package listing

import "testing"

func FuzzANameMatchesItself(f *testing.F) {
	f.Add("a*[1-2]")
	f.Fuzz(func(t *testing.T, pattern string) {
		name, _ := splitIndices(pattern)
		if !matchesPattern(name, []string{name}) {
			t.Errorf("%q does not match itself", name)
		}
	})
}
