package task

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"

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
			tail.Text, tail.Size, err = readEnd(path, info.Size())
		}
		if err != nil {
			tail.Error = api.Text(cmp.Or(errors.Unwrap(err), err).Error())
		}
		tails = append(tails, tail)
	}
	return tails
}

// endsWithReport is compiled when it is needed, since every command would pay for it at its start.
func endsWithReport(text []byte) bool {
	return regexp.MustCompile(`\nThe output \(if any\) is above this job summary\.\n+(PS:\n\n.*\n+)?$`).Match(text)
}

// readEnd leaves out a final job report, also of the size that it returns. It begins with a whole line, unless the
// last is too long for that.
func readEnd(path string, size int64) (api.Text, int64, error) {
	const longestReport = 64 << 10
	file, err := os.Open(path)
	if err != nil {
		return "", size, err
	}
	defer file.Close()
	from := max(0, size-api.MaxTailBytes-longestReport)
	text, err := io.ReadAll(io.NewSectionReader(file, from, size-from))
	reportAt := bytes.LastIndex(text, []byte("\n"+strings.Repeat("-", 60)+"\nSender: "))
	if reportAt >= 0 && endsWithReport(text[reportAt:]) {
		text = text[:reportAt]
	}
	size = from + int64(len(text))
	text = text[max(0, len(text)-api.MaxTailBytes):]
	if _, rest, _ := bytes.Cut(text, []byte("\n")); size > api.MaxTailBytes && len(rest) > 0 {
		text = rest
	}
	return api.Text(text), size, err
}
