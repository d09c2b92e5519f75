package task

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/scoria-sched/scoria/api"
)

// Tails reads the ends of a job's files. It passes over what is no plain file, and over one that it has read already.
func Tails(stdout, stderr string) (tails []api.FileTail) {
	var first os.FileInfo
	for _, path := range [...]string{stdout, stderr} {
		info, err := os.Stat(path)
		if len(tails) > 0 && path == stdout || err == nil && (!info.Mode().IsRegular() || os.SameFile(first, info)) {
			continue
		}
		tail := api.FileTail{Path: api.Text(path)}
		if err == nil {
			first = info
			tail.Size = info.Size()
			tail.Text, err = readEnd(path, info.Size())
		}
		if err != nil {
			tail.Error = api.Text(cmp.Or(errors.Unwrap(err), err).Error())
		}
		tails = append(tails, tail)
	}
	return tails
}

// readEnd begins with a whole line, unless the last is too long for that.
func readEnd(path string, size int64) (api.Text, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	from := max(0, size-api.MaxTailBytes)
	text, err := io.ReadAll(io.NewSectionReader(file, from, size-from))
	if _, rest, _ := bytes.Cut(text, []byte("\n")); from > 0 && len(rest) > 0 {
		text = rest
	}
	return api.Text(text), err
}
