package submit

import (
	"errors"
	"fmt"
	"os"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// PackedJob is a job of a pack file.
type PackedJob struct {
	Job
	Line int
}

// ReadPack reads a file with the arguments of one bsub on each line. Its error
// names every line that is wrong.
func ReadPack(path string) ([]PackedJob, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("Cannot read the pack file: %w", err)
	}
	defer file.Close()
	text, err := readText(file, "pack file", api.MaxRequestBytes)
	if err != nil {
		return nil, err
	}
	return parsePack(text)
}

func parsePack(text string) ([]PackedJob, error) {
	var jobs []PackedJob
	var size int
	var faults []error
	isJob := func(line string) bool {
		line = option.TrimBlanks(line)
		return line != "" && line[0] != '#'
	}
	for number, line := range logicalLines(text, isJob) {
		if len(jobs) == api.MaxJobsPerSubmission {
			return nil, fmt.Errorf("The pack file has over %d jobs, which is the limit; split it, or use an array",
				api.MaxJobsPerSubmission)
		}
		packed := PackedJob{Line: number}
		if err := packed.read(line); err != nil {
			faults = append(faults, fmt.Errorf("Line#%d %w", number, err))
		}
		size += len(line) + len(packed.Script)
		if size > api.MaxRequestBytes {
			return nil,
				fmt.Errorf("With their scripts, the jobs up to line %d are over the limit of %d MB; split the file, "+
					"or use an array", number, api.MaxRequestBytes>>20)
		}
		jobs = append(jobs, packed)
	}
	if len(jobs) == 0 {
		return nil, errors.New("The pack file has no jobs")
	}
	return jobs, errors.Join(faults...)
}

func (j *Job) read(line string) error {
	uses, command, err := j.Options().ScanLine(line)
	if err == nil {
		err = j.Complete(uses, command, nil)
	}
	if err == nil && (j.Wait || j.Interactive != "" || j.Pack != "") {
		err = errors.New("-K, -I and -pack cannot be used in a pack file")
	}
	return err
}
