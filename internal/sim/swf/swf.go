// Package swf reads traces in the Standard Workload Format of the Parallel Workloads Archive.
package swf

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// The limits of a trace. With more unreadable lines it is taken for some other kind of file.
const (
	maxLines      = 10_000_000
	maxLineBytes  = 64 << 10
	maxUnreadable = 100
)

// Trace is a workload, with one host if its header tells the size of its machine.
type Trace struct {
	sim.Workload
	// Unreadable names each line that cannot be read, and its fault. Those that are not the
	// header's count as jobs left out.
	Unreadable []error

	// start is the time from which rows count. Without one in the header, it is a Monday's midnight.
	start        time.Time
	procs, nodes int32
}

// Read reads a trace, which may be gzipped. Its errors begin with the name.
func Read(name string, file io.Reader) (*Trace, error) {
	t := &Trace{
		Workload: sim.Workload{Source: name, Zone: time.UTC},
		start:    time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC),
	}
	if err := t.readLines(file); err != nil {
		return nil, err
	}
	switch causes := t.LeftOut.List(); {
	case len(t.Jobs) > 0:
	case len(t.Unreadable) > 0:
		return nil, fmt.Errorf("%w; no row can be used", t.Unreadable[0])
	case len(causes) > 0:
		return nil, fmt.Errorf("%s: no row can be used (%s: %s)", name, causes[0].Examples[0], causes[0].Text)
	default:
		return nil, fmt.Errorf("%s has no rows", name)
	}
	slices.SortStableFunc(t.Jobs, func(a, b sim.Job) int { return cmp.Compare(a.SubmittedAt, b.SubmittedAt) })
	for i := range t.Jobs {
		t.Jobs[i].ID = model.JobID(i + 1)
		t.Jobs[i].SubmittedAt = model.TimeOf(t.start) + t.Jobs[i].SubmittedAt
	}
	t.UseOneHost(cmp.Or(t.procs, t.nodes))
	return t, nil
}

func (t *Trace) readLines(file io.Reader) error {
	text, err := decode(file)
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", t.Source, err)
	}
	lines := bufio.NewScanner(text)
	number := 0
	lines.Buffer(nil, maxLineBytes)
	lines.Split(splitLines)
	split := newSplitJobs()
	for lines.Scan() {
		number++
		t.readLine(number, lines.Text(), split)
		if number > maxLines {
			return fmt.Errorf("%s is over the limit of %d lines", t.Source, maxLines)
		} else if len(t.Unreadable) > maxUnreadable {
			return fmt.Errorf("%w; with over %d unreadable lines, this is not the Standard Workload Format",
				t.Unreadable[0], maxUnreadable)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%s:%d: the line is over the limit of %d KB", t.Source, number+1, maxLineBytes>>10)
	} else if err != nil {
		return fmt.Errorf("%s cannot be read past line %d: %w", t.Source, number, err)
	}
	for _, job := range split.unsummarised() {
		t.addRow(&job.row, job.label)
	}
	return nil
}

func decode(file io.Reader) (_ io.Reader, err error) {
	buffered := bufio.NewReader(file)
	file = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" { // the next read repeats any error
		file, err = gzip.NewReader(buffered)
	}
	return text.NewReader(file), err
}

// splitLines is bufio.ScanLines, for which a lone CR ends a line too.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && data[i] == '\r' && i+1 < len(data) && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// colourCode is what a tool such as grep puts around text that it shows on a terminal.
var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

func (t *Trace) readLine(number int, line string, split *splitJobs) {
	if strings.Contains(line, "\x1b") {
		line = colourCode.ReplaceAllLiteralString(line, "")
	}
	content, comment, _ := strings.Cut(line, ";")
	fields := strings.Fields(content)
	if len(fields) == 0 {
		if err := t.readHeader(comment); err != nil {
			t.Unreadable = append(t.Unreadable, fmt.Errorf("%s:%d: %w", t.Source, number, err))
		}
		return
	}
	label := "line " + strconv.Itoa(number)
	r, err := parseRow(fields)
	if err != nil {
		t.Unreadable = append(t.Unreadable, fmt.Errorf("%s:%d: %w", t.Source, number, err))
		t.LeftOut.Add("The line cannot be read", label, 1)
		return
	}
	wasPart := split.take(&r, label)
	if !wasPart {
		t.addRow(&r, label)
	}
}

func (t *Trace) addRow(r *row, label string) {
	if flaw := r.flaw(); flaw != "" {
		t.LeftOut.Add(flaw, label, 1)
	} else {
		t.Jobs = append(t.Jobs, r.job(label))
	}
}

// readHeader takes a key that it has no use for as a remark, and -1 or no value as not known.
func (t *Trace) readHeader(comment string) error {
	key, value, _ := strings.Cut(comment, ":")
	words := strings.Fields(value)
	if len(words) == 0 || words[0] == "-1" {
		return nil
	}
	key, value = strings.TrimSpace(key), words[0]
	switch strings.ToLower(key) {
	case "maxprocs":
		return readSize(&t.procs, key, value)
	case "maxnodes":
		return readSize(&t.nodes, key, value)
	case "unixstarttime":
		seconds, err := strconv.ParseUint(value, 10, 32)
		if err != nil {
			return fmt.Errorf("%s is %.20q, which is not a time in seconds since 1970", key, value)
		} else if seconds > 0 {
			t.start = time.Unix(int64(seconds), 0)
		}
	case "timezonestring":
		zone, err := time.LoadLocation(value)
		if err != nil {
			return fmt.Errorf("%s is %.40q, which is not a time zone that this machine knows", key, value)
		}
		t.Zone = zone
	}
	return nil
}

func readSize(size *int32, key, value string) error {
	n, err := strconv.ParseUint(value, 10, 32)
	if err != nil || n > model.MaxHostSlots {
		return fmt.Errorf("%s is %.20q, which is not a whole number up to a million", key, value)
	}
	*size = int32(n)
	return nil
}
