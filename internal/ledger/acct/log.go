package acct

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

// StandardInput names that in place of a file.
const StandardInput = "-"

// Log is a site's files, any of which may be gzipped.
type Log struct {
	// Files come the oldest first. A pipe, whose age cannot be looked at, comes last.
	Files []string
	// Size is that of all, as they are stored. It is -1 if one is a pipe.
	Size int64
}

// Line is one that is not blank.
type Line struct {
	File   string
	Number int
	Text   string
	// Err takes the place of a Text that cannot be had.
	Err error
}

var errCutShort = errors.New("the line may be cut short; if it is whole, give it a line end")

// Place names it, as in "lsb.acct.1:12".
func (l Line) Place() string { return l.File + ":" + strconv.Itoa(l.Number) }

// Open takes files, and folders for their files with lsb.acct in the name. It refuses any that is plainly no log.
func Open(paths []string) (*Log, error) {
	log := new(Log)
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		log.Files = append(log.Files, files...)
	}
	began := map[string]int64{}
	for _, file := range log.Files {
		info, err := os.Stat(file)
		if file == StandardInput || err == nil && !info.Mode().IsRegular() {
			began[file] = math.MaxInt64
			log.Size = math.MinInt64
			continue
		} else if err != nil {
			return nil, err
		}
		log.Size += info.Size()
		if began[file], err = firstTime(file); err != nil {
			return nil, err
		}
	}
	log.Size = max(-1, log.Size)
	// Of two that begin at once, the one with the higher number was rotated first.
	slices.SortStableFunc(log.Files, func(a, b string) int {
		return cmp.Or(cmp.Compare(began[a], began[b]), cmp.Compare(len(b), len(a)), cmp.Compare(b, a))
	})
	return log, nil
}

func filesAt(path string) (files []string, _ error) {
	if info, err := os.Stat(path); path == StandardInput || err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if strings.Contains(entry.Name(), "lsb.acct") && !entry.IsDir() {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the folder %s has no file with lsb.acct in its name", path)
	}
	return files, err
}

// firstTime returns that of a file's first record, or zero if it is too short to tell.
func firstTime(name string) (int64, error) {
	const mostInVain = 100
	file, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	inVain := 0
	for line := range linesOf(name, file) {
		if m := anyRecord.FindStringSubmatch(line.Text); m != nil {
			return strconv.ParseInt(m[2], 10, 64)
		}
		inVain++
		if inVain == mostInVain {
			return 0, fmt.Errorf("%s is no lsb.acct, plain or gzipped: none of its first %d lines is a record", name,
				mostInVain)
		}
	}
	return 0, nil
}

// Lines yields them all, and copies to progress the bytes that Size counts. Where a file cannot be read on, it yields
// a line with that error and goes to the next.
func (l *Log) Lines(progress io.Writer) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for _, name := range l.Files {
			if !yieldFile(name, progress, yield) {
				return
			}
		}
	}
}

func yieldFile(name string, progress io.Writer, yield func(Line) bool) (more bool) {
	file := os.Stdin
	if name != StandardInput {
		var err error
		if file, err = os.Open(name); err != nil {
			return yield(Line{File: name, Number: 1, Err: err})
		}
		defer file.Close()
	}
	for line := range linesOf(name, io.TeeReader(file, progress)) {
		if !yield(line) {
			return false
		}
	}
	return true
}

func linesOf(name string, file io.Reader) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		lines, err := decode(file)
		number := 1
		for ; err == nil; number++ {
			line := Line{File: name, Number: number}
			line, err = readLine(lines, line)
			if errors.Is(err, io.EOF) && mayBeCutShort(line.Text) {
				line.Text, line.Err = "", errCutShort
			}
			if err != nil && !errors.Is(err, io.EOF) {
				break
			} else if (line.Text != "" || line.Err != nil) && !yield(line) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Line{File: name, Number: number, Err: fmt.Errorf("the file cannot be read from here on: %w", err)})
		}
	}
}

func decode(file io.Reader) (*bufio.Reader, error) {
	const bufferSize = 64 << 10
	buffered := bufio.NewReaderSize(file, bufferSize)
	file = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" { // the next read repeats any error
		var err error
		if file, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return bufio.NewReaderSize(text.NewReader(file), bufferSize), nil
}

// readLine fills in a line. It holds no more of one than the limit.
func readLine(from *bufio.Reader, line Line) (Line, error) {
	var whole []byte
	piece, err := from.ReadSlice('\n')
	for ; errors.Is(err, bufio.ErrBufferFull); piece, err = from.ReadSlice('\n') {
		if len(whole) <= api.MaxImportBytes {
			whole = append(whole, piece...)
		}
	}
	if whole != nil {
		piece = append(whole, piece...)
	}
	if len(piece) > api.MaxImportBytes {
		line.Err = errTooLong
	} else {
		// Files that were joined may each have brought a byte-order mark.
		line.Text = string(bytes.TrimPrefix(bytes.TrimSpace(piece), []byte("\ufeff")))
	}
	return line, err
}
