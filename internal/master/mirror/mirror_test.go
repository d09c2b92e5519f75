package mirror_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/internal/master/mirror"
)

type texts map[string]string

type folder struct {
	mirror.Folder
	t *testing.T
}

func newFolder(t *testing.T) folder {
	return folder{mirror.Folder{Path: t.TempDir(), Record: filepath.Join(t.TempDir(), "record")}, t}
}

// follow expects exactly one file to be overtaken, or with "" none.
func (f folder) follow(inForce texts, own bool, overtaken string) {
	f.t.Helper()
	files := map[string][]byte{}
	for name, text := range inForce {
		files[name] = []byte(text)
	}
	err := f.Follow(files, own)
	if (err != nil) != (overtaken != "") ||
		err != nil && (!strings.Contains(err.Error(), overtaken+" lacks") || strings.Contains(err.Error(), "\n")) {
		f.t.Errorf("following %v gave %v", inForce, err)
	}
}

func (f folder) edit(name, text string) {
	if err := os.WriteFile(filepath.Join(f.Path, name), []byte(text), 0o644); err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) expect(want texts) {
	f.t.Helper()
	got := texts{}
	paths, _ := filepath.Glob(filepath.Join(f.Path, "*"))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		got[filepath.Base(path)] = string(content)
	}
	if !maps.Equal(got, want) {
		f.t.Errorf("the folder has %v, want %v", got, want)
	}
}

func TestAnEditIsSparedUntilItIsUndone(t *testing.T) {
	f := newFolder(t)
	f.follow(texts{"changed": "1", "dropped": "1", "edited": "1"}, false, "")
	f.edit("edited", "mine")
	f.edit("other", "mine")
	f.follow(texts{"changed": "1", "dropped": "1", "edited": "1"}, false, "")
	f.follow(texts{"changed": "2", "edited": "2"}, false, "edited")
	f.follow(texts{"changed": "2", "edited": "2"}, false, "edited")
	f.expect(texts{"changed": "2", "edited": "mine", "other": "mine"})
	f.edit("edited", "1")
	f.follow(texts{"changed": "2", "edited": "2"}, false, "")
	f.expect(texts{"changed": "2", "edited": "2", "other": "mine"})
}

func TestAFolderThatIsNotOursMustBeBroughtUpToDate(t *testing.T) {
	f := newFolder(t)
	f.ReadOnly = true
	f.follow(texts{"queues": "1"}, false, "queues")
	f.expect(texts{})
	f.edit("queues", "1")
	f.follow(texts{"queues": "1"}, false, "")
	f.follow(texts{"queues": "2"}, false, "queues")
	f.edit("queues", "3")
	if f.Check() != nil {
		t.Errorf("an edit made since is refused: %v", f.Check())
	}
}

func TestWhatFollowsAReadingOfThisFolderIsNewer(t *testing.T) {
	f := newFolder(t)
	f.edit("queues", "2")
	f.follow(texts{"queues": "1", "deleted": "1"}, true, "")
	f.expect(texts{"queues": "2"})
}
