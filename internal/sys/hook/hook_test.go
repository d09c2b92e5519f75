package hook_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/internal/sys/nss"
)

func TestAProgramThatOthersCanChangeIsNotRun(t *testing.T) {
	for modes, runs := range map[[2]fs.FileMode]bool{
		{0o755, 0o755}: true, {0o755, 0o757}: false, {0o777, 0o755}: false, {0o755, 0o775}: os.Geteuid() != 0,
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "elim")
		err := errors.Join(os.WriteFile(path, nil, 0o700), os.Chmod(dir, modes[0]), os.Chmod(path, modes[1]))
		if os.Geteuid() == 0 {
			err = errors.Join(err, os.Chown(path, 0, 1))
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, err := hook.AsOwner(path, new(nss.Resolver)); (err == nil) != runs {
			t.Errorf("in a folder of mode %o, one of mode %o: %v", modes[0], modes[1], err)
		}
	}
}
