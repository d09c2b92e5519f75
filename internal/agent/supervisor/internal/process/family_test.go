package process

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/scoria-sched/scoria/scheduler/model"
	"golang.org/x/sys/unix"
)

func TestMappedFilesAreNotMemory(t *testing.T) {
	const size = 64 * model.MB
	file, err := os.Create(filepath.Join(t.TempDir(), "mapped"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var disk syscall.Statfs_t
	if syscall.Fstatfs(int(file.Fd()), &disk) == nil && disk.Type == unix.TMPFS_MAGIC {
		t.Skip("a file in a tmpfs is memory")
	}
	if err := file.Truncate(int64(size)); err != nil {
		t.Fatal(err)
	}
	pages, err := syscall.Mmap(int(file.Fd()), 0, int(size), syscall.PROT_READ, syscall.MAP_SHARED|syscall.MAP_POPULATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Munmap(pages) }()
	var seen Stats
	seen.add(os.Getpid())
	if seen.Mapped < size || seen.Memory >= size {
		t.Errorf("with a file of %v mapped, got %+v", size, seen)
	}
}
