package model

// Lap is what the id of an imported job is raised by, once or more often, if another job has it.
const Lap JobID = 1e12

// IsRenumbered reports whether that has happened to it. Its id then tells nothing of its age.
func (j *Job) IsRenumbered() bool { return j.Imported && j.ID >= Lap }

// OriginalID returns the one that it had where it ran.
func (j *Job) OriginalID() JobID {
	if j.IsRenumbered() {
		return j.ID % Lap
	}
	return j.ID
}
