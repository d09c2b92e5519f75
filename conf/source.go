// Package conf turns a folder of LSF's configuration files into the core's
// configuration.
//
// It reports every problem at once, each with its place and a remedy. What it
// accepts, the core can run: all names in a Config that it returns are resolved.
package conf

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

//go:embed defaults
var defaults embed.FS

const (
	maxFileSize    = 16 << 20
	defaultCluster = "scoria"
)

// Source is a configuration folder. It reads each file once, so that it can be
// parsed again, as time switches need, without taking in edits made since.
type Source struct {
	dir string
	// batchDir, below dir, is where the lsb files are in LSF's own layout.
	batchDir string
	cluster  string
	files    map[string]fileContent
	// oneUnit keeps the meaning of files that release 0.1.0 accepted and stored:
	// LSF_UNIT_FOR_LIMITS, or else MB, is the unit of every size but a threshold.
	oneUnit bool
}

type fileContent struct {
	data []byte
	err  error
}

// Open finds the configuration in dir: the files side by side, or lsf.conf
// beside lsbatch/CLUSTER/configdir.
func Open(dir string) (*Source, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, fmt.Errorf("cannot read the configuration folder: %w", err)
	}
	s := &Source{dir: dir, cluster: defaultCluster, files: map[string]fileContent{}}
	// The patterns are well formed, which is all that Glob checks.
	nested, _ := fs.Glob(os.DirFS(dir), "lsbatch/*/configdir")
	named, _ := fs.Glob(os.DirFS(dir), "lsf.cluster.*")
	switch {
	case len(nested) > 1:
		return nil, fmt.Errorf("%s holds several clusters (%s); keep one", dir, strings.Join(nested, ", "))
	case len(nested) == 1:
		s.batchDir, s.cluster = nested[0], filepath.Base(filepath.Dir(nested[0]))
	case len(named) > 0:
		s.cluster = strings.TrimPrefix(named[0], "lsf.cluster.") // copies such as NAME.old sort after it
	}
	return s, nil
}

// locate returns the path and content of one of LSF's files, or its default.
func (s *Source) locate(name string) (path string, data []byte, err error) {
	for _, path := range []string{filepath.Join(s.batchDir, name), name} {
		if data, err := s.read(path); !errors.Is(err, fs.ErrNotExist) {
			return path, data, err
		}
	}
	data, _ = defaults.ReadFile("defaults/" + name) // a file without a default is empty
	return name, data, nil
}

func (s *Source) read(path string) ([]byte, error) {
	content, known := s.files[path]
	if !known {
		full := path
		if !filepath.IsAbs(path) {
			full = filepath.Join(s.dir, path)
		}
		content.data, content.err = readBounded(full)
		s.files[path] = content
	}
	return content.data, content.err
}

// Files returns the files within the folder that have been read, by their paths in it.
func (s *Source) Files() map[string][]byte {
	files := map[string][]byte{}
	for path, content := range s.files {
		if content.err == nil && filepath.IsLocal(path) {
			files[path] = content.data
		}
	}
	return files
}

func readBounded(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the path
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("it is over the limit of %d MB", maxFileSize>>20)
	}
	return data, err
}

// WriteDefaults makes dir, with commented files that define one queue, unless it exists.
func WriteDefaults(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files, err := fs.Sub(defaults, "defaults")
	if err != nil {
		return err
	}
	// A crash must not leave half a configuration that looks like a whole one.
	draft := dir + ".new"
	if err := errors.Join(os.RemoveAll(draft), os.CopyFS(draft, files)); err != nil {
		return err
	}
	return os.Rename(draft, dir)
}

// storedSource has the files that were read, and nil for those that were missing.
type storedSource struct {
	Dir      string            `json:"dir"`
	BatchDir string            `json:"batch_dir"`
	Cluster  string            `json:"cluster"`
	Files    map[string][]byte `json:"files"`
	// SeveralUnits is the opposite of Source.oneUnit.
	SeveralUnits bool `json:"several_units,omitempty"`
}

// MarshalJSON keeps what has been read so far, so that it can be parsed later, or on another machine.
func (s *Source) MarshalJSON() ([]byte, error) {
	stored := storedSource{Dir: s.dir, BatchDir: s.batchDir, Cluster: s.cluster, Files: map[string][]byte{}}
	stored.SeveralUnits = !s.oneUnit
	for path, content := range s.files {
		stored.Files[path] = nil
		if content.err == nil {
			stored.Files[path] = append([]byte{}, content.data...)
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON undoes MarshalJSON, but takes a file that could not be read for one that is missing.
func (s *Source) UnmarshalJSON(data []byte) error {
	var stored storedSource
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*s = Source{dir: stored.Dir, batchDir: stored.BatchDir, cluster: stored.Cluster, files: map[string]fileContent{}}
	s.oneUnit = !stored.SeveralUnits
	for path, data := range stored.Files {
		s.files[path] = fileContent{data: data}
		if data == nil {
			s.files[path] = fileContent{err: fs.ErrNotExist}
		}
	}
	return nil
}
