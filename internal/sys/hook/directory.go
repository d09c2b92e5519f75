package hook

import (
	"context"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/nss"
)

// Directory is a conf.Directory. It asks each question once.
type Directory struct {
	nss.Directory
	answers map[string]string
}

// Ask runs a program as its owner, and returns what it prints.
func (d *Directory) Ask(path string, args ...string) (string, error) {
	const timeout = time.Minute
	question := strings.Join(append([]string{path}, args...), "\x00")
	if answer, asked := d.answers[question]; asked {
		return answer, nil
	}
	program, err := AsOwner(path, new(nss.Resolver))
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	program.Args = append(program.Args, args...)
	if d.answers == nil {
		d.answers = map[string]string{}
	}
	answer, err := program.Whole(ctx)
	if err != nil {
		return "", err
	}
	d.answers[question] = string(answer)
	return string(answer), nil
}
