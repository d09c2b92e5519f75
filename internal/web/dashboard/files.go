package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/scoria-sched/scoria/api"
)

// jobFile is one of a job's paths, or else a Remark on where that stream goes.
type jobFile struct{ What, Path, Remark string }

// Files has none for a visitor who sees only the job's summary. A whole array keeps its %I.
func (page *jobView) Files() []jobFile {
	job := &page.Job
	if job.Redacted {
		return nil
	}
	id, index := fmt.Sprint(job.ID), fmt.Sprint(page.Index)
	if page.Array != nil {
		index = "%I"
	}
	under := func(dir, name string) string {
		if path.IsAbs(name) {
			return name
		}
		return strings.TrimSuffix(strings.TrimSuffix(dir, "/")+"/"+name, "/")
	}
	// Until its host has said where it runs, the patterns that only a directory may have stay as they are.
	asked := strings.NewReplacer("%JG", "%JG", "%J", id, "%I", index).Replace(string(job.WorkDir))
	dir := cmp.Or(string(job.Run.Dir), under(string(job.SubmitDir), asked), "/")
	locate := func(pattern api.Text, extension string, isFolder bool) string {
		name := strings.NewReplacer("%J", id, "%I", index).Replace(string(pattern))
		if isFolder {
			name = strings.TrimSuffix(name, "/") + "/"
		}
		if strings.HasSuffix(name, "/") && job.Array != "" {
			name += id + "." + index + extension
		} else if strings.HasSuffix(name, "/") {
			name += id + extension
		}
		return under(dir, name)
	}
	output := jobFile{What: "Output", Path: string(job.KeptOutput), Remark: page.outputRemark()}
	if job.Stdout.Path != "" {
		output = jobFile{What: "Output", Path: locate(job.Stdout.Path, ".out", job.Run.StdoutIsFolder)}
	}
	errors := jobFile{What: "Errors", Remark: "with the output"}
	if job.Stderr.Path != "" {
		errors = jobFile{What: "Errors", Path: locate(job.Stderr.Path, ".err", job.Run.StderrIsFolder)}
	}
	files := []jobFile{{What: "Directory", Path: dir}, output, errors}
	if job.Input != "" {
		files = append(files, jobFile{What: "Input", Path: locate(job.Input, "", false)})
	}
	return files
}

// outputRemark is for a job that names no file.
func (page *jobView) outputRemark() string {
	switch job := &page.Job; {
	case job.KeptOutput != "":
		return ""
	case job.Interactive != "":
		return "to its bsub"
	case job.OutputMailed:
		return "by mail"
	case job.State.Finished():
		return "there was none"
	}
	return "to a file in its directory"
}

// outputFragment asks the job's host for the end of its files.
func outputFragment(v *visit) (any, error) {
	ref, err := v.jobRef()
	if err != nil {
		return nil, err
	}
	var tails []api.FileTail
	err = v.ask(into(&tails, func(ctx context.Context) ([]api.FileTail, error) {
		return v.services.Jobs.Tail(ctx, v.caller, ref)
	}))
	return tails, err
}

var terminalControl = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")

// plainOutput drops the colours that were meant for a terminal, and puts each state of a progress bar on its own line.
func plainOutput(output api.Text) string {
	text := terminalControl.ReplaceAllString(strings.ToValidUTF8(string(output), "\ufffd"), "")
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}
