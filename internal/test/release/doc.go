// Package release holds what each release has promised, and the tests that keep those promises.
//
// The Go package api is compared with that of the last release. For all else, the files of testdata/surface have a
// line for each name that is promised; CONTRIBUTING.md says which those are. A line is never taken out:
// "go test ./internal/test/release -update" only adds. The stores of testdata/stores are never written again.
package release

// Last is the commit of the release that users upgrade from.
const Last = "d1d72b1c33008e7985fb3f8010fc7c675ac91a8e"
