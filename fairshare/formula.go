package fairshare

import (
	"math"
	"time"
)

// Factors say how a tree weighs usage.
type Factors struct {
	// Formula asks for LSF's, whose terms the next three weigh.
	Formula                  bool
	CPUTime, RunTime, RunJob float64
	// History is the time in which past usage decays to a tenth. With zero it does not decay.
	History time.Duration
	// KeepRunTime counts the run time of finished jobs too, decaying.
	KeepRunTime bool
}

// Past is the part of the formula that decays, as it stood at one moment.
type Past struct {
	CPUSeconds float64
	RunSeconds float64
	At         time.Time
}

// Add returns the sum of p and q as it stands at the later of their moments,
// when usage decays to a tenth in history.
func (p Past) Add(q Past, history time.Duration) Past {
	if p.At.After(q.At) {
		p, q = q, p
	}
	p = p.decayedTo(q.At, history)
	return Past{CPUSeconds: p.CPUSeconds + q.CPUSeconds, RunSeconds: p.RunSeconds + q.RunSeconds, At: q.At}
}

func (p Past) decayedTo(now time.Time, history time.Duration) Past {
	if history == 0 || p.CPUSeconds == 0 && p.RunSeconds == 0 || !now.After(p.At) {
		return p
	}
	left := math.Exp(-math.Ln10 * float64(now.Sub(p.At)) / float64(history))
	return Past{CPUSeconds: p.CPUSeconds * left, RunSeconds: p.RunSeconds * left, At: now}
}

// usage is what the formula knows of an account, or of all below a group.
type usage struct {
	past            Past
	slots, reserved int
	// The run time of running jobs is jobs×now − startMillis, so that time
	// passing costs nothing. Both terms may overflow; their difference is right.
	jobs        int64
	startMillis int64
}

func (u *usage) runMillis(now time.Time) int64 { return u.jobs*now.UnixMilli() - u.startMillis }

func (u *usage) meanAge(now time.Time) time.Duration {
	return time.Duration(u.runMillis(now)/max(u.jobs, 1)) * time.Millisecond
}

func (u *usage) times(now time.Time, f Factors) (cpuSeconds, runSeconds float64) {
	past := u.past.decayedTo(now, f.History)
	runSeconds = float64(u.runMillis(now)) / 1000
	if f.KeepRunTime {
		runSeconds += past.RunSeconds
	}
	return past.CPUSeconds, runSeconds
}

// weight is the load by the formula.
func (u *usage) weight(now time.Time, f Factors) float64 {
	const hour = 3600
	// With every factor zero, shares alone decide.
	const least = 1e-9
	cpu, run := u.times(now, f)
	return max(least, cpu/hour*f.CPUTime+run/hour*f.RunTime+float64(1+u.slots+u.reserved)*f.RunJob)
}
