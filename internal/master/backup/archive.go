// Package backup writes all that a master needs to one file, and makes a
// master's folder of such a file.
//
// The file is a gzipped tar of, in order:
//
//	backup.json   its format, and when it was taken
//	master/NAME   the cluster's key and the kept ports
//	conf/PATH     the configuration files
//	store/N       the parts of the store
//	end           nothing; without it the file is cut short
package backup

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/storage"
)

const (
	format       = 1
	manifestName = "backup.json"
	storePrefix  = "store/"
	endName      = "end"
	// maxEntry allows for a part that ends in the largest round.
	maxEntry = 1 << 30
)

type manifest struct {
	Format  int       `json:"format"`
	TakenAt time.Time `json:"taken_at"`
}

// Write writes a backup of a store, which may be in use, and of files by their
// paths in the master's state folder.
func Write(w io.Writer, store *storage.Store, files map[string][]byte) error {
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(zipped)
	now := time.Now()
	add := func(name string, content []byte) error {
		if err := archive.WriteHeader(&tar.Header{
			Name: name, Mode: 0o600, Size: int64(len(content)), ModTime: now,
		}); err != nil {
			return err
		}
		_, err := archive.Write(content)
		return err
	}
	heading, err := json.Marshal(manifest{Format: format, TakenAt: now})
	err = errors.Join(err, add(manifestName, heading))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, add(name, files[name]))
	}
	parts := 0
	if err == nil {
		err = store.Export(func(part []byte) error {
			parts++
			return add(fmt.Sprint(storePrefix, parts), part)
		})
	}
	if err != nil {
		return err
	}
	return errors.Join(add(endName, nil), archive.Close(), zipped.Close())
}

// reader gathers the files as it goes through the parts of the store.
type reader struct {
	manifest
	zipped  io.Reader
	archive *tar.Reader
	files   map[string][]byte
}

func newReader(r io.Reader) (*reader, error) {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, errors.New("it is not a backup of Scoria's")
	}
	b := &reader{zipped: zipped, archive: tar.NewReader(zipped), files: map[string][]byte{}}
	name, content, err := b.entry()
	switch {
	case err != nil:
		return nil, err
	case name != manifestName || json.Unmarshal(content, &b.manifest) != nil:
		return nil, errors.New("it is not a backup of Scoria's")
	case b.Format != format:
		return nil, fmt.Errorf("it has format %d, and this version reads format %d; run the version that wrote it",
			b.Format, format)
	}
	return b, nil
}

// damaged hides the cause from errors.Is: an io.EOF must not pass for the end.
func damaged(cause error) error { return errors.New("it is cut short or damaged: " + cause.Error()) }

func (b *reader) entry() (name string, content []byte, err error) {
	header, err := b.archive.Next()
	if err == nil && header.Size > maxEntry {
		err = errors.New("an entry is too large")
	}
	if err == nil {
		content, err = io.ReadAll(b.archive)
	}
	if err != nil {
		return "", nil, damaged(err)
	}
	return header.Name, content, nil
}

// nextPart returns io.EOF only at the end of a whole file whose checksum is right.
func (b *reader) nextPart() ([]byte, error) {
	for {
		switch name, content, err := b.entry(); {
		case err != nil:
			return nil, err
		case strings.HasPrefix(name, storePrefix):
			return content, nil
		case name == endName:
			if _, err := io.Copy(io.Discard, b.zipped); err != nil {
				return nil, damaged(err)
			}
			return nil, io.EOF
		case filepath.IsLocal(name) && name == filepath.Clean(name) &&
			(strings.HasPrefix(name, "conf/") || filepath.Dir(name) == "master"):
			b.files[name] = content
		default:
			return nil, fmt.Errorf("it holds %q, which no backup does", name)
		}
	}
}

// Unpack makes a store in dir, exactly as it was when the backup was taken.
func Unpack(r io.Reader, dir string, opts storage.Options) error {
	b, err := newReader(r)
	if err != nil {
		return err
	}
	return storage.Import(dir, opts, b.nextPart)
}

// Verify reads a backup to its end, and says what is wrong with it.
func Verify(r io.Reader) error {
	b, err := newReader(r)
	for err == nil {
		_, err = b.nextPart()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
