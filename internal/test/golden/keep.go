package golden

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Update is the flag -update.
var Update = flag.Bool("update", false, "add what is new to the files of testdata")

// Keep fails unless each encoding in testdata/kept/NAME.txt is decoded as it was when it was added, and the value's own
// is among them. Fields that have been added since are passed over.
//
// The file has a paragraph for each: the quoted bytes, then a line for each field. -update only adds paragraphs.
// They are much alike, so a file that grows past 1 MB becomes NAME.txt.gz.
func Keep[T any](t *testing.T, name string, value T, encode func(T) []byte, decode func([]byte) (T, error)) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	read := func(data []byte) *T {
		decoded, err := decode(data)
		check(err)
		return &decoded
	}
	path := filepath.Join("testdata", "kept", name+".txt")
	text, err := readKept(path)
	if !errors.Is(err, fs.ErrNotExist) {
		check(err)
	}

	kept := map[string]bool{}
	for paragraph := range strings.SplitSeq(string(text), "\n\n") {
		if paragraph == "" {
			continue
		}
		lines := strings.Split(strings.TrimSpace(paragraph), "\n")
		data, err := strconv.Unquote(lines[0])
		check(err)
		kept[data] = true
		now := leaves(read([]byte(data)))
		if lost := slices.DeleteFunc(lines[1:], func(line string) bool {
			return slices.Contains(now, line)
		}); len(lost) > 0 {
			t.Errorf("%s: these were written, and are no longer read:\n%s", path, strings.Join(lost, "\n"))
		}
	}

	var added []string
	add := func(data []byte, lines []string) {
		if !kept[string(data)] {
			kept[string(data)] = true
			added = append(added, strconv.Quote(string(data))+"\n"+strings.Join(lines, "\n")+"\n")
		}
	}
	whole := encode(value)
	add(whole, leaves(read(whole)))
	// Two booleans that are both true could change places unseen. Any two differ in one of these.
	for bit, varied := 0, read(whole); setFlags(varied, bit); bit++ {
		data := encode(*varied)
		add(data, slices.DeleteFunc(leaves(read(data)), func(line string) bool {
			return !strings.HasSuffix(line, " = true") && !strings.HasSuffix(line, " = false")
		}))
	}

	switch {
	case len(added) == 0:
	case !*Update:
		t.Errorf("%s lacks what is now written; if that is to be read for good, run with -update", path)
	case !t.Failed():
		check(writeKept(path, []byte(strings.TrimPrefix(string(text)+"\n"+strings.Join(added, "\n"), "\n"))))
	}
}

func readKept(path string) ([]byte, error) {
	packed, err := os.ReadFile(path + ".gz")
	if errors.Is(err, fs.ErrNotExist) {
		return os.ReadFile(path)
	} else if err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(text)
}

func writeKept(path string, text []byte) error {
	const mostPlain = 1_000_000
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	} else if len(text) <= mostPlain {
		return os.WriteFile(path, text, 0o644)
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(text)
	if err := errors.Join(err, packer.Close()); err != nil {
		return err
	} else if err := os.WriteFile(path+".gz", packed.Bytes(), 0o644); err != nil {
		return err
	}
	return os.RemoveAll(path)
}
