// Package mirror keeps the configuration folder of one of several masters in step with the files that
// are in force. It overwrites nobody's work, and keeps an overtaken file from being put back in force.
package mirror

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

// Folder is a configuration folder.
type Folder struct {
	Path string
	// Record is a file elsewhere, for what is known of this one's.
	Record   string
	ReadOnly bool
}

// digest is empty for a file that is missing.
type digest string

func digestOf(content []byte) digest {
	sum := sha256.Sum256(content)
	return digest(hex.EncodeToString(sum[:]))
}

// file is what is known of one.
type file struct {
	// Agreed is what it last was while that was in force.
	Agreed digest `json:"agreed"`
	// Overtaken is set if it was found to be this when InForce came into force.
	Overtaken *digest `json:"overtaken,omitempty"`
	InForce   digest  `json:"in_force"`
}

func (f Folder) read() (known map[string]file, data []byte) {
	data, _ = os.ReadFile(f.Record) // without it, no file is overwritten
	if json.Unmarshal(data, &known) != nil || known == nil {
		known = map[string]file{}
	}
	return known, data
}

func (f Folder) find(name string) digest {
	content, err := os.ReadFile(filepath.Join(f.Path, name))
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return digestOf(content)
}

// Follow takes in the files that are in force. Own says that they were read from this folder, so that
// whatever differs there is newer. After an error, it should be called again from time to time.
func (f Folder) Follow(files map[string][]byte, own bool) (err error) {
	known, before := f.read()
	if _, err := os.Stat(f.Path); err != nil {
		own = false // it has been lost since
	}
	for name := range files {
		if _, isKnown := known[name]; !isKnown {
			known[name] = file{}
		}
	}
	for name, was := range known {
		found := f.find(name)
		now := file{}
		if content, wanted := files[name]; wanted {
			now.InForce = digestOf(content)
		}
		now.Agreed = now.InForce
		switch {
		case own || found == now.InForce:
		case !f.ReadOnly && (found == "" || found == was.Agreed):
			if failure := f.write(name, files[name], now.InForce != ""); failure != nil {
				now = was
				err = errors.Join(err, failure)
			}
		case was.InForce == now.InForce:
			now = was
		default:
			now.Agreed = was.Agreed
			now.Overtaken = &found
		}
		known[name] = now
		if now == (file{}) {
			delete(known, name)
		}
	}
	if after, _ := json.Marshal(known); !bytes.Equal(after, before) { // it is plain data
		err = errors.Join(err, statedir.WriteFile(f.Record, after, 0o600))
	}
	return errors.Join(err, f.Check())
}

func (f Folder) write(name string, content []byte, wanted bool) error {
	path := filepath.Join(f.Path, name)
	if !wanted {
		return os.Remove(path)
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), statedir.WriteFile(path, content, 0o644))
}

// Check fails if a file is still as it was when another master's came into force.
func (f Folder) Check() (err error) {
	known, _ := f.read()
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if overtaken := known[name].Overtaken; overtaken != nil && *overtaken == f.find(name) {
			err = errors.Join(err,
				fmt.Errorf("%s lacks what has come into force on another master; copy it from there, or edit it to "+
					"have it count all the same", filepath.Join(f.Path, name)))
		}
	}
	return err
}
