package agent

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/nvidia"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// GPUSurvey follows a machine's GPUs, whose driver may be loaded late. It is not safe for concurrent use.
type GPUSurvey struct {
	Log *slog.Logger
	// Fixed, if set, is how many jobs get, whatever there are.
	Fixed *int32

	counted int32
	models  []model.GPU
	// askAt is when to run nvidia-smi again, though the count be the same. It is zero before the first time.
	askAt time.Time
}

// describe tells a host what it has, and reports whether that is news.
func (s *GPUSurvey) describe(ctx context.Context, host *model.Host) (changed bool) {
	counted := nvidia.Count(os.DirFS("/"))
	lacksModels := len(s.models) < int(counted) && time.Now().After(s.askAt)
	if s.askAt.IsZero() || counted != s.counted || lacksModels {
		s.counted = counted
		s.ask(ctx)
	}
	count := max(counted, int32(len(s.models)))
	if s.Fixed != nil {
		count = *s.Fixed
	}
	models := s.models[:min(len(s.models), int(count))]
	changed = host.GPUs != count || !slices.Equal(host.GPUModels, models)
	host.GPUs, host.GPUModels = count, models
	return changed
}

func (s *GPUSurvey) ask(ctx context.Context) {
	s.askAt = time.Now().Add(10 * time.Minute)
	var err error
	s.models, err = nvidia.Describe(ctx)
	if err != nil && (s.counted > 0 || !errors.Is(err, exec.ErrNotFound)) {
		s.Log.Warn("the models of this host's GPUs are not known", "error", err)
	}
}
