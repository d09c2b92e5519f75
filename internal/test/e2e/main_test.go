// Package e2e_test drives the built binaries as their users do.
package e2e_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	_ "github.com/scoria-sched/scoria/internal/cli" // so that a change to it is not answered from the test cache
)

// root holds bin and each test's folder. Unlike t.TempDir, other users can enter it.
var root string

func binary(name string) string { return filepath.Join(root, "bin", name) }

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return // building the binaries alone would take too long
	}
	status, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func runTests(m *testing.M) (status int, err error) {
	if root, err = os.MkdirTemp("", "scoria-e2e-"); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	if err := errors.Join(os.Chmod(root, 0o755), build()); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// build puts the binaries beside the stand-ins of testdata/bin. The daemons get
// the race detector if the tests have it.
func build() error {
	err := os.CopyFS(binary(""), os.DirFS("testdata/bin"))
	err = errors.Join(err, os.CopyFS(binary(""), os.DirFS("../../../examples")))
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	for name, flags := range map[string]string{"scoria": fmt.Sprintf("-race=%t", race), "scoria-lsf": "-race=false"} {
		if out, failure := exec.Command("go", "build", flags, "-o", binary(name),
			"../../../cmd/"+name).CombinedOutput(); failure != nil {
			return fmt.Errorf("building %s: %w\n%s", name, failure, out)
		}
	}
	err = errors.Join(err, exec.Command(binary("scoria"), "link", binary("")).Run())
	files, _ := filepath.Glob(binary("*"))
	for _, file := range append(files, binary("")) {
		err = errors.Join(err, os.Chmod(file, 0o755)) // whatever the umask
	}
	return err
}

// patience is how long a test waits for what must happen. Only a failure takes it.
const patience = 5 * time.Minute

// eventually reports whether the condition came to hold.
func eventually(condition func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
