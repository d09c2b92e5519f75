package nss_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/internal/sys/nss"
)

func TestSomeOfTheGroupsAreNoAccount(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\necho 0 7\necho 'failed to get groups' >&2\nexit 1\n"
	if err := os.WriteFile(filepath.Join(dir, "id"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	account, err := new(nss.Resolver).Account("root")
	if err == nil || !strings.Contains(err.Error(), "failed to get groups") {
		t.Errorf("got %+v and the error %v, want the complaint of id", account, err)
	}
}
