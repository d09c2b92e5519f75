package model

// Visibility is how much of a job somebody may see.
type Visibility string

// The zero Visibility is the default, so it is also that of a configuration which was stored without one.
const (
	VisibleSummary Visibility = ""
	VisibleInFull  Visibility = "full"
	Invisible      Visibility = "none"
)

// JobInfoPolicy says what is seen of a job by others than its owner.
// Under the zero value the cluster's administrators see all of it, and everybody else its summary.
type JobInfoPolicy struct {
	// SameGroup is for those who share a user group with the job, and Others for the rest.
	SameGroup Visibility `json:"same_group,omitempty"`
	Others    Visibility `json:"others,omitempty"`
	// QueueAdmins shows a queue's jobs in full to its administrators.
	QueueAdmins bool `json:"queue_admins,omitempty"`
	// GroupAdmins does so for a user group's.
	GroupAdmins bool `json:"group_admins,omitempty"`
	// PrimaryAdminOnly limits the full view to the first of Config.Admins, root and the master's own user.
	PrimaryAdminOnly bool `json:"primary_admin_only,omitempty"`
	// PrivateHistory hides a job from other users once Config.CleanPeriod has passed since its end.
	PrivateHistory bool `json:"private_history,omitempty"`
}
