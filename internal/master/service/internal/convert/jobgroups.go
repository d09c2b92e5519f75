package convert

import (
	"path"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// maxGroupDepth bounds what one job adds to a listing of groups.
const maxGroupDepth = 32

// JobGroupPath checks and cleans one.
func JobGroupPath(text api.Text) (model.JobGroupPath, *api.Error) {
	if refusal := CheckText("job group", text, api.MaxNameBytes); refusal != nil {
		return "", refusal
	} else if !strings.HasPrefix(string(text), "/") {
		return "", api.Errorf(api.BadRequest, "%.80q: Bad job group name: it must begin with a slash", text)
	}
	clean := path.Clean(string(text))
	if strings.Count(clean, "/") > maxGroupDepth {
		return "", api.Errorf(api.LimitExceeded, "%.80q: Bad job group name: it is over the limit of %d levels", text,
			maxGroupDepth)
	}
	return model.JobGroupPath(clean), nil
}

// JobGroupPaths is JobGroupPath for several.
func JobGroupPaths(names []string) (paths []model.JobGroupPath, _ *api.Error) {
	for _, name := range names {
		path, refusal := JobGroupPath(api.Text(name))
		if refusal != nil {
			return nil, refusal
		}
		paths = append(paths, path)
	}
	return paths, nil
}
