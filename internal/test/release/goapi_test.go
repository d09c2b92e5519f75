package release_test

import (
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/scoria-sched/scoria/internal/test/release"
)

// meantToMove matches a new value of the version or of a limit.
var meantToMove = regexp.MustCompile(`^(Version|Max[A-Z]\w*): value changed `)

// apidiff passes over struct tags. The JSON names are held by TestRoutesAndTheirFieldsAreKept.
func TestPackageAPIIsCompatibleWithTheLastRelease(t *testing.T) {
	if exec.Command("git", "cat-file", "-e", release.Last).Run() != nil {
		t.Skip("the git history lacks the last release")
	}
	released := t.TempDir()
	const extract = `git -C ../../.. archive "$1" api | tar -x -C "$2"`
	if out, err := exec.Command("sh", "-c", extract, "sh", release.Last, released).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	// Copying reads the files, so that a change to them is not answered from the test cache.
	present := t.TempDir()
	must(0, os.CopyFS(filepath.Join(present, "api"), os.DirFS("../../../api")))

	for _, change := range apidiff.Changes(loadAPI(t, released), loadAPI(t, present)).Changes {
		if !change.Compatible && !meantToMove.MatchString(change.Message) {
			t.Error(change.Message)
		}
	}
}

// loadAPI loads root/api with the present requirements, so that no module of an earlier release is fetched.
func loadAPI(t *testing.T, root string) *types.Package {
	t.Helper()
	for _, name := range []string{"go.mod", "go.sum"} {
		must(0, os.WriteFile(filepath.Join(root, name), must(os.ReadFile("../../../"+name)), 0o644))
	}
	loaded := must(packages.Load(&packages.Config{Dir: root, Mode: packages.NeedName | packages.NeedTypes}, "./api"))
	if packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load %s/api", root)
	}
	return loaded[0].Types
}
