// Package links makes and finds the links through which scoria-lsf is bsub, bjobs and the rest.
package links

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// Thin is the program that the links lead to.
const Thin = "scoria-lsf"

// Make puts a link for each command in dir, and unless dir has programs of its own, one
// to each of those in the folder from. It changes nothing if a name is taken by something else.
func Make(dir, from string, commands []string) error {
	targets := map[string]string{}
	for _, name := range commands {
		targets[name] = Thin
	}
	if info, err := os.Lstat(filepath.Join(dir, Thin)); err != nil || !info.Mode().IsRegular() && !sameFile(dir, from) {
		if _, err := os.Stat(filepath.Join(from, Thin)); err != nil {
			return fmt.Errorf("there is no %s in %s; install it beside scoria", Thin, from)
		}
		targets[Thin] = filepath.Join(from, Thin)
		targets["scoria"] = filepath.Join(from, "scoria")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if taken := takenNames(dir, targets); len(taken) > 0 {
		return fmt.Errorf("%s has other files named %s; move them, or name another folder", dir,
			strings.Join(taken, ", "))
	}
	for name, target := range targets {
		if err := replace(filepath.Join(dir, name), target); err != nil {
			return err
		}
	}
	return nil
}

// takenNames passes over links that an earlier Make has left, wherever its programs were.
func takenNames(dir string, targets map[string]string) (taken []string) {
	entries, _ := os.ReadDir(dir) // making the first link tells why
	for _, entry := range entries {
		present, _ := os.Readlink(filepath.Join(dir, entry.Name()))
		if target, needed := targets[entry.Name()]; needed && filepath.Base(present) != filepath.Base(target) {
			taken = append(taken, entry.Name())
		}
	}
	return taken
}

// replace leaves no moment at which a running job would miss the command.
func replace(path, target string) error {
	if present, _ := os.Readlink(path); present == target {
		return nil
	}
	if err := renameio.Symlink(target, path); err != nil {
		return fmt.Errorf("cannot make %s: %w", path, errors.Unwrap(err))
	}
	return nil
}

// Find returns a folder with links to the programs that are in from: that one, or the
// one through which this program was run, or the first on PATH. With none it returns from.
func Find(from string) (dir string, found bool) {
	run, _ := exec.LookPath(os.Args[0]) // if not, there are the others
	for _, dir := range append([]string{from, filepath.Dir(run)}, filepath.SplitList(os.Getenv("PATH"))...) {
		if dir, err := filepath.Abs(dir); err == nil && LeadsTo(filepath.Join(dir, "bsub"), from) &&
			LeadsTo(filepath.Join(dir, Thin), from) {
			return dir, true
		}
	}
	return from, false
}

// LeadsTo reports whether running path runs the thin program of that folder.
func LeadsTo(path, from string) bool { return sameFile(path, filepath.Join(from, Thin)) }

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
